// Package tensor has the handles that plans bind, [Of] and [Any], and the
// functions that make, view, copy and fill tensors in any kind of memory.
//
// A handle is a small value that leads to a dense, row-major tensor. Copying it
// copies no memory, and every copy follows its plan's Reshape and gives
// [ErrClosed] once the memory is freed. Slices and addresses have no such
// guard: they are invalid after the memory is freed or moved.
package tensor
