package pack

import (
	"math/bits"
	"slices"
)

// unplaced stands for an offset, pin or hint that an item does not have.
const unplaced = -1

// problem is a checked list of buffers, with steps renumbered as sections.
type problem struct {
	items    []item
	sections int
}

// item is a buffer. One that uses no byte at any step has no pieces.
type item struct {
	// lo to hi are the sections from its first piece to its last.
	lo, hi      int32
	size, align int64
	pin, hint   int64
	pieces      []piece
}

// piece is a rectangle of sections and of an item's own bytes, both half-open.
type piece struct {
	lo, hi   int32
	from, to int64
}

func newProblem(buffers []Buffer) (*problem, error) {
	if err := checkBuffers(buffers); err != nil {
		return nil, err
	}
	p := &problem{items: make([]item, len(buffers))}
	for i := range buffers {
		b := &buffers[i]
		p.items[i] = item{size: b.Size, align: b.alignment(), pin: unplaced, hint: unplaced}
		if b.Pin != nil {
			p.items[i].pin = *b.Pin
		}
		if b.Hint != nil && *b.Hint >= 0 && *b.Hint <= MaxBytes {
			p.items[i].hint = *b.Hint
		}
	}

	all := uses(buffers)
	steps := sectionSteps(all)
	p.sections = len(steps)
	pieces := make([]piece, len(all))
	var pinned []use
	for i, u := range all {
		lo, _ := slices.BinarySearch(steps, u.lower)
		hi, _ := slices.BinarySearch(steps, u.upper)
		pieces[i] = piece{int32(lo), int32(hi), u.from, u.to}
		it := &p.items[u.owner]
		it.pieces = pieces[i-len(it.pieces) : i+1]
		it.lo, it.hi = it.pieces[0].lo, int32(hi)
		if it.pin != unplaced {
			pinned = append(pinned, use{u.lower, u.upper, it.pin + u.from, it.pin + u.to, u.owner})
		}
	}
	return p, findOverlap(pinned)
}

// sectionSteps returns one step for each section: every start that an end
// follows. What is alive at any other step is also alive at one of these.
func sectionSteps(all []use) []int64 {
	both := make([]int64, 2*len(all))
	starts, ends := both[:len(all)], both[len(all):]
	for i, u := range all {
		starts[i], ends[i] = u.lower, u.upper
	}
	slices.Sort(starts)
	slices.Sort(ends)
	steps := starts[:0]
	for i, start := range starts {
		for ends[0] <= start {
			ends = ends[1:]
		}
		if i+1 == len(starts) || ends[0] <= starts[i+1] {
			steps = append(steps, start)
		}
	}
	return steps
}

// pins returns offsets in which only the pinned items are placed.
func (p *problem) pins() []int64 {
	offsets := make([]int64, len(p.items))
	for i := range p.items {
		offsets[i] = p.items[i].pin
	}
	return offsets
}

// grounded returns offsets with the pinned items placed, and all others at 0.
func (p *problem) grounded() []int64 {
	offsets := p.pins()
	for i := range offsets {
		offsets[i] = max(offsets[i], 0)
	}
	return offsets
}

// solid reports whether every item is one whole rectangle, or nothing.
func (p *problem) solid() bool {
	return !slices.ContainsFunc(p.items, func(it item) bool {
		return len(it.pieces) > 1 || len(it.pieces) == 1 && it.pieces[0].to-it.pieces[0].from != it.size
	})
}

// present lists the items that use some byte at some step.
func (p *problem) present() []int32 {
	members := make([]int32, 0, len(p.items))
	for i := range p.items {
		if len(p.items[i].pieces) > 0 {
			members = append(members, int32(i))
		}
	}
	return members
}

// top returns the largest offset plus size.
func (p *problem) top(offsets []int64) (top int64) {
	for i := range p.items {
		top = max(top, offsets[i]+p.items[i].size)
	}
	return top
}

// alignUp rounds n, which is not negative, up to a multiple of align.
func alignUp(n, align int64) int64 {
	if align&(align-1) == 0 {
		return (n + align - 1) &^ (align - 1)
	}
	return (n + align - 1) / align * align
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// log2 approximates the logarithm of n in 256ths. Heuristics multiply by adding
// these, since floating point may round differently on another machine.
func log2(n int64) int64 {
	length := bits.Len64(uint64(max(n, 1)))
	return int64(length-1)<<8 | int64(uint64(n)<<(65-length)>>56)
}
