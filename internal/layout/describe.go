package layout

import (
	"github.com/memgen-go/memgen/internal/checked"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
)

// enter marks a field of the current frame present.
func (l *Layout) enter(field int) (int32, *entry) {
	index := l.frames[l.current].base + int32(field)
	e := &l.entries[index]
	e.field, e.frame, e.present = int32(field), l.current, true
	l.budgeted = l.budgeted || l.spec.Fields[field].Budget > 0
	return index, e
}

// Shards sets the number of ranks. It comes before any field.
func (l *Layout) Shards(n int64) {
	if n < 1 {
		l.Failf("shards= is %d; it must be at least 1", n)
		return
	}
	l.shards = n
}

// Struct describes a struct as present.
func (l *Layout) Struct(field int) { l.enter(field) }

// DType gives the element type of the tensor that is described next.
func (l *Layout) DType(field int, t dtype.Type) {
	_, e := l.enter(field)
	if !t.Valid() {
		l.Failf("its dtype is not set; set the config field that dtype= reads")
		t = dtype.TypeU8
	}
	e.dtype = t
}

// Tensor describes a tensor with storage of its own, by its shape before sharding.
func (l *Layout) Tensor(field int, shape ...int64) {
	index, e := l.enter(field)
	f := &l.spec.Fields[field]
	l.measure(index, f, shape)
	if !e.live {
		e.offset = l.advance(f.Kind, e.bytes, f.Alignment(e.dtype))
	}
	l.blame(index)
}

// measure records a tensor's dtype, shape and size.
func (l *Layout) measure(index int32, f *Field, shape []int64) {
	e := &l.entries[index]
	e.kind = f.Kind
	if !e.dtype.Valid() {
		e.dtype = f.DType
	}
	e.declared = e.dtype
	if l.DTypeOf != nil && f.Untyped && !e.aliased && !e.live {
		l.replaceDType(index)
	}

	e.shape, e.rank = int32(len(l.dims)), uint8(len(shape))
	l.dims = append(l.dims, shape...)
	own := l.shapeOf(e)
	for axis, n := range own {
		if n < 0 {
			l.Failf("dimension %d of shape [%s] is %d; a size cannot be negative", axis, f.Dims, n)
			own[axis] = 0
		}
	}
	if f.Sharded {
		n := own[f.ShardAxis]
		own[f.ShardAxis] = n / l.shards
		if n%l.shards != 0 {
			own[f.ShardAxis]++
			if !l.Bounds {
				l.Failf("dimension %d of shape [%s] is %d, which %d shards do not divide; pad it, or change shards=", f.ShardAxis, f.Dims, n, l.shards)
			}
		}
	}
	l.size(e)
	l.tensors += l.frames[l.current].total
}

func (l *Layout) replaceDType(index int32) {
	e := &l.entries[index]
	if l.Previous != nil {
		if int(index) < len(l.Previous.entries) {
			if old := &l.Previous.entries[index]; old.dtype != old.declared {
				e.dtype = old.dtype
			}
		}
		return
	}
	tensor := Tensor{layout: l, entry: index, Field: l.fieldOf(e)}
	if t, ok := l.DTypeOf(tensor.Names(), tensor.GGUFNames()); ok {
		e.dtype = t
	}
}

// size computes a tensor's elements and bytes from its shape and dtype.
func (l *Layout) size(e *entry) {
	shape := l.shapeOf(e)
	count, fits := product(shape)
	blocks := count
	if length := e.dtype.BlockLen(); length > 1 && fits {
		last := int64(1)
		if len(shape) > 0 {
			last = shape[len(shape)-1]
		}
		blocks = count / length
		if last%length != 0 {
			blocks++
			if !l.Bounds {
				l.Failf("the last dimension of shape [%s] is %d, but %s holds blocks of %d; use a multiple of %[4]d or another dtype", l.fieldOf(e).Dims, last, e.dtype, length)
			}
		}
	}
	bytes, bytesFit := checked.Mul(blocks, e.dtype.BlockBytes())
	if !fits || !bytesFit {
		l.Failf("the size of shape [%s] = %v overflows 64 bits; use smaller dimensions", l.fieldOf(e).Dims, shape)
		count, bytes = 0, 0
	}
	e.count, e.bytes, e.slot, e.slotDType = count, bytes, bytes, e.dtype
}

func product(shape []int64) (int64, bool) {
	count, fits := int64(1), true
	for _, n := range shape {
		if n == 0 {
			return 0, true
		}
		var ok bool
		count, ok = checked.Mul(count, n)
		fits = fits && ok
	}
	return count, fits
}

// advance places size bytes at the current frame's next multiple of align.
func (l *Layout) advance(kind device.Kind, size, align int64) int64 {
	f := &l.frames[l.current]
	offset := l.alignUp(f.end[kind], align)
	f.end[kind] = l.grown(checked.Add(offset, size))
	f.align[kind] = max(f.align[kind], align)
	return offset
}

func (l *Layout) alignUp(n, align int64) int64 { return l.grown(checked.AlignUp(n, align)) }

// grown takes the result of arithmetic on sizes, and reports its overflow.
func (l *Layout) grown(n int64, fits bool) int64 {
	if !fits {
		l.Failf("the plan's size overflows 64 bits; use smaller dimensions")
		return 0
	}
	return n
}
