package pack

import (
	"math"
	"math/bits"
)

// sky is higher than any offset.
const sky = math.MaxInt64 / 2

// skyline is a part packed from the bottom up to a floor in each section.
// Changes are logged, so that a search can take them back.
type skyline struct {
	*part
	*meter
	capacity int64
	// columns has one for each section, and a last that nothing crosses into.
	columns []column
	// waiting has a bit for each block that is not placed.
	waiting []uint64
	offsets []int64
	traits  []trait
	log     []change
}

type column struct {
	// floor is the height below which all is decided.
	floor int64
	// slack is what may still be wasted above the floor.
	slack int64
	// closedAt, while it equals floor, says that no block starts there.
	closedAt int64
	// under is the highest placed block, or none.
	under int32
	// crossing counts the waiting blocks shared with the column to the left.
	crossing int32
	// overhanging counts the waiting blocks that have the trait overhangs.
	overhanging int32
}

const none = -1

type trait uint8

const (
	// movable blocks may lie at any multiple of the grain.
	movable trait = 1 << iota
	// overhangs says that the block's padding lets it end one grain higher.
	overhangs
	// twin blocks are interchangeable with the block before them.
	twin
	// forced blocks were placed with no alternative tried.
	forced
)

// stretch is a half-open range of sections.
type stretch struct{ lo, hi int32 }

func (a stretch) meets(b stretch) bool   { return a.lo < b.hi && b.lo < a.hi }
func (a stretch) hull(b stretch) stretch { return stretch{min(a.lo, b.lo), max(a.hi, b.hi)} }

type changeKind uint8

const (
	placedBlock  changeKind = iota // value is the block
	coveredBlock                   // value is the earlier under
	raisedFloor                    // value is by how much
	closedColumn                   // value is the earlier closedAt
)

type change struct {
	stretch
	value int64
	kind  changeKind
}

func newSkyline(pt *part, m *meter) skyline {
	n := len(pt.blocks)
	return skyline{
		part: pt, meter: m, columns: make([]column, pt.sections+1),
		waiting: make([]uint64, n/64+1), offsets: make([]int64, n), traits: make([]trait, n),
	}
}

// empty takes out all blocks, and reports whether every section's fit the capacity.
func (s *skyline) empty(capacity int64) bool {
	s.capacity, s.log = capacity, s.log[:0]
	s.used += 4 * int64(len(s.blocks)+len(s.columns))
	limit := capacity / s.grain * s.grain
	clear(s.columns)
	// The counts are differences between neighbours at first.
	for i := range s.blocks {
		b := &s.blocks[i]
		s.waiting[i/64] |= 1 << (i % 64)
		lo, hi := &s.columns[b.lo], &s.columns[b.hi]
		lo.slack -= b.size
		hi.slack += b.size
		s.columns[b.lo+1].crossing++
		hi.crossing--
		s.traits[i] = 0
		if s.free(b) {
			s.traits[i] |= movable
		}
		if limit+s.grain-b.padding <= capacity {
			s.traits[i] |= overhangs
			lo.overhanging++
			hi.overhanging--
		}
		if i > 0 && s.blocks[i-1].size == b.size && s.swappable(int32(i-1), int32(i)) {
			s.traits[i] |= twin
		}
	}
	for x := range s.sections {
		c, next := &s.columns[x], &s.columns[x+1]
		next.slack += c.slack
		next.crossing += c.crossing
		next.overhanging += c.overhanging
		c.slack += limit
		if c.overhanging > 0 {
			c.slack += s.grain
		}
		c.closedAt, c.under = unplaced, none
		if c.slack < 0 {
			return false
		}
	}
	return true
}

// swappable reports whether two blocks, one directly on the other, may as well
// lie the other way round.
func (s *skyline) swappable(i, j int32) bool {
	return s.blocks[i].stretch == s.blocks[j].stretch &&
		s.traits[i]&movable != 0 && (s.traits[i]^s.traits[j])&^twin == 0
}

func (s *skyline) isWaiting(i int32) bool { return s.waiting[i>>6]>>(i&63)&1 != 0 }

// nextWaiting returns the first waiting block from i on, or at least end.
func (s *skyline) nextWaiting(i, end int32) int32 {
	for ; i < end; i = i | 63 + 1 {
		if word := s.waiting[i>>6] >> (i & 63); word != 0 {
			return i + int32(bits.TrailingZeros64(word))
		}
	}
	return end
}

// end returns where a placed block ends. The ground, none, ends at 0.
func (s *skyline) end(i int32) int64 {
	if i == none {
		return 0
	}
	return s.offsets[i] + s.blocks[i].size
}

// wallBefore returns the floor to the left of section x, and wallAt that of x,
// as seen from the other side: the sky, if no waiting block crosses between.
func (s *skyline) wallBefore(x int32) int64 {
	if s.columns[x].crossing == 0 {
		return sky
	}
	return s.columns[x-1].floor
}

func (s *skyline) wallAt(x int32) int64 {
	if s.columns[x].crossing == 0 {
		return sky
	}
	return s.columns[x].floor
}

// withWalls widens a stretch by the neighbours that waiting blocks cross into.
func (s *skyline) withWalls(r stretch) stretch {
	if s.columns[r.lo].crossing > 0 {
		r.lo--
	}
	if s.columns[r.hi].crossing > 0 {
		r.hi++
	}
	return r
}

// island widens a stretch until no waiting block crosses its ends. What
// happens on one island has no bearing on another.
func (s *skyline) island(r stretch) stretch {
	for s.columns[r.lo].crossing > 0 {
		r.lo--
	}
	for s.columns[r.hi].crossing > 0 {
		r.hi++
	}
	return r
}

// place puts a block on the floor, which is level under it, and reports whether
// what is left of its sections can still fit.
func (s *skyline) place(i int32) (fits bool) {
	b := &s.blocks[i]
	s.used += 8 + int64(b.hi-b.lo)
	s.offsets[i] = s.columns[b.lo].floor
	s.waiting[i>>6] &^= 1 << (i & 63)
	s.log = append(s.log, change{b.stretch, int64(i), placedBlock})
	end := s.end(i)
	for x := b.lo; x < b.hi; {
		from, under := x, s.columns[x].under
		for ; x < b.hi && s.columns[x].under == under; x++ {
			c := &s.columns[x]
			c.floor, c.under = end, i
			c.crossing--
		}
		s.log = append(s.log, change{stretch{from, x}, int64(under), coveredBlock})
	}
	s.columns[b.lo].crossing++
	fits = true
	for x := b.lo; s.traits[i]&overhangs != 0 && x < b.hi; x++ {
		c := &s.columns[x]
		if c.overhanging--; c.overhanging == 0 && end <= s.capacity {
			c.slack -= s.grain
			fits = fits && c.slack >= 0
		}
	}
	return fits
}

func (s *skyline) unplace(i int32) {
	b := &s.blocks[i]
	s.waiting[i>>6] |= 1 << (i & 63)
	s.traits[i] &^= forced
	for x := b.lo; x < b.hi; x++ {
		c := &s.columns[x]
		if s.traits[i]&overhangs != 0 {
			if c.overhanging++; c.overhanging == 1 && c.floor <= s.capacity {
				c.slack += s.grain
			}
		}
		c.floor = s.offsets[i]
		c.crossing++
	}
	s.columns[b.lo].crossing--
}

// raise wastes the bytes just above the floor.
func (s *skyline) raise(r stretch, by int64) {
	s.log = append(s.log, change{r, by, raisedFloor})
	s.lift(r, by)
}

func (s *skyline) lift(r stretch, by int64) {
	for x := r.lo; x < r.hi; x++ {
		s.columns[x].floor += by
		s.columns[x].slack -= by
	}
}

// close rules out that a block starts on the floor of section x.
func (s *skyline) close(x int32) {
	c := &s.columns[x]
	s.log = append(s.log, change{stretch{x, x + 1}, c.closedAt, closedColumn})
	c.closedAt = c.floor
}

// undo takes back all changes but the first keep.
func (s *skyline) undo(keep int) {
	for k := len(s.log) - 1; k >= keep; k-- {
		switch c := &s.log[k]; c.kind {
		case placedBlock:
			s.unplace(int32(c.value))
		case coveredBlock:
			for x := c.lo; x < c.hi; x++ {
				s.columns[x].under = int32(c.value)
			}
		case raisedFloor:
			s.lift(c.stretch, -c.value)
		case closedColumn:
			s.columns[c.lo].closedAt = c.value
		}
	}
	s.log = s.log[:keep]
}
