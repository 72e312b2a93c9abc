package pack

import "math/bits"

// memoSlots is a power of two.
const memoSlots = 1 << 17

// memo remembers islands that proved impossible. Stacking the same blocks in
// another order often gives the same island, and so does a restart.
type memo struct {
	slots  []memoSlot
	stores int
}

type memoSlot struct {
	check uint64
	cause stretch
}

// fingerprint stands for all that the search of an island depends on. With 128
// bits, of which a slot compares 81, a false match is not to be expected.
type fingerprint struct{ slot, check uint64 }

func (f *fingerprint) add(value uint64) {
	f.slot = bits.RotateLeft64((f.slot^value)*0x9e3779b97f4a7c15, 29)
	f.check = bits.RotateLeft64((f.check+value)*0xd6e8feb86659fd93, 37) ^ f.slot
}

func (m *memo) find(f fingerprint) (stretch, bool) {
	if m.slots == nil {
		return stretch{}, false
	}
	slot := m.slots[f.slot&uint64(len(m.slots)-1)]
	return slot.cause, slot.check == f.check
}

func (m *memo) store(f fingerprint, cause stretch) {
	// Most searches end before a table is worth its memory.
	if m.stores++; m.stores == 1000 {
		m.slots = make([]memoSlot, memoSlots)
	}
	if m.slots != nil {
		m.slots[f.slot&uint64(len(m.slots)-1)] = memoSlot{f.check, cause}
	}
}

func (s *skyline) fingerprint(island stretch) (f fingerprint) {
	f.add(uint64(s.capacity))
	f.add(uint64(island.lo)<<32 | uint64(island.hi))
	for i, end := s.first[island.lo], s.first[island.hi]; i < end; i = i | 63 + 1 {
		f.add(s.waiting[i>>6] >> (i & 63) & (1<<(end-i) - 1))
		s.used++
	}
	var previous column
	for x := island.lo; x < island.hi; x++ {
		c := &s.columns[x]
		if c.closedAt == c.floor {
			f.add(^uint64(x))
		}
		if x > island.lo && c.floor == previous.floor && c.under == previous.under {
			continue
		}
		previous.floor, previous.under = c.floor, c.under
		// Which block lies under a column matters only to those it is swappable with.
		under := c.under
		if under != none && (s.traits[under]&forced != 0 || under == 0 || s.blocks[under-1].stretch != s.blocks[under].stretch) {
			under = none
		}
		f.add(uint64(x)<<32 | uint64(uint32(under)))
		f.add(uint64(c.floor))
		f.add(uint64(s.end(c.under)))
	}
	s.used += int64(island.hi - island.lo)
	return f
}
