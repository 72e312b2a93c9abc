package layout

import (
	"fmt"
	"math"

	"github.com/memgen-go/memgen/internal/checked"
	"github.com/memgen-go/memgen/internal/layout/pack"
	"github.com/memgen-go/memgen/runtime/device"
)

type lifetime struct {
	entry       int32
	first, last int64
}

// Shared is the part of a buffer that tensors with lifetimes share.
type Shared struct {
	Kind   device.Kind
	Offset int64
	Bytes  int64
	// Unshared is the sum of their slots, and LowerBound the most alive at once.
	Unshared   int64
	LowerBound int64
	Optimal    bool
}

// Shared returns the shared part of each buffer that has one.
func (l *Layout) Shared() []Shared { return l.shared }

// Live gives the steps, both inclusive, of the tensor that is described next.
// Every repeat around it must vary.
func (l *Layout) Live(field int, first, last int64) {
	index, e := l.enter(field)
	if last < first || last == math.MaxInt64 {
		l.Failf("live= is %d..%d; the last step must not come before the first", first, last)
		first, last = 0, 0
	}
	l.lives = append(l.lives, lifetime{index, first, last})
	e.live, e.link = true, int32(len(l.lives))
}

// LiveOffsets returns the packing in the form of Spec.LiveOffsets.
func (l *Layout) LiveOffsets() []int64 {
	var starts [Kinds]int64
	for _, shared := range l.shared {
		starts[shared.Kind] = shared.Offset
	}
	var offsets []int64
	for _, life := range l.lives {
		e := &l.entries[life.entry]
		offsets = append(offsets, e.offset-starts[e.kind])
	}
	return offsets
}

// livesOf returns the lifetimes of one kind, and their indexes in l.lives.
func (l *Layout) livesOf(kind device.Kind) (buffers []pack.Buffer, indexes []int) {
	for i, life := range l.lives {
		if e := &l.entries[life.entry]; e.kind == kind {
			align := l.fieldOf(e).Alignment(e.dtype)
			buffers = append(buffers, pack.Buffer{Lower: life.first, Upper: life.last + 1, Size: e.slot, Align: align})
			indexes = append(indexes, i)
		}
	}
	return buffers, indexes
}

// placeLives packs the tensors with lifetimes after the rest of their kind.
func (l *Layout) placeLives(kind device.Kind) {
	buffers, indexes := l.livesOf(kind)
	if len(buffers) == 0 {
		return
	}
	packing, err := l.pack(buffers, indexes)
	if err != nil {
		l.Failf("cannot pack the tensors with live=: %v", err)
		return
	}
	shared := Shared{Kind: kind, Bytes: packing.Top, LowerBound: packing.LowerBound, Optimal: packing.Optimal}
	align := int64(1)
	for _, buffer := range buffers {
		align = max(align, buffer.Align)
		shared.Unshared = l.grown(checked.Add(shared.Unshared, buffer.Size))
	}
	shared.Offset = l.advance(kind, packing.Top, align)
	for i, index := range indexes {
		l.entries[l.lives[index].entry].offset = shared.Offset + packing.Offsets[i]
	}
	l.shared = append(l.shared, shared)
}

func (l *Layout) pack(buffers []pack.Buffer, indexes []int) (pack.Result, error) {
	switch {
	case l.Pack != nil:
		return l.Pack(buffers)
	case l.spec.LiveOffsets == nil:
		return pack.Greedy(buffers)
	case len(l.spec.LiveOffsets) != len(l.lives):
		return pack.Result{}, fmt.Errorf("the plan has %d offsets for %d tensors; run go generate", len(l.spec.LiveOffsets), len(l.lives))
	}
	packing := pack.Result{Offsets: make([]int64, len(buffers))}
	for i, index := range indexes {
		packing.Offsets[i] = l.spec.LiveOffsets[index]
		packing.Top = max(packing.Top, packing.Offsets[i]+buffers[i].Size)
	}
	return packing, nil
}
