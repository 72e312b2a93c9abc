package alloc

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/arena"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/pool"
)

func newArena(t testing.TB) *arena.Arena {
	a, err := arena.New(host.Allocator())
	require.NoError(t, err)
	return a
}

// Target: at least 2.5 times as fast on one thread, and 6 times on two.
func BenchmarkArenaAgainstONNXRuntime(b *testing.B) {
	var traces []trace
	for threads := 1; threads <= 2; threads++ {
		traces = append(traces, newTrace(uint64(threads), liveBlocks, warmupSteps, timedSteps))
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			peer := buildONNXRuntime(b)
			ours, theirs := alternate(b,
				func() result { return replay(b, newArena(b), traces...) },
				func() result { return peer.replay(traces...) })
			b.ReportMetric(ours, "arena-ns/step")
			b.ReportMetric(theirs, "ort-ns/step")
			b.ReportMetric(theirs/ours, "x-faster")
		})
	}
}

// Target: no heap allocation in steady state. The count is a total, not a mean
// rounded down.
func BenchmarkArenaHeapAllocations(b *testing.B) {
	a := newArena(b)
	defer a.Close()
	p := &player{trace: newTrace(1, liveBlocks, timedSteps, timedSteps), allocator: a}
	require.NoError(b, p.warmUp())
	var before, after runtime.MemStats
	for b.Loop() {
		runtime.ReadMemStats(&before)
		err := p.replace(p.steps[p.warmup:])
		runtime.ReadMemStats(&after)
		require.NoError(b, err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(after.Mallocs-before.Mallocs), "allocs/1M-steps")
}

// Target: at most 1.22 times the peak live, as the median of 10 seeds.
func BenchmarkArenaBytesHeld(b *testing.B) {
	peer := buildONNXRuntime(b)
	var ours, theirs []float64
	for b.Loop() {
		for seed := range uint64(10) {
			tr := newTrace(seed, liveBlocks, warmupSteps, timedSteps)
			peak := float64(tr.peakLive())
			ours = append(ours, float64(replay(b, newArena(b), tr).held)/peak)
			theirs = append(theirs, float64(peer.replay(tr).held)/peak)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "arena-held/peak")
	b.ReportMetric(median(theirs), "ort-held/peak")
}

// Target: at most 1.5 times as long with 10 times as many live blocks.
func BenchmarkArenaTenTimesTheBlocks(b *testing.B) {
	few, many := newTrace(1, liveBlocks, warmupSteps, timedSteps), newTrace(1, 10*liveBlocks, warmupSteps, timedSteps)
	fewNs, manyNs := alternate(b,
		func() result { return replay(b, newArena(b), few) },
		func() result { return replay(b, newArena(b), many) })
	b.ReportMetric(fewNs, "1k-ns/step")
	b.ReportMetric(manyNs, "10k-ns/step")
	b.ReportMetric(manyNs/fewNs, "x-as-long")
}

// Target: a pool hit takes at most as long as the arena. The pool has no cap and
// is warmed with the whole trace, so every timed step is a hit.
func BenchmarkPoolHitAgainstArena(b *testing.B) {
	tr := newTrace(1, liveBlocks, warmupSteps, timedSteps)
	warmPool := func() result {
		p, err := pool.New(host.Allocator(), pool.WithMaxCached(math.MaxInt64))
		require.NoError(b, err)
		warmer := &player{trace: trace{tr.steps, tr.live, len(tr.steps)}, allocator: p}
		require.NoError(b, warmer.warmUp())
		for _, block := range warmer.blocks {
			require.NoError(b, p.Free(block))
		}
		misses := p.Stats().Growths
		got := replay(b, p, tr)
		require.Equal(b, misses, p.Stats().Growths, "a timed step missed the cache")
		return got
	}
	poolNs, arenaNs := alternate(b, warmPool, func() result { return replay(b, newArena(b), tr) })
	b.ReportMetric(poolNs, "pool-ns/step")
	b.ReportMetric(arenaNs, "arena-ns/step")
	b.ReportMetric(poolNs/arenaNs, "x-as-long")
}
