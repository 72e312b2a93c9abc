//go:build cgo && (amd64 || arm64) && !android

package nvml

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/memgen-go/memgen/runtime/device"
)

// card is a GPU or a MIG instance as NVML knows it.
type card struct {
	library *library
	handle  nvml.Device
	// hidden is why NVML gave no handle, if it gave none.
	hidden error
}

func findCard(uuid string) (card, error) {
	library, err := theLibrary()
	if err != nil {
		return card{}, err
	}
	// CUDA's UUID does not say which of the two it belongs to.
	handle, result := library.DeviceGetHandleByUUID("GPU-" + uuid)
	if result != nvml.SUCCESS {
		if instance, migResult := library.DeviceGetHandleByUUID("MIG-" + uuid); migResult == nvml.SUCCESS {
			handle, result = instance, migResult
		}
	}
	err = check("finding card "+uuid, result)
	if err != nil && !errors.Is(err, ErrUnknown) {
		return card{}, err
	}
	return card{library, handle, err}, nil
}

func check(doing string, result nvml.Return) error {
	switch result {
	case nvml.SUCCESS:
		return nil
	case nvml.ERROR_NOT_SUPPORTED, nvml.ERROR_NO_PERMISSION, nvml.ERROR_NOT_FOUND, nvml.ERROR_FUNCTION_NOT_FOUND:
		return fmt.Errorf("%w: %s: %w", ErrUnknown, doing, result)
	}
	return fmt.Errorf("NVML: %s: %w; check that nvidia-smi works", doing, result)
}

func (c card) usage() (device.Usage, error) {
	if c.hidden != nil {
		return unknownUsage, c.hidden
	}
	if c.library.has("nvmlDeviceGetMemoryInfo_v2") {
		if m, result := c.handle.GetMemoryInfo_v2(); result == nvml.SUCCESS {
			return device.Usage{Total: int64(m.Total), Free: int64(m.Free), Used: int64(m.Used), Reserved: int64(m.Reserved)}, nil
		}
	}
	// The older call counts reserved memory as used.
	m, result := c.handle.GetMemoryInfo()
	if err := check("reading memory", result); err != nil {
		return unknownUsage, err
	}
	return device.Usage{Total: int64(m.Total), Free: int64(m.Free), Used: int64(m.Used), Reserved: -1}, nil
}

func (c card) processes() ([]Process, error) {
	if c.hidden != nil {
		return nil, c.hidden
	}
	found, err := c.list("nvmlDeviceGetComputeRunningProcesses", c.handle.GetComputeRunningProcesses)
	if err != nil {
		return nil, err
	}
	// Many cards and set-ups have no such lists.
	graphics, _ := c.list("nvmlDeviceGetGraphicsRunningProcesses", c.handle.GetGraphicsRunningProcesses)
	shared, _ := c.list("nvmlDeviceGetMPSComputeRunningProcesses", c.handle.GetMPSComputeRunningProcesses)
	return append(append(found, graphics...), shared...), nil
}

// list calls get, which takes the newest version of symbol that the library has.
func (c card) list(symbol string, get func() ([]nvml.ProcessInfo, nvml.Return)) ([]Process, error) {
	var infos []nvml.ProcessInfo
	result := nvml.ERROR_FUNCTION_NOT_FOUND
	if c.library.has(symbol+"_v3") || c.library.has(symbol+"_v2") || c.library.has(symbol) {
		infos, result = get()
	}
	if err := check("listing processes", result); err != nil {
		return nil, err
	}
	processes := make([]Process, len(infos))
	for i, info := range infos {
		// NVML's "not available" is all ones, which converts to -1.
		processes[i] = Process{PID: int(info.Pid), Name: c.library.processName(int(info.Pid)), Bytes: int64(info.UsedGpuMemory)}
	}
	return processes, nil
}

func (l *library) processName(pid int) string {
	if !l.has("nvmlSystemGetProcessName") {
		return ""
	}
	name, result := l.SystemGetProcessName(pid)
	if result != nvml.SUCCESS || name == "" {
		return ""
	}
	// Another user chose this text, and it goes into our logs.
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, path.Base(name))
}
