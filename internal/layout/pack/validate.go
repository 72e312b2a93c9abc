package pack

import (
	"cmp"
	"fmt"
	"slices"
)

// Validate checks that the offsets are aligned, respect pins, and give no byte
// to two buffers at once. It takes O(n log n) time, and shares no logic with
// the code that finds offsets.
func Validate(buffers []Buffer, offsets []int64) error {
	if len(offsets) != len(buffers) {
		return fmt.Errorf("there are %d offsets for %d buffers", len(offsets), len(buffers))
	}
	if err := checkBuffers(buffers); err != nil {
		return err
	}
	for i, offset := range offsets {
		switch b := &buffers[i]; {
		case offset < 0 || offset > 2*MaxBytes:
			return &BufferError{i, fmt.Sprintf("offset %d is out of range", offset)}
		case offset%b.alignment() != 0:
			return &BufferError{i, fmt.Sprintf("offset %d is not a multiple of alignment %d", offset, b.Align)}
		case b.Pin != nil && offset != *b.Pin:
			return &BufferError{i, fmt.Sprintf("offset %d is not its pinned offset %d", offset, *b.Pin)}
		}
	}
	placed := uses(buffers)
	for i := range placed {
		u := &placed[i]
		u.from, u.to = u.from+offsets[u.owner], u.to+offsets[u.owner]
	}
	return findOverlap(placed)
}

// findOverlap sweeps through time. The live rectangles that share bytes with a
// new one are those that begin below its end, less those that end at or below
// its beginning.
func findOverlap(placed []use) error {
	starts := sortedBy(placed, func(u *use) int64 { return u.lower })
	ends := sortedBy(placed, func(u *use) int64 { return u.upper })
	bottoms := newTally(placed, func(u *use) int64 { return u.from })
	tops := newTally(placed, func(u *use) int64 { return u.to })
	for _, start := range starts {
		for ; ends[0].key <= start.key; ends = ends[1:] {
			bottoms.add(placed[ends[0].index].from, -1)
			tops.add(placed[ends[0].index].to, -1)
		}
		u := placed[start.index]
		if bottoms.below(u.to) > tops.below(u.from+1) {
			v := placed[slices.IndexFunc(placed, func(v use) bool {
				return v.owner != u.owner && v.lower <= u.lower && u.lower < v.upper && v.from < u.to && u.from < v.to
			})]
			return &OverlapError{min(u.owner, v.owner), max(u.owner, v.owner), u.lower}
		}
		bottoms.add(u.from, 1)
		tops.add(u.to, 1)
	}
	return nil
}

type keyed struct {
	key   int64
	index int
}

// sortedBy returns the indexes of the values by rising key, ties by index.
func sortedBy[T any](values []T, key func(*T) int64) []keyed {
	order := make([]keyed, len(values))
	for i := range values {
		order[i] = keyed{key(&values[i]), i}
	}
	slices.SortFunc(order, func(a, b keyed) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.index - b.index
	})
	return order
}

// tally is a Fenwick tree that counts occurrences of known values.
type tally struct {
	values []int64
	counts []int32
}

func newTally(placed []use, value func(*use) int64) tally {
	values := make([]int64, len(placed))
	for i := range placed {
		values[i] = value(&placed[i])
	}
	slices.Sort(values)
	values = slices.Compact(values)
	return tally{values, make([]int32, len(values))}
}

func (t tally) add(value int64, count int32) {
	for i, _ := slices.BinarySearch(t.values, value); i < len(t.counts); i |= i + 1 {
		t.counts[i] += count
	}
}

func (t tally) below(value int64) (count int32) {
	for i, _ := slices.BinarySearch(t.values, value); i > 0; i &= i - 1 {
		count += t.counts[i-1]
	}
	return count
}
