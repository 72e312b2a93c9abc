// Package device holds the vocabulary that memgen's allocators and back ends
// share: kinds of memory, buffers, the Allocator and GPU interfaces, and the
// errors they return. It allocates nothing itself.
package device
