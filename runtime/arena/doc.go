// Package arena has allocators that cut blocks out of larger ones.
//
//   - [Arena] serves any sizes in any order, and grows as needed.
//   - [Slab] does the same within one fixed allocation.
//   - [Stack] serves blocks that are freed in reverse order.
//   - [Direct] cuts nothing: it passes each request on, and keeps count.
//
// Each takes its memory from a [device.Allocator] and is one itself, so any can
// sit on another, back a plan or be a plan's fallback. All are safe for
// concurrent use. A double free or a foreign block is [device.ErrInvalidFree]
// and changes nothing; use after Close is [device.ErrClosed].
package arena
