package pack

import "slices"

// maxPairs bounds the pairs of pieces alive together that a separator takes on.
const maxPairs = 1 << 16

// separator is an exact search for items of any shape. Items with gaps can
// interlock, so that no order of stacking them from the bottom gives the best
// packing. Instead all start at the bottom; it takes two pieces that overlap,
// and tries each above the other, pushing up whatever has to stay above those.
type separator struct {
	*problem
	*meter
	capacity int64
	offsets  []int64
	// above lists for each item the decisions that keep others above it.
	above [][]decision
	log   []keyed
}

// decision says that an item's offset exceeds another's by at least distance.
type decision struct {
	item     int32
	distance int64
}

// pair is two pieces alive together. Item a is clear above b from aOverB higher,
// and b above a from bOverA.
type pair struct {
	a, b           int32
	aOverB, bOverA int64
}

// separate lowers the top until that is proven impossible.
func (w *worker) separate(m *meter) {
	islands := w.pairs()
	m.sorted(len(w.items))
	for islands != nil && m.proceed() {
		s := &separator{problem: w.problem, meter: m, offsets: w.grounded(), above: make([][]decision, len(w.items))}
		m.used += int64(len(w.items))
		if s.capacity = w.best.top.Load() - 1; w.best.options.Capacity > 0 {
			s.capacity = w.best.options.Capacity
		}
		for _, pairs := range islands {
			if result := s.resolve(pairs); result != packed {
				if result == impossible {
					w.best.prove(s.capacity + 1)
				}
				return
			}
		}
		if w.best.offer(s.offsets); w.best.goodEnough() {
			return
		}
	}
}

// pairs returns the pairs of each set of items that has no bearing on the
// others, or nil if there are too many.
func (p *problem) pairs() [][]pair {
	members := p.present()
	islands := [][]pair{}
	var alive []int32
	count := 0
	for _, next := range sortedBy(members, func(i *int32) int64 { return int64(p.items[*i].lo) }) {
		a := members[next.index]
		alive = slices.DeleteFunc(alive, func(b int32) bool { return p.items[b].hi <= p.items[a].lo })
		if len(alive) == 0 {
			islands = append(islands, nil)
		}
		island := &islands[len(islands)-1]
		for _, b := range alive {
			if count += len(p.items[a].pieces) + len(p.items[b].pieces); count > maxPairs {
				return nil
			}
			for x, y := p.items[a].pieces, p.items[b].pieces; len(x) > 0 && len(y) > 0; {
				if x[0].lo < y[0].hi && y[0].lo < x[0].hi {
					*island = append(*island, pair{a, b, y[0].to - x[0].from, x[0].to - y[0].from})
				}
				if x[0].hi < y[0].hi {
					x = x[1:]
				} else {
					y = y[1:]
				}
			}
		}
		alive = append(alive, a)
	}
	return islands
}

// resolve moves items up until no pair overlaps.
func (s *separator) resolve(pairs []pair) outcome {
	if !s.proceed() {
		return gaveUp
	}
	s.used += 4 + int64(len(pairs))
	// The overlap that is hardest to undo goes first, and its easier way first.
	var worst pair
	var hardest int64
	for _, p := range pairs {
		atA, atB := s.offsets[p.a], s.offsets[p.b]
		if atA >= atB+p.aOverB || atB >= atA+p.bOverA {
			continue
		}
		endA, endB := atB+p.aOverB+s.items[p.a].size, atA+p.bOverA+s.items[p.b].size
		if endB < endA {
			p = pair{p.b, p.a, p.bOverA, p.aOverB}
		}
		if end := min(endA, endB); end > hardest {
			worst, hardest = p, end
		}
	}
	if hardest == 0 {
		return packed
	}
	if result := s.try(pairs, worst.b, decision{worst.a, worst.aOverB}); result != impossible {
		return result
	}
	return s.try(pairs, worst.a, decision{worst.b, worst.bOverA})
}

func (s *separator) try(pairs []pair, lower int32, d decision) outcome {
	mark := len(s.log)
	s.above[lower] = append(s.above[lower], d)
	result := s.push(lower, d)
	if result == packed {
		result = s.resolve(pairs)
	}
	if result == impossible {
		for _, old := range slices.Backward(s.log[mark:]) {
			s.offsets[old.index] = old.key
		}
		s.log, s.above[lower] = s.log[:mark], s.above[lower][:len(s.above[lower])-1]
	}
	return result
}

// push enforces a new decision above the item root, and all that follows from it.
func (s *separator) push(root int32, first decision) outcome {
	type move struct {
		item int32
		// to is the least offset, and chain the distances added up from root.
		to, chain int64
	}
	moves := []move{{first.item, s.offsets[root] + first.distance, first.distance}}
	for len(moves) > 0 {
		next := moves[len(moves)-1]
		moves = moves[:len(moves)-1]
		if s.used += 3; next.to <= s.offsets[next.item] {
			continue
		}
		it := &s.items[next.item]
		to := alignUp(next.to, it.align)
		if it.pin != unplaced || to+it.size > s.capacity || next.item == root && next.chain > 0 {
			return impossible
		}
		if !s.proceed() || len(s.log) > maxChoices {
			return gaveUp
		}
		s.log = append(s.log, keyed{s.offsets[next.item], int(next.item)})
		s.offsets[next.item] = to
		for _, d := range s.above[next.item] {
			moves = append(moves, move{d.item, to + d.distance, next.chain + d.distance})
		}
	}
	return packed
}
