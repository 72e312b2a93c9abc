//go:build !nvml

package gpus

var wantFree = []int64{-1, -1}
