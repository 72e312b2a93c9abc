package layout

import (
	"fmt"

	"github.com/memgen-go/memgen/internal/layout/pack"
	"github.com/memgen-go/memgen/runtime/device"
)

// The validator trusts nothing that placement kept for itself. It reads only
// offsets, strides and slots, and checks that every slot is aligned, within
// its buffer and clear of the others.

// room is what a frame was found to need, by kind. Sums are unsigned, so two
// sizes that are each valid cannot wrap.
type room [Kinds]struct{ end, align uint64 }

// claim takes size bytes at offset, which must lie past all earlier claims.
func (r *room) claim(kind device.Kind, offset int64, size, align uint64) bool {
	if offset < 0 || int64(size) < 0 || uint64(offset) < r[kind].end || uint64(offset)&(align-1) != 0 {
		return false
	}
	r[kind].end, r[kind].align = uint64(offset)+size, max(r[kind].align, align)
	return true
}

func (l *Layout) validate() error {
	var used room
	if faulty := l.validateFrame(&l.frames[0], &used); faulty >= 0 {
		return fmt.Errorf("%s is misaligned or overlaps what comes before it", l.pathOf(faulty, 0))
	}
	for i := range l.buffers {
		kind, buffer := device.Kind(i), &l.buffers[i]
		if len(l.lives) > 0 {
			if err := l.validateLives(kind, &used); err != nil {
				return err
			}
		}
		if used[kind].end > uint64(buffer.Bytes) || used[kind].align > uint64(buffer.Align) {
			return fmt.Errorf("the %s buffer is too small or too loosely aligned for its tensors", kind)
		}
	}
	return nil
}

// validateFrame returns the first entry that is unsound, or -1.
func (l *Layout) validateFrame(f *frame, used *room) (faulty int32) {
	for index := f.base + f.from; index < f.base+f.to; index++ {
		e := &l.entries[index]
		if !e.present || e.aliased || e.live {
			continue
		}
		switch field := l.fieldOf(e); field.Role {
		case RoleTensor:
			if !used.claim(e.kind, e.offset, uint64(e.slot), uint64(field.Alignment(e.dtype))) {
				return index
			}
		case RoleRepeat:
			var within room
			for child, end := l.childrenOf(e); child < end; child++ {
				within = room{}
				if faulty := l.validateFrame(&l.frames[child], &within); faulty >= 0 {
					return faulty
				}
				if !used.claimCopies(&l.frames[child], &within) {
					return index
				}
			}
			index += int32(field.Span)
		}
	}
	return -1
}

func (r *room) claimCopies(f *frame, within *room) bool {
	for kind, need := range within {
		if need.align == 0 {
			continue
		}
		stride, gaps := uint64(f.stride[kind]), uint64(f.copies-1)
		if stride < need.end || stride&(need.align-1) != 0 || (gaps > 0 && stride > 1<<63/gaps) ||
			!r.claim(device.Kind(kind), f.offset[kind], gaps*stride+need.end, need.align) {
			return false
		}
	}
	return true
}

func (l *Layout) validateLives(kind device.Kind, used *room) error {
	buffers, indexes := l.livesOf(kind)
	if len(buffers) == 0 {
		return nil
	}
	offsets := make([]int64, len(buffers))
	rest := *used
	for i, index := range indexes {
		entry := l.lives[index].entry
		offsets[i] = l.entries[entry].offset
		alone := rest
		if l.frames[l.entries[entry].frame].total != 1 || !alone.claim(kind, offsets[i], uint64(buffers[i].Size), uint64(buffers[i].Align)) {
			return fmt.Errorf("%s is misaligned or overlaps a tensor with no lifetime", l.pathOf(entry, 0))
		}
		used[kind].end, used[kind].align = max(used[kind].end, alone[kind].end), max(used[kind].align, alone[kind].align)
	}
	return pack.Validate(buffers, offsets)
}
