package layout

import (
	"iter"

	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
)

// Place is where one tensor lies.
type Place struct {
	// Offset is within the buffer of Kind or, where Spill is not -1, within
	// that entry's block from the fallback allocator.
	Offset int64
	Spill  int
	Bytes  int64
	// Shape is one rank's, and belongs to the Layout.
	Shape []int64
	Kind  device.Kind
	DType dtype.Type
}

// Place locates one copy of an entry.
func (l *Layout) Place(entry int, ordinal int64) Place {
	e := &l.entries[entry]
	kind, spill, offset, bytes := l.Span(entry, ordinal)
	return Place{Offset: offset, Spill: spill, Bytes: bytes, Shape: l.shapeOf(e), Kind: kind, DType: e.dtype}
}

// Span is the part of Place that finds the bytes.
func (l *Layout) Span(entry int, ordinal int64) (kind device.Kind, spill int, offset, bytes int64) {
	index := int32(entry)
	e := &l.entries[index]
	if bytes = e.bytes; e.aliased {
		index, ordinal, offset = l.storageOf(index, ordinal)
		e = &l.entries[index]
	}
	if e.bytes > e.slot {
		return e.kind, int(index), offset + ordinal*l.spillOf(index).Stride, bytes
	}
	return e.kind, -1, offset + l.slotOffset(e, ordinal), bytes
}

func (l *Layout) slotOffset(e *entry, ordinal int64) int64 {
	offset := e.offset
	if e.live {
		return offset
	}
	for f := &l.frames[e.frame]; f.parent >= 0; f = &l.frames[f.parent] {
		index := ordinal
		if ordinal = 0; index >= f.copies {
			ordinal, index = index/f.copies, index%f.copies
		}
		offset += f.offset[e.kind] + index*f.stride[e.kind]
	}
	return offset
}

// Spill is one block from the fallback allocator. It holds every copy of an
// entry that has outgrown its slot.
type Spill struct {
	Entry  int
	Kind   device.Kind
	Bytes  int64
	Align  int64
	Stride int64
}

func (l *Layout) spillOf(index int32) Spill {
	e := &l.entries[index]
	align := l.fieldOf(e).Alignment(e.dtype)
	stride := (e.bytes + align - 1) &^ (align - 1)
	return Spill{int(index), e.kind, (l.frames[e.frame].total-1)*stride + e.bytes, align, stride}
}

// Spills lists the blocks that the fallback allocator must serve.
func (l *Layout) Spills() iter.Seq[Spill] {
	return func(yield func(Spill) bool) {
		for i := 0; l.spills && i < len(l.entries); i++ {
			if e := &l.entries[i]; e.bytes > e.slot && !yield(l.spillOf(int32(i))) {
				return
			}
		}
	}
}

// SpilledBytes returns what the fallback allocator serves, by kind.
func (l *Layout) SpilledBytes() (bytes [Kinds]int64) {
	for spill := range l.Spills() {
		bytes[spill.Kind] += spill.Bytes
	}
	return bytes
}

// Element is one copy of a frame. Generated code walks these to bind its fields.
type Element struct {
	layout  *Layout
	base    int
	Ordinal int64
}

// Root returns the plan's outermost frame.
func (l *Layout) Root() Element { return Element{layout: l} }

// Entry returns the entry of a field within the element.
func (e Element) Entry(field int) int { return e.base + field }

// Has reports whether a field is present.
func (e Element) Has(field int) bool { return e.layout.entries[e.base+field].present }

// Len returns the length of a repeat.
func (e Element) Len(field int) int { return int(e.layout.entries[e.base+field].count) }

// At returns an element of a repeat.
func (e Element) At(field, index int) Element {
	repeat := &e.layout.entries[e.base+field]
	if repeat.varies {
		e.base = int(e.layout.frames[int(repeat.child)+index].base)
	} else {
		e.Ordinal = e.Ordinal*repeat.count + int64(index)
	}
	return e
}
