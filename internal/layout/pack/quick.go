package pack

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// ledge is a level stretch of a skyline.
type ledge struct {
	stretch
	floor int64
}

// quick packs in O(n log n) time however many items are alive at once, which
// first fit cannot promise. It fills each valley of a skyline with the earliest
// and then longest item inside it, or else raises it to its lower wall. It
// starts above all pinned items, and makes no use of gaps.
func (p *problem) quick() []int64 {
	offsets := p.grounded()
	here := ledge{stretch: stretch{0, int32(p.sections)}}
	free := slices.DeleteFunc(p.present(), func(i int32) bool {
		it := &p.items[i]
		if it.pin != unplaced {
			here.floor = max(here.floor, it.pin+it.size)
		}
		return it.pin != unplaced
	})
	waiting := newQueue(p, free)

	// The ledges on either side of here, the nearest last.
	left, right := []ledge{{floor: sky}}, []ledge{{floor: sky}}
	for remaining := len(free); remaining > 0; {
		l, r := left[len(left)-1], right[len(right)-1]
		switch {
		case l.floor == here.floor:
			here.lo, left = l.lo, left[:len(left)-1]
		case r.floor == here.floor:
			here.hi, right = r.hi, right[:len(right)-1]
		case l.floor < here.floor:
			here, left, right = l, left[:len(left)-1], append(right, here)
		case r.floor < here.floor:
			here, left, right = r, append(left, here), right[:len(right)-1]
		default:
			i := waiting.takeInside(here.stretch)
			if i == none {
				here.floor = min(l.floor, r.floor)
				continue
			}
			it := &p.items[i]
			offsets[i] = alignUp(here.floor, it.align)
			remaining--
			if here.lo < it.lo {
				left = append(left, ledge{stretch{here.lo, it.lo}, here.floor})
			}
			if it.hi < here.hi {
				right = append(right, ledge{stretch{it.hi, here.hi}, here.floor})
			}
			here = ledge{stretch{it.lo, it.hi}, offsets[i] + it.size}
		}
	}
	return offsets
}

// queue holds items by start, the longer and larger first, under a tree of
// their least ends.
type queue struct {
	order, starts, leastEnd []int32
}

func newQueue(p *problem, members []int32) *queue {
	slices.SortFunc(members, func(i, j int32) int {
		a, b := &p.items[i], &p.items[j]
		return cmp.Or(int(a.lo-b.lo), int(b.hi-a.hi), cmp.Compare(b.size, a.size), int(i-j))
	})
	leaves := 1 << bits.Len(uint(len(members)))
	q := &queue{members, make([]int32, len(members)), slices.Repeat([]int32{math.MaxInt32}, 2*leaves)}
	for k, i := range members {
		q.starts[k], q.leastEnd[leaves+k] = p.items[i].lo, p.items[i].hi
	}
	for node := leaves - 1; node > 0; node-- {
		q.leastEnd[node] = min(q.leastEnd[2*node], q.leastEnd[2*node+1])
	}
	return q
}

// takeInside removes and returns the first item that lies inside r, or none.
func (q *queue) takeInside(r stretch) int32 {
	leaves := len(q.leastEnd) / 2
	node, _ := slices.BinarySearch(q.starts, r.lo)
	for node += leaves; q.leastEnd[node] > r.hi; {
		if node++; node&(node-1) == 0 {
			return none
		}
		node >>= bits.TrailingZeros(uint(node))
	}
	for node < leaves {
		if node *= 2; q.leastEnd[node] > r.hi {
			node++
		}
	}
	found := q.order[node-leaves]
	q.leastEnd[node] = math.MaxInt32
	for node /= 2; node > 0; node /= 2 {
		q.leastEnd[node] = min(q.leastEnd[2*node], q.leastEnd[2*node+1])
	}
	return found
}
