package pack

import (
	"cmp"
	"slices"
)

// part is a packing problem of plain rectangles, for the skyline search.
type part struct {
	// blocks are sorted by first section, then by last, then by falling size.
	blocks []block
	// first[s] is the index of the first block that starts at s or later.
	first    []int32
	sections int32
	// grain divides every offset, size and alignment.
	grain int64
	pins  []int32
	// uniform says that no block is pinned or aligned beyond the grain.
	uniform bool
}

// block is an item without its gaps, and with its size padded to the grain.
type block struct {
	stretch
	size, padding int64
	align, pin    int64
	item          int32
}

// newPart takes the given items of p, which all have pieces.
func newPart(p *problem, members []int32) *part {
	pt := &part{blocks: make([]block, len(members)), uniform: true}
	spans := make([]use, len(members))
	var common int64
	for i, index := range members {
		it := &p.items[index]
		spans[i] = use{lower: int64(it.lo), upper: int64(it.hi)}
		common = gcd(common, it.align)
	}
	steps := sectionSteps(spans)
	pt.sections = int32(len(steps))
	for i, index := range members {
		it := &p.items[index]
		lo, _ := slices.BinarySearch(steps, int64(it.lo))
		hi, _ := slices.BinarySearch(steps, int64(it.hi))
		size := alignUp(it.size, common)
		pt.blocks[i] = block{stretch{int32(lo), int32(hi)}, size, size - it.size, it.align, it.pin, index}
		pt.grain = gcd(gcd(pt.grain, size), max(it.pin, 0))
	}
	if slices.ContainsFunc(pt.blocks, func(b block) bool { return pt.grain%b.align != 0 }) {
		pt.grain = common
	}
	slices.SortFunc(pt.blocks, func(a, b block) int {
		if a.lo != b.lo {
			return int(a.lo - b.lo)
		}
		return cmp.Or(int(a.hi-b.hi), cmp.Compare(b.size, a.size), cmp.Compare(a.padding, b.padding), int(a.item-b.item))
	})
	pt.first = make([]int32, pt.sections+1)
	for i := range pt.blocks {
		b := &pt.blocks[i]
		pt.first[b.lo+1]++
		if b.pin != unplaced {
			pt.pins = append(pt.pins, int32(i))
		}
		pt.uniform = pt.uniform && pt.free(b)
	}
	for s := range pt.sections {
		pt.first[s+1] += pt.first[s]
	}
	return pt
}

// free reports whether b may lie at any multiple of the grain.
func (pt *part) free(b *block) bool { return b.pin == unplaced && pt.grain%b.align == 0 }

// topAbove returns the least top over capacity that an optimal packing could have.
func (pt *part) topAbove(capacity int64) int64 {
	top := int64(sky)
	for _, b := range pt.blocks {
		top = min(top, alignUp(capacity+1+b.padding, pt.grain)-b.padding)
	}
	return top
}
