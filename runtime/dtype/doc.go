// Package dtype names the element types of tensors: Go's fixed-size numbers,
// the 16-bit and 8-bit floats of machine learning, and the block types of ggml
// and safetensors. Each is both a Go type, such as [BF16], and a run-time
// [Type], such as [TypeBF16].
//
// Conversions among floats round once, to nearest with ties to even. A NaN
// stays a NaN, with an unspecified payload. A value that rounds past the
// largest finite one becomes an infinity where the type has one, and otherwise
// a NaN; nothing saturates.
package dtype
