package layout

import (
	"fmt"
	"slices"

	"github.com/memgen-go/memgen/internal/checked"
	"github.com/memgen-go/memgen/runtime/device"
)

// Finish ends a description: it gives each tensor a slot of its own size,
// sizes the buffers, and validates the result.
func (l *Layout) Finish() error {
	if l.tensors > MaxTensors {
		l.Failf("the plan is past the limit of %d tensors; use fewer, larger ones", MaxTensors)
	}
	if len(l.problems) > 0 {
		return l.Err()
	}
	root := &l.frames[0]
	var total int64
	for i := range l.buffers {
		kind := device.Kind(i)
		if len(l.lives) > 0 {
			l.placeLives(kind)
		}
		if l.buffers[kind] = (Buffer{Kind: kind}); root.align[kind] > 0 {
			l.buffers[kind] = Buffer{kind, l.alignUp(root.end[kind], PageSize), max(PageSize, root.align[kind])}
			total = l.grown(checked.Add(total, l.buffers[kind].Bytes))
		}
	}
	if len(l.problems) > 0 {
		return l.Err()
	}
	if err := l.validate(); err != nil {
		l.Failf("the layout is unsound: %v; run go generate, and report a bug in memgen if that does not help", err)
	} else if !l.Bounds {
		l.resolveAliases()
	}
	return l.Err()
}

// FinishIn ends a description by fitting its shapes into the slots of a
// finished layout with the same structure. It allocates nothing.
func (l *Layout) FinishIn(slots *Layout) error {
	if len(l.problems) > 0 || !l.sameStructure(slots) {
		return l.Err()
	}
	copy(l.frames, slots.frames)
	l.buffers, l.shared = slots.buffers, slots.shared
	var total int64
	for _, buffer := range l.buffers {
		total += buffer.Bytes
	}
	for i := range l.entries {
		e, old := &l.entries[i], &slots.entries[i]
		if !l.stored(e) {
			continue
		}
		e.offset, e.slot, e.slotDType = old.offset, old.slot, old.slotDType
		f := l.fieldOf(e)
		align := f.Alignment(e.dtype)
		if align > f.Alignment(e.slotDType) {
			l.Failf("its dtype changes from %s to %s, which needs more alignment than its slot has; raise align=", old.dtype, e.dtype)
		}
		if f.Keep && !slots.Bounds && !l.keeps(e, slots, old) {
			l.Failf("it has keep, so only its first dimension may change, but %s%v would become %s%v; put the dimension that grows first",
				old.dtype, slots.shapeOf(old), e.dtype, l.shapeOf(e))
		}
		if e.bytes > e.slot {
			l.spills = true
			spill := l.grown(checked.Mul(l.alignUp(e.bytes, align), l.frames[e.frame].total))
			total = l.grown(checked.Add(total, spill))
		}
		l.blame(int32(i))
	}
	if len(l.problems) == 0 {
		l.resolveAliases()
	}
	return l.Err()
}

func (l *Layout) keeps(e *entry, slots *Layout, old *entry) bool {
	return e.dtype == old.dtype && (e.rank == 0 || slices.Equal(l.shapeOf(e)[1:], slots.shapeOf(old)[1:]))
}

// sameStructure reports whether only shapes differ. Entries are in the order
// of description, so the first difference in that order is the cause.
func (l *Layout) sameStructure(slots *Layout) bool {
	const fix = "; Reshape changes only shapes, so Close the plan and call Alloc"
	if l.shards != slots.shards {
		l.Failf("shards= changes from %d to %d"+fix, slots.shards, l.shards)
		return false
	}
	for i := range min(len(l.entries), len(slots.entries)) {
		e, old := &l.entries[i], &slots.entries[i]
		switch {
		case !e.present && !old.present:
			continue
		case !e.present:
			l.problems = append(l.problems, Problem{int(old.field), slots.pathOf(int32(i), 0), "if= changes from true to false" + fix})
		case !old.present:
			l.Failf("if= changes from false to true" + fix)
		case l.fieldOf(e).Role == RoleRepeat && e.count != old.count:
			l.Failf("count= changes from %d to %d"+fix, old.count, e.count)
		case e.aliased != old.aliased:
			l.Failf("aliasif= changes" + fix)
		case e.live && l.lives[e.link-1] != slots.lives[old.link-1]:
			l.Failf("live= changes" + fix)
		default:
			continue
		}
		l.blame(int32(i))
		return false
	}
	return true
}

// Build lays out spec, which describe describes. A bounded plan is described
// twice: at its bounds into slots, and then into l. Otherwise slots is unused.
func (l *Layout) Build(spec *Spec, slots *Layout, describe func(*Layout)) error {
	if !spec.Bounded {
		l.Reset(spec)
		describe(l)
		return l.Finish()
	}
	slots.Settings = l.Settings
	slots.Bounds = true
	l.Reset(spec)
	slots.Reset(spec)
	// The actual config goes first, as its problems are the ones to hear about.
	if describe(l); len(l.problems) > 0 {
		return l.Err()
	}
	describe(slots)
	if err := slots.Finish(); err != nil {
		return fmt.Errorf("with upto= fields at their bounds: %w", err)
	}
	return l.FinishIn(slots)
}
