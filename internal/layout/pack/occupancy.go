package pack

import "math/bits"

// span is a half-open range of bytes.
type span struct{ from, to int64 }

// occupancy records which bytes are taken in which sections, and finds the
// lowest place for an item. It is a segment tree over sections whose nodes hold
// sorted spans. Spans that touch are merged, so a solid stack costs one step.
type occupancy struct {
	leaves int
	// entry is a node's place in nodes, or 0. Only the nodes that make up some
	// piece are kept, which are few when lifetimes are short.
	entry   []int32
	nodes   []occupancyNode
	slab    []span
	cursors []cursor
	// grain pads every span, so that aligned neighbours merge.
	grain int64
	work  int64
}

// occupancyNode has in whole the pieces that cover it but not its parent, and
// in within those and the pieces of all nodes below it.
type occupancyNode struct{ whole, within []span }

// cursor is what is left of one node's spans, and the piece that must miss them.
type cursor struct {
	spans    []span
	from, to int64
}

func newOccupancy(p *problem) *occupancy {
	leaves := 1 << bits.Len(uint(max(p.sections, 1)-1))
	o := &occupancy{leaves: leaves, entry: make([]int32, 2*leaves), cursors: make([]cursor, 0, 16), grain: p.grain()}
	var kept int32
	for i := range p.items {
		for _, pc := range p.items[i].pieces {
			o.covered(pc, func(node int) {
				if o.entry[node] == 0 {
					kept++
					o.entry[node] = kept
				}
			})
		}
	}
	o.nodes = make([]occupancyNode, kept+1)
	return o
}

func (o *occupancy) reset() {
	for i := range o.nodes {
		n := &o.nodes[i]
		n.whole, n.within = n.whole[:0], n.within[:0]
	}
	o.work += int64(len(o.nodes))
}

// covered visits the largest nodes that pc covers.
func (o *occupancy) covered(pc piece, visit func(node int)) {
	for l, r := int(pc.lo)+o.leaves, int(pc.hi)+o.leaves; l < r; l, r = (l+1)/2, r/2 {
		if l&1 == 1 {
			visit(l)
		}
		if r&1 == 1 {
			visit(r - 1)
		}
	}
}

// cut visits the kept nodes that pc covers in part.
func (o *occupancy) cut(pc piece, visit func(*occupancyNode)) {
	lo, hi := int(pc.lo)+o.leaves, int(pc.hi)+o.leaves
	for level := 1; lo>>level > 0; level++ {
		left, right := lo>>level, (hi-1)>>level
		cutLeft := left<<level != lo
		if cutLeft && o.entry[left] != 0 {
			visit(&o.nodes[o.entry[left]])
		}
		if (right+1)<<level != hi && (right != left || !cutLeft) && o.entry[right] != 0 {
			visit(&o.nodes[o.entry[right]])
		}
	}
}

// take marks the bytes of an item at an offset.
func (o *occupancy) take(it *item, offset int64) {
	for _, pc := range it.pieces {
		taken := span{offset + pc.from, alignUp(offset+pc.to, o.grain)}
		o.covered(pc, func(node int) {
			n := &o.nodes[o.entry[node]]
			if node < o.leaves {
				o.insert(&n.whole, taken)
			}
			o.insert(&n.within, taken)
		})
		o.cut(pc, func(n *occupancyNode) { o.insert(&n.within, taken) })
		o.work += 16
	}
}

func (o *occupancy) insert(set *[]span, s span) {
	spans := *set
	first := firstEndingAbove(spans, s.from-1)
	last := first
	for ; last < len(spans) && spans[last].from <= s.to; last++ {
		s = span{min(s.from, spans[last].from), max(s.to, spans[last].to)}
	}
	o.work += 6
	if last != first+1 {
		if last == first && len(spans) == cap(spans) {
			spans = o.grow(spans)
		}
		rest := spans[last:]
		spans = spans[:first+1+len(rest)]
		copy(spans[first+1:], rest)
		*set = spans
		o.work += int64(len(rest) / 8)
	}
	spans[first] = s
}

// grow doubles the room of a set. Small sets share allocations.
func (o *occupancy) grow(spans []span) []span {
	room := max(2, 2*len(spans))
	if room > len(o.slab) {
		o.slab = make([]span, max(room, min(2*len(o.nodes), 4096)))
	}
	grown := o.slab[:copy(o.slab, spans):room]
	o.slab = o.slab[room:]
	return grown
}

func firstEndingAbove(spans []span, offset int64) int {
	lo, hi := 0, len(spans)
	for lo < hi {
		if mid := int(uint(lo+hi) / 2); spans[mid].to <= offset {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// lowest returns the lowest aligned offset at which the item meets nothing taken.
func (o *occupancy) lowest(it *item) (offset int64) {
	cursors := o.cursors[:0]
	for _, pc := range it.pieces {
		watch := func(spans []span) {
			if len(spans) > 0 {
				cursors = append(cursors, cursor{spans, pc.from, pc.to})
			}
		}
		o.covered(pc, func(node int) { watch(o.nodes[o.entry[node]].within) })
		o.cut(pc, func(n *occupancyNode) { watch(n.whole) })
	}
	o.cursors = cursors

	steps := int64(len(cursors))
	for moved := true; moved; {
		moved = false
		for i := range cursors {
			c := &cursors[i]
			spans := c.spans
			for ; len(spans) > 0 && spans[0].from < offset+c.to; spans = spans[1:] {
				if spans[0].to > offset+c.from {
					offset, moved = alignUp(spans[0].to-c.from, it.align), true
				}
			}
			steps += int64(1 + len(c.spans) - len(spans))
			c.spans = spans
		}
	}
	o.work += 2 * steps
	return offset
}
