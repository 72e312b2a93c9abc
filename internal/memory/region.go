package memory

// The unsafe pointer here is only held, so that the collector sees it.

import (
	"sync/atomic"
	"unsafe"

	"github.com/memgen-go/memgen/runtime/device"
)

const closed = -1

// Region is one block of memory that tensors point into. It outlives the
// block, so that a handle kept after the free finds out instead of crashing.
type Region struct {
	Buffer device.Buffer
	// GoMemory is Buffer.Addr as a pointer where the block is in the Go heap,
	// and keeps it alive. It is nil for all other memory.
	GoMemory unsafe.Pointer
	// loans counts the other runtimes that hold the memory, or is closed.
	loans atomic.Int32
}

// Closed reports whether the memory is gone.
func (r *Region) Closed() bool { return r.loans.Load() == closed }

// Lent reports whether another runtime holds the memory.
func (r *Region) Lent() bool { return r.loans.Load() > 0 }

// Close marks the memory gone; the caller then frees it. It fails with
// device.ErrLent during a loan, and with device.ErrClosed the second time.
func (r *Region) Close() error {
	switch {
	case r.loans.CompareAndSwap(0, closed):
		return nil
	case r.Closed():
		return device.ErrClosed
	}
	return device.ErrLent
}

// Reopen undoes a successful Close, when the memory could not be freed after all.
func (r *Region) Reopen() { r.loans.Store(0) }

// Lend keeps the region open until the matching Return.
func (r *Region) Lend() error {
	for {
		loans := r.loans.Load()
		if loans == closed {
			return device.ErrClosed
		}
		if r.loans.CompareAndSwap(loans, loans+1) {
			return nil
		}
	}
}

// Return ends one loan.
func (r *Region) Return() { r.loans.Add(-1) }
