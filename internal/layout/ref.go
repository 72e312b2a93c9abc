package layout

import "github.com/memgen-go/memgen/internal/checked"

// Ref is a path to a field, as alias= and numel name it.
type Ref struct {
	frame    int32
	from, to int32 // in Layout.steps
}

// Ref starts up frames out from the current one. Its steps are a field's
// number, then for each repeat on the way an index and a field within it.
func (l *Layout) Ref(up int, steps ...int64) Ref {
	ref := Ref{frame: l.current, from: int32(len(l.steps))}
	for range up {
		ref.frame = l.frames[ref.frame].parent
	}
	l.steps = append(l.steps, steps...)
	ref.to = int32(len(l.steps))
	return ref
}

// follow returns the entry that ref leads to, and its ordinal within the first
// copy of ref's frame. The entry may be absent.
func (l *Layout) follow(ref Ref) (entry int32, ordinal int64, ok bool) {
	steps := l.steps[ref.from:ref.to]
	entry = l.frames[ref.frame].base + int32(steps[0])
	for steps = steps[1:]; len(steps) > 0 && l.entries[entry].present; steps = steps[2:] {
		repeat := &l.entries[entry]
		if steps[0] < 0 || steps[0] >= repeat.count {
			l.Failf("%s has %d elements, so there is none at index %d; use a smaller index", l.pathOf(entry, 0), repeat.count, steps[0])
			return entry, 0, false
		}
		var frame int32
		frame, ordinal = l.elementOf(repeat, ordinal, steps[0])
		if l.frames[frame].total == 0 {
			l.Failf("numel reads element %d of %s, which comes later; use an earlier one", steps[0], l.pathOf(entry, 0))
			return entry, 0, false
		}
		entry = l.frames[frame].base + int32(steps[1])
	}
	return entry, ordinal, true
}

// Numel returns the elements in a field that was described earlier, on one
// rank. Aliases within a struct or a repeat do not count.
func (l *Layout) Numel(ref Ref) int64 {
	l.muted = len(l.problems) > 0
	index, _, ok := l.follow(ref)
	if !ok {
		return 0
	}
	e := &l.entries[index]
	if e.present && l.fieldOf(e).Role == RoleTensor {
		return e.count
	}
	return l.extentOf(index).elements
}

// extent sums up the storage within a field.
type extent struct {
	elements int64
	kinds    [Kinds]struct {
		own, shared span // own is relative to the frame, and shared to the buffer
		payload     int64
		spilled     int64
	}
	first        int32 // the first tensor that has bytes, else the first; -1 for none
	resized      bool  // a tensor is not the size of its slot
	mixed, lived bool  // it has several dtypes; it has a lifetime
}

type span struct{ from, to int64 }

func (s *span) cover(from, to int64) {
	if from < to && s.from == s.to {
		*s = span{from, to}
	} else if from < to {
		*s = span{min(s.from, from), max(s.to, to)}
	}
}

func (l *Layout) extentOf(index int32) extent {
	sum := extent{first: -1}
	if e := &l.entries[index]; e.present {
		l.addFields(&sum, e.frame, e.field, e.field+1+int32(l.fieldOf(e).Span), 1, [Kinds]span{})
	}
	return sum
}

// addFields adds some fields of a frame, which has copies copies. The first
// and last of them start at starts.
func (l *Layout) addFields(sum *extent, frame, from, to int32, copies int64, starts [Kinds]span) {
	for field := from; field < to; field++ {
		index := l.frames[frame].base + field
		e, f := &l.entries[index], &l.spec.Fields[field]
		if l.stored(e) {
			l.addTensor(sum, index, copies, starts[e.kind])
		}
		if f.Role != RoleRepeat {
			continue
		}
		field += int32(f.Span)
		if !e.present {
			continue
		}
		for child, end := l.childrenOf(e); child < end; child++ {
			element, within := &l.frames[child], starts
			for kind := range within {
				within[kind].from += element.offset[kind]
				within[kind].to += element.offset[kind] + (element.copies-1)*element.stride[kind]
			}
			l.addFields(sum, child, element.from, element.to, copies*element.copies, within)
		}
	}
}

func (l *Layout) addTensor(sum *extent, index int32, copies int64, starts span) {
	e := &l.entries[index]
	sum.elements = l.grown(checked.Add(sum.elements, l.grown(checked.Mul(e.count, copies))))
	kind := &sum.kinds[e.kind]
	kind.payload += e.bytes * copies
	if e.live {
		kind.shared.cover(e.offset, e.offset+e.slot)
	} else {
		kind.own.cover(starts.from+e.offset, starts.to+e.offset+e.slot)
	}
	if e.bytes > e.slot {
		kind.spilled += e.bytes * copies
	}
	sum.lived, sum.resized = sum.lived || e.live, sum.resized || e.bytes != e.slot
	switch {
	case sum.first < 0 || l.entries[sum.first].bytes == 0:
		sum.first = index
	case e.bytes > 0 && e.dtype != l.entries[sum.first].dtype:
		sum.mixed = true
	}
}
