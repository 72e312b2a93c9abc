package pack

import (
	"math/rand/v2"
	"slices"
)

type outcome uint8

const (
	gaveUp outcome = iota
	packed
	impossible
)

// These bound the memory of one descent: its untried choices, and its stack.
const (
	maxChoices = 1 << 22
	maxDepth   = 1 << 17
)

// search finds offsets for a part within a capacity, or proves that there are none.
type search struct {
	skyline
	random *rand.PCG
	style  style
	// rank orders the blocks, the most wanted at the bottom first.
	rank []int32
	// liked is where each block lay when its island was last finished.
	liked []int64
	// trouble grows for a section with each dead end there.
	trouble []int64
	// patience is the number of dead ends left before a restart.
	patience int64
	depth    int
	choices  []int32
	memo     memo

	cells                []cell
	inside               []int64
	candidates, ceilings []int32
}

func newSearch(p *problem, pt *part, m *meter, random *rand.PCG) *search {
	s := &search{
		skyline: newSkyline(pt, m), random: random,
		rank: make([]int32, len(pt.blocks)), liked: make([]int64, len(pt.blocks)),
		trouble: make([]int64, pt.sections), cells: make([]cell, pt.sections+1), inside: make([]int64, pt.sections+1),
	}
	for i, b := range pt.blocks {
		s.liked[i] = p.items[b.item].hint
	}
	for x := range s.trouble {
		s.trouble[x] = calm
	}
	m.sorted(4 * len(pt.blocks))
	return s
}

// copyTo writes the offsets of a packed part among those of its problem.
func (s *search) copyTo(offsets []int64) {
	for i, b := range s.blocks {
		offsets[b.item] = s.offsets[i]
	}
}

func (s *search) blame(x int32) {
	s.patience--
	s.trouble[x] += calm
}

// descend places all blocks in a stretch that none crosses out of. When that is
// impossible it also returns the sections whose state makes it so: a choice made
// outside them is not worth revising.
func (s *search) descend(r stretch) (outcome, stretch) {
	for r.lo < r.hi {
		if s.patience <= 0 || len(s.choices) > maxChoices || s.depth > maxDepth || !s.proceed() {
			return gaveUp, stretch{}
		}
		base := len(s.choices)
		v, found := s.choose(r)
		if !found {
			break
		}
		if v.options == 0 {
			s.choices = s.choices[:base]
			s.blame(v.at)
			return impossible, s.withWalls(v.stretch)
		}
		island := s.island(v.stretch)
		patience := s.patience
		s.depth++
		result, cause := s.recallOrBranch(&v, s.choices[base:], island)
		s.depth--
		s.choices = s.choices[:base]
		if result == packed {
			s.patience = patience // dead ends on the way to a finished island were no loss
			result, cause = s.descend(stretch{r.lo, island.lo})
		}
		if result != packed {
			return result, cause
		}
		r.lo = island.hi
	}
	return packed, stretch{}
}

// choose returns the most urgent valley, and appends to s.choices its
// candidates over the section to branch on.
func (s *search) choose(r stretch) (best valley, found bool) {
	base := len(s.choices)
	for lo, hi := r.lo, r.lo; lo < r.hi; lo = hi {
		floor := s.columns[lo].floor
		for hi++; s.wallAt(hi) == floor; {
			hi++
		}
		s.used += int64(hi - lo)
		if s.wallBefore(lo) < floor || s.wallAt(hi) < floor {
			continue
		}
		v, waiting := s.survey(stretch{lo, hi})
		switch {
		case !waiting:
			continue
		case v.options == 0:
			return v, true
		case !found:
		case s.style.lowestFirst && v.options > 1 && best.options > 1:
			if v.floor >= best.floor {
				continue
			}
		case !s.moreUrgent(v.options, v.at, &best):
			continue
		}
		best, found = v, true
		s.choices = s.choices[:base]
		if v.only != none {
			s.choices = append(s.choices, v.only)
			break
		}
		for _, i := range s.candidates {
			if s.blocks[i].meets(stretch{v.at, v.at + 1}) {
				s.choices = append(s.choices, i)
			}
		}
		if v.options == 1 {
			break
		}
	}
	return best, found
}

// recallOrBranch spares a branch whose island has failed before.
func (s *search) recallOrBranch(v *valley, choices []int32, island stretch) (outcome, stretch) {
	if v.options == 1 {
		return s.branch(v, choices, island)
	}
	state := s.fingerprint(island)
	if cause, known := s.memo.find(state); known {
		s.blame(v.at)
		return impossible, cause
	}
	result, cause := s.branch(v, choices, island)
	if result == impossible {
		s.memo.store(state, cause)
	}
	return result, cause
}

// branch tries each way to decide the floor of section v.at.
func (s *search) branch(v *valley, choices []int32, island stretch) (outcome, stretch) {
	mark, causes := len(s.log), s.withWalls(v.stretch)
	s.sortChoices(v, choices)
	for _, i := range choices {
		changed := s.blocks[i].stretch
		result, cause, fits := impossible, changed, s.place(i)
		if i == v.only {
			s.traits[i] |= forced
		}
		if fits {
			cause, fits = s.checkBasins(changed)
		} else {
			s.blame(v.at)
		}
		if fits {
			result, cause = s.descend(island)
		}
		if result == packed {
			s.liked[i] = v.floor
		}
		if result != impossible || !cause.meets(changed) && fits {
			return result, cause
		}
		if s.liked[i] == v.floor {
			s.liked[i] = unplaced
		}
		s.undo(mark)
		causes = causes.hull(cause)
	}

	changed := v.stretch
	switch {
	case len(choices) == 0:
		s.raise(changed, v.next-v.floor)
	case v.mayClose:
		changed = stretch{v.at, v.at + 1}
		s.close(v.at)
	default:
		return impossible, causes
	}
	result, cause := s.descend(island)
	if result == impossible && cause.meets(changed) {
		cause = causes.hull(cause)
	}
	return result, cause
}

// sortChoices puts first the blocks that lay here before, then those that leave
// the skyline smoothest, and then goes by rank.
func (s *search) sortChoices(v *valley, choices []int32) {
	left, right := s.wallBefore(v.lo), s.wallAt(v.hi)
	against := func(touches bool, end, wall int64) (merit int) {
		if touches && s.style.snug > 0 && end == wall {
			merit++
		}
		if touches && s.style.snug > 1 {
			merit++
		}
		return merit
	}
	merit := func(i int32) int {
		if s.style.remember && s.liked[i] == v.floor {
			return 5
		}
		b := &s.blocks[i]
		return against(b.lo == v.lo, v.floor+b.size, left) + against(b.hi == v.hi, v.floor+b.size, right)
	}
	s.sorted(len(choices))
	slices.SortFunc(choices, func(i, j int32) int {
		if difference := merit(j) - merit(i); difference != 0 {
			return difference
		}
		return int(s.rank[i] - s.rank[j])
	})
}
