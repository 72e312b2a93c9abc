package layout

import (
	"github.com/memgen-go/memgen/internal/checked"
	"github.com/memgen-go/memgen/runtime/device"
)

// maxEntries bounds a layout's memory, which fields that are absent take too.
const maxEntries = MaxTensors

// Repeat describes an array or a slice. The caller describes one element each
// time that Next returns true, which is once if they are all alike:
//
//	for l.Repeat(field, count); l.Next(field); { ... }
func (l *Layout) Repeat(field int, count int64) {
	index, e := l.enter(field)
	f := &l.spec.Fields[field]
	total, fits := checked.Mul(l.frames[l.current].total, count)
	switch {
	case count < 0:
		l.Failf("count=%s is %d; a length cannot be negative", f.Dims, count)
		count = 0
	case !fits || total > MaxTensors-l.elements:
		l.Failf("a length of %d takes the plan past the limit of %d elements; use fewer, larger tensors", count, MaxTensors)
		count = 0
	default:
		l.elements += total
	}
	l.blame(index)

	e.count, e.child, e.varies = count, int32(len(l.frames)), f.Varies || l.DTypeOf != nil
	from, to := l.childrenOf(e)
	l.frames = grow(l.frames, int(to-from))
}

// Next finishes the element of the repeat being described, if any, and starts
// the one after it.
func (l *Layout) Next(field int) bool {
	next := int32(-1)
	if l.frames[l.current].from == int32(field)+1 {
		next = l.current + 1
		l.leave()
	}
	repeat := l.frames[l.current].base + int32(field)
	e := &l.entries[repeat]
	from, to := l.childrenOf(e)
	if next < 0 {
		next = from
	} else if len(l.problems) > 0 || l.tensors > MaxTensors {
		// Later elements would only repeat the problem.
		e.count = min(e.count, int64(next-from))
		return false
	}
	if next == to {
		return false
	}

	f := &l.spec.Fields[field]
	if len(l.entries)+f.Span > maxEntries {
		l.failAt(repeat, "its elements differ, and have more than %d fields between them; use fewer, larger tensors", maxEntries)
		e.count = int64(next - from)
		return false
	}
	element := &l.frames[next]
	element.parent, element.repeat = l.current, repeat
	element.from, element.to = int32(field+1), int32(field+1+f.Span)
	if element.index, element.copies = int64(next-from), e.count; e.varies {
		element.copies = 1
	}
	// The first element takes the entries that its parent has for these fields.
	if element.base = l.frames[l.current].base; next > from {
		element.base = int32(len(l.entries)) - element.from
		l.entries = grow(l.entries, f.Span)
	}
	element.total = l.frames[l.current].total * element.copies
	l.current = next
	return true
}

// Index returns the position of the element being described.
func (l *Layout) Index() int64 { return l.frames[l.current].index }

// leave places the current frame in its parent. Its tensors were placed from
// offset 0, which stays right at any multiple of their largest alignment.
func (l *Layout) leave() {
	element := &l.frames[l.current]
	l.current = element.parent
	for kind, align := range &element.align {
		if align == 0 {
			continue
		}
		stride := l.alignUp(element.end[kind], align)
		before := l.grown(checked.Mul(stride, element.copies-1))
		size := l.grown(checked.Add(before, element.end[kind]))
		element.stride[kind] = stride
		element.offset[kind] = l.advance(device.Kind(kind), size, align)
	}
	l.blame(element.repeat)
}
