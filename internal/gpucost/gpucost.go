// Package gpucost holds what a GPU charges beyond the bytes asked of it.
package gpucost

const (
	// Step is the unit in which the driver charges device allocations.
	Step = 2 << 20
	// Context is an estimate of a CUDA context: the top of the range, 100 to
	// 560 MiB, that cards are reported to take.
	Context = 560 << 20
)
