//go:build (amd64 || arm64) && !android

package cuda

import (
	"runtime"

	"github.com/ebitengine/purego"
)

const defaultLibrary = "libcuda.so.1"

func openLibrary(name string) (uintptr, error) {
	// The reason for a failure is kept for each thread, and read by a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

func invoke(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}
