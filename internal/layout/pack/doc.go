// Package pack gives offsets to buffers with lifetimes, so that buffers alive
// together never overlap and the top is low. Greedy is one fixed pass, Solve
// searches, and Validate checks an answer from anywhere.
//
// Inside, time is cut into sections, one for each largest set of buffers that
// are alive together. A buffer is an item made of pieces, which are rectangles
// of sections and bytes; without gaps it has one. Solve runs these strategies:
//
//   - quick.go: a first answer in O(n log n), whatever the input.
//   - orders.go: first fit (occupancy.go) in several orders.
//   - search.go: an exact search of plain rectangles for one capacity. It builds
//     a skyline (skyline.go) upwards, choosing what lies on the floor of a valley
//     (valley.go), prunes (basin.go, memo.go), and restarts with other
//     preferences (restart.go).
//   - peak.go: that search on the items that matter most around the peak, and
//     first fit for the rest.
//   - separate.go: a slower exact search that also understands gaps.
//
// The skyline search grows out of "MiniMalloc: A Lightweight Memory Allocator
// for Hardware-Accelerated Machine Learning" (Moffitt, ASPLOS 2023).
package pack
