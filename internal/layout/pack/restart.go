package pack

import "math/rand/v2"

// calm is the trouble of a section with no dead ends, and what each one adds.
const calm = 16

// style is the preferences of one descent. None suits every input, and a bad
// early choice can cost more than any number of fresh starts.
type style struct {
	// favouriteFirst branches under the best-ranked candidate of a valley.
	favouriteFirst bool
	// lowestFirst takes valleys from the bottom up.
	lowestFirst bool
	// troubleOnly picks sections by trouble, whatever their options.
	troubleOnly bool
	// remember prefers the offsets in liked.
	remember bool
	// snug is 1 to prefer blocks that end level with a wall, and 2 to prefer also
	// those that only touch one.
	snug int64
	// Blocks rank by the product of these powers of length and size, with noise.
	length, size, noise int64
}

// below returns a random number from 0 up to n. It uses the generator alone,
// whose output is specified, so that no Go release changes a packing.
func below(random *rand.PCG, n int64) int64 { return int64(random.Uint64() % uint64(n)) }

func (s *search) pickStyle() style {
	chance := func(percent int64) bool { return below(s.random, 100) < percent }
	powers := [...][2]int64{{4, 4}, {8, 1}, {1, 8}, {8, 4}, {4, 8}}[below(s.random, 5)]
	return style{
		favouriteFirst: chance(30), lowestFirst: chance(80), troubleOnly: chance(15), remember: chance(85),
		snug:   [...]int64{0, 0, 1, 2, 2, 2}[below(s.random, 6)],
		length: powers[0], size: powers[1], noise: 32 << below(s.random, 4),
	}
}

// rerank orders the waiting blocks of an island in the current style.
func (s *search) rerank(island stretch) {
	first := s.first[island.lo]
	order := sortedBy(s.blocks[first:s.first[island.hi]], func(b *block) int64 {
		return below(s.random, s.style.noise+1) - s.style.length*log2(int64(b.hi-b.lo)) - s.style.size*log2(b.size)
	})
	for rank, next := range order {
		s.rank[first+int32(next.index)] = int32(rank)
	}
	s.sorted(len(order))
}

// run searches for a packing within capacity. Before each fresh start it asks
// wanted whether to go on.
func (s *search) run(capacity int64, wanted func() bool) outcome {
	if !s.empty(capacity) {
		return impossible
	}
	for x := int32(0); x < s.sections; {
		// Islands that no choice has shaped stay finished.
		island := s.island(stretch{x, x + 1})
		if s.nextWaiting(s.first[island.lo], s.first[island.hi]) >= s.first[island.hi] {
			x = island.hi
		} else if !s.placeBase(island) {
			if result := s.restart(island, wanted); result != packed {
				return result
			}
		}
		if !s.proceed() {
			return gaveUp
		}
	}
	return packed
}

// placeBase places the blocks as long as a level island, which may then fall apart.
func (s *search) placeBase(island stretch) (placed bool) {
	s.used += int64(island.hi - island.lo)
	for i := s.first[island.lo]; s.uniform && i < s.first[island.lo+1]; i++ {
		if s.isWaiting(i) && s.blocks[i].hi == island.hi && s.traits[i]&overhangs == 0 {
			placed = s.place(i)
			s.traits[i] |= forced
		}
	}
	return placed
}

// restart descends into an island again and again, at times for longer, so that
// in the end one descent is complete.
func (s *search) restart(island stretch, wanted func() bool) outcome {
	mark := len(s.log)
	patience := max(100, int64(s.first[island.hi]-s.first[island.lo])/8)
	for descent := int64(0); s.proceed() && wanted(); descent++ {
		s.style = s.pickStyle()
		s.rerank(island)
		s.patience = patience * luby(1+descent/8)
		if result, _ := s.descend(island); result != gaveUp {
			return result
		}
		s.undo(mark)
		for x := island.lo; x < island.hi; x++ {
			s.trouble[x] -= (s.trouble[x] - calm) / 8
		}
	}
	return gaveUp
}

// luby returns term n, from 1, of the sequence 1 1 2 1 1 2 4 1 1 2 1 1 2 4 8...
func luby(n int64) int64 {
	for {
		half := int64(1) << (log2(n) >> 8)
		if n == 2*half-1 {
			return half
		}
		n -= half - 1
	}
}
