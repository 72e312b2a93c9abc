//go:build cgo && (amd64 || arm64) && !android

package nvml

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/dl"
	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

const libraryVariable = "MEMGEN_NVML_LIBRARY"

// With go-nvml, calling a function that the library lacks ends the process.
// These are checked before it is used at all, and any other before its call.
var required = []string{"nvmlInit_v2", "nvmlErrorString", "nvmlDeviceGetHandleByUUID", "nvmlDeviceGetMemoryInfo"}

// library is NVML after a successful Init. It is never shut down.
type library struct{ nvml.Interface }

var process struct {
	sync.Mutex
	library *library
}

// theLibrary loads the process's NVML. A failure is not remembered.
func theLibrary() (*library, error) {
	process.Lock()
	defer process.Unlock()
	if process.library != nil {
		return process.library, nil
	}
	name := cmp.Or(os.Getenv(libraryVariable), "libnvidia-ml.so.1")
	if err := checkSymbols(name); err != nil {
		return nil, fmt.Errorf("%w: %w; it comes with NVIDIA's driver (in a container, with the utility capability), and %s can name it", ErrUnavailable, err, libraryVariable)
	}
	loaded := nvml.New(nvml.WithLibraryPath(name))
	if result := loaded.Init(); result != nvml.SUCCESS {
		return nil, fmt.Errorf("%w: %s: %w; check that nvidia-smi works", ErrUnavailable, name, result)
	}
	process.library = &library{loaded}
	return process.library, nil
}

func checkSymbols(name string) error {
	probe := dl.New(name, dl.RTLD_LAZY|dl.RTLD_LOCAL)
	if err := probe.Open(); err != nil {
		return err
	}
	defer probe.Close()
	for _, symbol := range required {
		if probe.Lookup(symbol) != nil {
			return fmt.Errorf("%s lacks %s", name, symbol)
		}
	}
	return nil
}

func (l *library) has(symbol string) bool { return l.Extensions().LookupSymbol(symbol) == nil }
