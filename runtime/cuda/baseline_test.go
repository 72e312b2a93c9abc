package cuda

// The driver writes each address through a pointer that is converted in the
// argument list of driver.call, which keeps it alive and in place.

import (
	"cmp"
	"unsafe"
)

// AllocEach is what a program without a plan does at its best: one cuMemAlloc
// for each size, in one context and with no bookkeeping. It then frees them.
func AllocEach(g *GPU, sizes []int64, zero bool) error {
	addresses := make([]uintptr, len(sizes))
	return g.inContext(func() (err error) {
		d := g.driver
		for i := 0; i < len(sizes) && err == nil; i++ {
			err = d.call(cuMemAlloc, uintptr(unsafe.Pointer(&addresses[i])), uintptr(sizes[i]))
			if zero && err == nil {
				err = d.call(cuMemsetD8, addresses[i], 0, uintptr(sizes[i]))
			}
		}
		err = cmp.Or(err, d.call(cuCtxSynchronize))
		for _, address := range addresses {
			if address != 0 {
				err = cmp.Or(err, d.call(cuMemFree, address))
			}
		}
		return err
	})
}
