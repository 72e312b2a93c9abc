package device

import "errors"

// Errors to test for with [errors.Is].
var (
	// ErrClosed reports use of a plan, tensor or allocator that holds no memory.
	ErrClosed = errors.New("memory is closed or was never allocated")
	// ErrNotHostAccessible reports an attempt to touch Device memory from the CPU.
	ErrNotHostAccessible = errors.New("the CPU cannot touch device memory; copy it with package tensor, or allocate with runtime.OnHost()")
	// ErrOutOfMemory matches every [OutOfMemoryError].
	ErrOutOfMemory = errors.New("out of memory")
	// ErrInvalidSize reports a size that is negative, overflows or is out of range.
	ErrInvalidSize = errors.New("invalid size")
	// ErrInvalidFree reports a double free, a foreign block or a free out of order.
	ErrInvalidFree = errors.New("invalid free")
	// ErrLent reports memory that cannot be freed or moved while another runtime holds it.
	ErrLent = errors.New("memory is lent to another runtime; have it release the tensor first")
)
