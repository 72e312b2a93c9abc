// Package dlpack shares tensors, with no copy, with NumPy, PyTorch, TVM and
// anything else that speaks DLPack.
//
// Memory always stays its allocator's. [Export] lends it: until the other
// runtime calls the deleter, freeing or moving it fails with [device.ErrLent].
// [Import] borrows it: [tensor.Free] calls the other runtime's deleter.
//
// The package needs no cgo. It works on amd64 and arm64 under Linux, macOS and
// Windows, and elsewhere fails with [errors.ErrUnsupported].
package dlpack
