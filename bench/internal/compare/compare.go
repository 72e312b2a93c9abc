// Package compare times contenders side by side, so that whatever else the
// machine does slows them all alike.
package compare

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Medians takes a sample of each contender in every round, in a shuffled order
// and after one round that is not counted, and returns each one's median.
func Medians(rounds int, contenders ...func() time.Duration) []float64 {
	random := rand.New(rand.NewPCG(1, 2))
	samples := make([][]time.Duration, len(contenders))
	for range rounds + 1 {
		for _, i := range random.Perm(len(contenders)) {
			samples[i] = append(samples[i], contenders[i]())
		}
	}
	medians := make([]float64, len(contenders))
	for i, all := range samples {
		medians[i] = float64(slices.Sorted(slices.Values(all[1:]))[rounds/2])
	}
	return medians
}

// Batch returns a contender that times n calls of work, and gives the time of one.
func Batch(n int, work func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		for range n {
			work()
		}
		return time.Since(start) / time.Duration(n)
	}
}
