// Package runtime is what a program that uses memgen's generated code sees of
// it: the Plan to embed, the options of Alloc, and functions that take a plan.
//
// Tag a struct that embeds [Plan] with shapes, and run go generate:
//
//	//go:generate go tool memgen
//
//	type Model struct {
//		runtime.Plan `mem:"kind=device"`
//		Embed        tensor.Of[dtype.BF16] `shape:"32000, 2048"`
//	}
//
// The struct then has Alloc and Close. [Lazy] builds a plan by hand instead,
// and [Tracker] accounts for memory by name.
//
// A plan's memory is outside the Go heap. No finalizer frees it, and it counts
// towards neither GOGC nor GOMEMLIMIT.
package runtime
