//go:build !nvml

package gpus

import "github.com/memgen-go/memgen/runtime/device"

// managementUsage knows nothing unless the nvml build tag links NVML.
func managementUsage(int) device.Usage { return unknownUsage }
