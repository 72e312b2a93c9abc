package layout

import "github.com/memgen-go/memgen/runtime/device"

// Placement is where a field lies in one kind's buffer, relative to the
// element that it is in. Offset and Stride are Varying unless they are the
// same in every element. Only a repeat has a Stride.
type Placement struct {
	Kind           device.Kind
	Offset, Stride int64
}

// Varying stands for an offset or a stride that is not one constant.
const Varying = -1

// Placements returns those of every field, by its index. A tensor has one, and
// a repeat has one for each kind in it.
func (l *Layout) Placements() [][]Placement {
	all := make([][]Placement, len(l.spec.Fields))
	add := func(field int32, next Placement) {
		for i := range all[field] {
			if known := &all[field][i]; known.Kind == next.Kind {
				known.Offset, known.Stride = agree(known.Offset, next.Offset), agree(known.Stride, next.Stride)
				return
			}
		}
		all[field] = append(all[field], next)
	}
	for i := range l.entries {
		switch e := &l.entries[i]; {
		case !e.present:
		case l.fieldOf(e).Role == RoleTensor:
			add(e.field, Placement{e.kind, l.relativeOffset(int32(i)), Varying})
		case l.fieldOf(e).Role == RoleRepeat:
			for kind := range device.Kind(Kinds) {
				if placement, used := l.placeRepeat(e, kind); used {
					add(e.field, placement)
				}
			}
		}
	}
	return all
}

func agree(a, b int64) int64 {
	if a != b {
		return Varying
	}
	return a
}

func (l *Layout) relativeOffset(index int32) int64 {
	home := l.entries[index].frame
	offset := l.Place(int(index), 0).Offset
	if home == 0 {
		return offset
	}
	e := &l.entries[index]
	for e.aliased {
		a := &l.aliases[e.link-1]
		if a.ref.frame < home { // an outer frame, since those within come later
			return Varying
		}
		e = &l.entries[a.storage.entry]
	}
	if e.live {
		return Varying
	}
	return offset - l.slotOffset(&entry{frame: home, kind: e.kind}, 0)
}

func (l *Layout) placeRepeat(e *entry, kind device.Kind) (placement Placement, used bool) {
	from, to := l.childrenOf(e)
	elements := l.frames[from:to]
	for i := range elements {
		element := &elements[i]
		used = used || element.align[kind] != 0
		switch {
		case i == 0 && element.align[kind] == 0:
			placement = Placement{kind, Varying, Varying}
		case i == 0:
			placement = Placement{kind, element.offset[kind], element.stride[kind]}
		case element.align[kind] == 0:
			placement.Stride = Varying
		default:
			placement.Stride = agree(placement.Stride, element.offset[kind]-elements[i-1].offset[kind])
		}
	}
	return placement, used
}
