//go:build !((linux || darwin || windows) && (amd64 || arm64)) || android

package dlpack

const supported = false

func newDeleter(func(uintptr)) uintptr { return 0 }

func callDeleter(_, _ uintptr) {}
