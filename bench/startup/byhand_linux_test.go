package startup

// The baseline slices a mapping that it has sized for the slices.

import (
	"syscall"
	"unsafe"
)

type handBlock struct{ AttnNorm, Q, K, V, O, MLPNorm, Gate, Up, Down []uint16 }

// byHand is what a careful programmer writes without memgen.
type byHand struct {
	mapping           []byte
	Embed, Norm, Head []uint16
	Blocks            [layers]handBlock
}

const handElements = 2*vocab*dim + dim + layers*(2*dim+2*dim*dim+2*kvDim*dim+3*hidden*dim)

func (m *byHand) alloc() (err error) {
	const hugePage, madvHugePage = 2 << 20, 14
	size := (2*handElements + hugePage - 1) &^ (hugePage - 1)
	m.mapping, err = syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return err
	}
	if err := syscall.Madvise(m.mapping, madvHugePage); err != nil {
		return err
	}
	all, at := unsafe.Slice((*uint16)(unsafe.Pointer(&m.mapping[0])), handElements), 0
	take := func(n int) []uint16 {
		at += n
		return all[at-n : at : at]
	}
	m.Embed = take(vocab * dim)
	for i := range m.Blocks {
		b := &m.Blocks[i]
		b.AttnNorm = take(dim)
		b.Q = take(dim * dim)
		b.K = take(kvDim * dim)
		b.V = take(kvDim * dim)
		b.O = take(dim * dim)
		b.MLPNorm = take(dim)
		b.Gate = take(hidden * dim)
		b.Up = take(hidden * dim)
		b.Down = take(dim * hidden)
	}
	m.Norm = take(dim)
	m.Head = take(vocab * dim)
	return nil
}

func (m *byHand) close() error { return syscall.Munmap(m.mapping) }
