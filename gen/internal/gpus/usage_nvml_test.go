//go:build nvml

package gpus

var wantFree = []int64{3584 * mib, 7936 * mib}
