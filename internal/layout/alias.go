package layout

import "github.com/memgen-go/memgen/internal/checked"

type alias struct {
	entry int32
	ref   Ref
	at    int64

	state aliasState
	// target is the field named, and storage the tensor that the bytes lie in
	// or start from.
	target, storage location
	offset          int64
}

type aliasState uint8

const (
	unresolved aliasState = iota
	resolving
	resolved
)

// location is an entry, with its ordinal within the first copy of an
// enclosing frame that it shares with whoever refers to it.
type location struct {
	entry   int32
	frame   int32
	ordinal int64
}

// Alias describes a view of target, starting at of its elements in. The target
// may be described later.
func (l *Layout) Alias(field int, target Ref, at int64, shape ...int64) {
	index, e := l.enter(field)
	l.aliases = append(l.aliases, alias{entry: index, ref: target, at: at})
	e.aliased, e.live, e.link = true, false, int32(len(l.aliases))
	l.measure(index, &l.spec.Fields[field], shape)
	l.blame(index)
}

// ordinalAt returns the ordinal of where that goes with an ordinal of from.
func (l *Layout) ordinalAt(where location, from int32, ordinal int64) int64 {
	shared := l.frames[where.frame].total
	above := l.frames[l.entries[from].frame].total / shared
	below := l.frames[l.entries[where.entry].frame].total / shared
	return ordinal/above*below + where.ordinal
}

// storageOf follows aliases to the tensor that holds an entry's bytes.
func (l *Layout) storageOf(index int32, ordinal int64) (storage int32, storageOrdinal, offset int64) {
	for l.entries[index].aliased {
		a := &l.aliases[l.entries[index].link-1]
		index, ordinal, offset = a.storage.entry, l.ordinalAt(a.storage, index, ordinal), offset+a.offset
	}
	return index, ordinal, offset
}

func (l *Layout) resolveAliases() {
	for i := range l.aliases {
		l.resolve(&l.aliases[i])
	}
}

// resolve finds an alias's storage, and reports whether it is sound.
func (l *Layout) resolve(a *alias) bool {
	switch a.state {
	case resolved:
		return true
	case resolving:
		// One that failed stays in this state, and has its problem already.
		if len(l.problems) == 0 {
			l.failAt(a.entry, "alias= leads back to this field; point it at a tensor with storage of its own")
		}
		return false
	}
	a.state = resolving
	switch index, ordinal, ok := l.follow(a.ref); {
	case !ok:
	case !l.entries[index].present:
		l.Failf("the target of alias= is left out by if=; give this field the same if=, or use aliasif=")
	default:
		a.target = location{index, a.ref.frame, ordinal}
		if room, ok := l.findStorage(a); ok && l.fit(a, room) {
			a.state = resolved
		}
	}
	l.blame(a.entry)
	return a.state == resolved
}

// findStorage sets a.storage, and returns the bytes in the target.
func (l *Layout) findStorage(a *alias) (room int64, ok bool) {
	target := &l.entries[a.target.entry]
	a.storage = a.target
	if l.fieldOf(target).Role == RoleTensor {
		if target.aliased && !l.resolve(&l.aliases[target.link-1]) {
			return 0, false
		}
		return target.bytes, true
	}

	sum := l.extentOf(a.target.entry)
	fail := func(why string) (int64, bool) {
		l.Failf("the target of alias=, %s, %s", l.pathOf(a.target.entry, a.target.ordinal), why)
		return 0, false
	}
	switch {
	case sum.first < 0:
		return fail("holds no storage; point it at a tensor")
	case sum.lived:
		return fail("has tensors with live=, which are not in order; point it at one tensor")
	case sum.mixed && a.at != 0:
		return fail("has several dtypes, so at= has no unit; point it at the tensor where the view starts")
	}
	first := &l.entries[sum.first]
	for kind, part := range sum.kinds {
		switch {
		case kind != int(first.kind) && part.payload > 0:
			return fail("lies in several kinds of memory; give it one kind=")
		case sum.resized:
			return fail("has a tensor that is smaller or larger than its slot, so it is not in one piece; keep what Reshape or upto= changes out of it")
		case part.payload != part.own.to-part.own.from:
			return fail("has gaps between its tensors; give it align=1 and one dtype")
		}
	}
	a.storage.entry = sum.first
	a.storage.ordinal *= l.frames[first.frame].total / l.frames[target.frame].total
	return sum.kinds[first.kind].payload, true
}

// fit sets a.offset, and checks the alias against the room in its target.
func (l *Layout) fit(a *alias, room int64) bool {
	e, storage := &l.entries[a.entry], &l.entries[a.storage.entry]
	f := l.fieldOf(e)
	if f.Untyped && e.declared == storage.declared && e.dtype != storage.dtype {
		e.dtype = storage.dtype // a tied weight follows the dtype that a checkpoint gave its target
		l.size(e)
	}
	e.kind = storage.kind

	unit := storage.dtype
	offset, fits := checked.Mul(a.at/unit.BlockLen(), unit.BlockBytes())
	a.offset = offset
	switch {
	case a.at < 0:
		l.Failf("at= is %d; it cannot be negative", a.at)
	case a.at%unit.BlockLen() != 0:
		l.Failf("at= is %d, inside a %s block; use a multiple of %d", a.at, unit, unit.BlockLen())
	case !fits || offset > room || e.bytes > room-offset:
		l.Failf("its %d bytes at element %d do not fit in %s, which has %d bytes; shrink the shape or at=",
			e.bytes, a.at, l.pathOf(a.target.entry, a.target.ordinal), room)
	case f.Slice && !e.kind.HostAccessible():
		l.Failf("a plain slice cannot view device memory; use tensor.Of")
	default:
		align := max(e.dtype.Align(), f.AliasAlign)
		if l.aligned(a, align) {
			return true
		}
		l.Failf("it does not start at a multiple of %d bytes; change at=, or raise the target's align=", align)
	}
	return false
}

// aligned reports whether every copy of an alias starts at a multiple of align.
func (l *Layout) aligned(a *alias, align int64) bool {
	for ordinal := range l.frames[l.entries[a.entry].frame].total {
		place := l.Place(int(a.entry), ordinal)
		base := l.buffers[place.Kind].Align
		if place.Spill >= 0 {
			base = l.spillOf(int32(place.Spill)).Align
		}
		if (place.Offset|base)&(align-1) != 0 {
			return false
		}
		storage, _, offset := l.storageOf(a.entry, ordinal)
		if e := &l.entries[storage]; (l.fieldOf(e).Alignment(e.dtype)|offset)&(align-1) == 0 {
			break // every copy of the storage is aligned enough
		}
	}
	return true
}
