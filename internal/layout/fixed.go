package layout

import "slices"

// FixedFieldBits is how much of a word a fixed plan's field numbers take. Its
// offsets must fit in the rest, which is enough for 16 TiB.
const FixedFieldBits = 20

// Freeze returns the Spec of a fixed plan with this layout. There is none if a
// field is absent, varies, or may take its dtype from a checkpoint.
func (l *Layout) Freeze() (Spec, bool) {
	fixed := *l.spec
	fixed.Fields, fixed.LiveOffsets = slices.Clone(fixed.Fields), l.LiveOffsets()
	if l.shards > 1 {
		fixed.Shards = l.shards
	}
	for _, buffer := range l.buffers {
		if buffer.Bytes >= 1<<(64-FixedFieldBits) || len(fixed.Fields) > 1<<FixedFieldBits {
			return Spec{}, false
		}
		if buffer.Used() {
			fixed.Buffers = append(fixed.Buffers, buffer)
		}
	}
	present := 0
	for i := range l.entries {
		e := &l.entries[i]
		if !e.present {
			continue
		}
		present++
		f := &fixed.Fields[e.field]
		if f.Varies || f.Untyped || f.Role == RoleTensor && l.relativeOffset(int32(i)) == Varying {
			return Spec{}, false
		}
		l.freezeField(f, e)
	}
	return fixed, present == len(fixed.Fields)
}

func (l *Layout) freezeField(f *Field, e *entry) {
	f.Dims = ""
	switch f.Role {
	case RoleRepeat:
		f.Count = e.count
	case RoleTensor:
		f.Kind, f.Shape, f.Bytes = e.kind, l.shapeOf(e), e.bytes
	}
	if e.aliased {
		a := &l.aliases[e.link-1]
		f.Alias, f.At = l.steps[a.ref.from:a.ref.to], a.at
	} else if e.live {
		f.Live = []int64{l.lives[e.link-1].first, l.lives[e.link-1].last}
	}
}

// Replay describes a fixed plan, whose Spec holds every shape and count.
func (l *Layout) Replay() {
	l.Shards(max(l.spec.Shards, 1))
	l.replay(0, len(l.spec.Fields))
}

func (l *Layout) replay(from, to int) {
	for field := from; field < to; field++ {
		switch f := &l.spec.Fields[field]; f.Role {
		case RoleStruct:
			l.Struct(field)
		case RoleRepeat:
			for l.Repeat(field, f.Count); l.Next(field); {
				l.replay(field+1, field+1+f.Span)
			}
			field += f.Span
		case RoleTensor:
			l.replayTensor(field, f)
		}
	}
}

func (l *Layout) replayTensor(field int, f *Field) {
	shape := f.Shape
	if f.Sharded {
		shape = slices.Clone(shape)
		shape[f.ShardAxis] *= l.shards
	}
	if f.Alias != nil {
		l.Alias(field, l.Ref(0, f.Alias...), f.At, shape...)
		return
	}
	if f.Live != nil {
		l.Live(field, f.Live[0], f.Live[1])
	}
	l.Tensor(field, shape...)
}
