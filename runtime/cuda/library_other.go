//go:build !((linux || windows) && (amd64 || arm64)) || android

package cuda

import (
	"errors"
	"runtime"
)

const defaultLibrary = "libcuda.so.1"

var errPlatform = errors.New("CUDA needs 64-bit Linux or Windows, and this program is for " + runtime.GOOS + "/" + runtime.GOARCH)

func openLibrary(string) (uintptr, error) { return 0, errPlatform }

func findSymbol(uintptr, string) (uintptr, error) { return 0, errPlatform }

func invoke(uintptr, []uintptr) uintptr { return resultNoDevice }
