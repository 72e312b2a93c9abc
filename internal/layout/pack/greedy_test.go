package pack

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Users store data laid out by Greedy: these offsets must never change.
func TestGreedyGolden(t *testing.T) {
	result, err := Greedy([]Buffer{
		{Lower: 0, Upper: 2, Size: 1000, Align: 256},
		{Lower: 1, Upper: 3, Size: 1000, Align: 256},
		{Lower: 2, Upper: 5, Size: 3000, Align: 256},
		{Lower: 0, Upper: 6, Size: 10, Align: 4},
		{Lower: 4, Upper: 6, Size: 500, Align: 4096},
		{Lower: 5, Upper: 6, Size: 1000, Align: 256},
		{Lower: 0, Upper: 6, Size: 0, Align: 256},
		{Lower: 7, Upper: 8, Size: 5 << 30, Align: 256},
	})
	require.NoError(t, err)
	require.Equal(t, Result{
		Offsets: []int64{0, 3072, 0, 3000, 4096, 0, 0, 0},
		Top:     5 << 30, LowerBound: 5 << 30, Optimal: true,
	}, result)
}

func TestGreedyFollowsItsRule(t *testing.T) {
	for name, f := range featureSets {
		r := rand.New(rand.NewPCG(1, 2))
		for range 200 {
			buffers := randomBuffers(r, r.IntN(30), 1+r.Int64N(40), 9, f)
			result, err := Greedy(buffers)
			require.NoError(t, err)
			require.Equal(t, greedyByDefinition(buffers), result.Offsets, name)
			require.NoError(t, Validate(buffers, result.Offsets))
			require.LessOrEqual(t, result.LowerBound, result.Top)
		}
	}
}

func greedyByDefinition(buffers []Buffer) []int64 {
	offsets := make([]int64, len(buffers))
	var placed, free []int
	for i, b := range buffers {
		if b.Pin != nil {
			offsets[i], placed = *b.Pin, append(placed, i)
		} else {
			free = append(free, i)
		}
	}
	slices.SortStableFunc(free, func(i, j int) int { return cmp.Compare(buffers[j].Size, buffers[i].Size) })
	for _, i := range free {
		for slices.ContainsFunc(placed, func(j int) bool { return collide(buffers[i], offsets[i], buffers[j], offsets[j]) }) {
			offsets[i] += buffers[i].Align
		}
		placed = append(placed, i)
	}
	return offsets
}
