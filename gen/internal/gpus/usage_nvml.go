//go:build nvml

package gpus

import (
	"github.com/memgen-go/memgen/runtime/cuda"
	"github.com/memgen-go/memgen/runtime/cuda/nvml"
	"github.com/memgen-go/memgen/runtime/device"
)

// managementUsage is best effort: the driver's figures do without it.
func managementUsage(ordinal int) device.Usage {
	gpu, err := cuda.Open(ordinal)
	if err != nil {
		return unknownUsage
	}
	monitor, err := nvml.Open(gpu)
	if err != nil || monitor.NeedsContext() {
		return unknownUsage
	}
	usage, err := monitor.Usage()
	if err != nil {
		return unknownUsage
	}
	return usage
}
