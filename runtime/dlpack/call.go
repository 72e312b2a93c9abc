//go:build (linux || darwin || windows) && (amd64 || arm64) && !android

package dlpack

import "github.com/ebitengine/purego"

const supported = true

// newDeleter returns a C function pointer, which may be called on any thread.
func newDeleter(deleter func(self uintptr)) uintptr {
	// Windows wants a result, which a caller of a void function never reads.
	return purego.NewCallback(func(self uintptr) uintptr {
		deleter(self)
		return 0
	})
}

func callDeleter(deleter, self uintptr) { purego.SyscallN(deleter, self) }
