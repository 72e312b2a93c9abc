package cuda

// The driver writes a new handle through a pointer that is converted in the
// argument list of GPU.call, which keeps it alive and in place.

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/memgen-go/memgen/runtime/device"
)

// resource is a stream's or an event's handle. The driver may crash on one
// that was destroyed, so closing waits for the calls that are using it.
type resource struct {
	gpu    *GPU
	noun   string
	handle uintptr
	// destroy is the call that ends it, unless it is borrowed.
	destroy  function
	borrowed bool

	mutex  sync.RWMutex
	closed bool
}

// create has the driver make the handle.
func (r *resource) create(f function, flags uintptr) error {
	err := r.gpu.call(f, uintptr(unsafe.Pointer(&r.handle)), flags)
	if err != nil && r.handle != 0 {
		_ = r.Close() // the first error is the cause
	}
	return err
}

// use runs work unless the resource is closed, and keeps it open meanwhile.
func (r *resource) use(work func() error) error {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if r.closed {
		return closedError(r.noun)
	}
	return work()
}

func (r *resource) call(f function, args ...uintptr) error {
	return r.use(func() error { return r.gpu.call(f, args...) })
}

// Close is safe twice. Work already queued still runs.
func (r *resource) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed || r.borrowed {
		r.closed = true
		return nil
	}
	return r.gpu.inContext(func() error {
		// Even a failed call may have destroyed it, so it is never tried again.
		r.closed = true
		return r.gpu.driver.call(r.destroy, r.handle)
	})
}

// closedError matches device.ErrClosed, whose own text speaks of memory.
type closedError string

func (noun closedError) Error() string {
	return fmt.Sprintf("the %s is closed; make a new one", string(noun))
}

func (closedError) Unwrap() error { return device.ErrClosed }
