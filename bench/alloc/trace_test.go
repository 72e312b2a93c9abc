package alloc

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/memgen-go/memgen/runtime/device"
)

const (
	liveBlocks  = 1000
	warmupSteps = 200_000
	timedSteps  = 1_000_000
	rounds      = 9
)

type step struct{ Slot, Bytes uint32 }

// trace fills its slots in the first live steps, and is timed from warmup on.
type trace struct {
	steps        []step
	live, warmup int
}

func newTrace(seed uint64, live, warmup, timed int) trace {
	const page, mostPages = 4096, 64 << 20 / 4096
	random := rand.New(rand.NewPCG(seed, 0))
	steps := make([]step, warmup+timed)
	for i := range steps {
		slot := i
		if i >= live {
			slot = random.IntN(live)
		}
		steps[i] = step{uint32(slot), page * uint32(math.Round(math.Pow(mostPages, random.Float64())))}
	}
	return trace{steps, live, warmup}
}

func (t trace) peakLive() int64 {
	sizes := make([]int64, t.live)
	var now, peak int64
	for _, s := range t.steps {
		now += int64(s.Bytes) - sizes[s.Slot]
		sizes[s.Slot], peak = int64(s.Bytes), max(peak, now)
	}
	return peak
}

// player replays a trace through the interface, as a plan or a tensor would.
type player struct {
	trace
	allocator device.Allocator
	blocks    []device.Buffer
}

func (p *player) warmUp() (err error) {
	p.blocks = make([]device.Buffer, p.live)
	for _, s := range p.steps[:p.live] {
		if p.blocks[s.Slot], err = p.allocator.Alloc(int64(s.Bytes)); err != nil {
			return err
		}
	}
	return p.replace(p.steps[p.live:p.warmup])
}

func (p *player) replace(steps []step) (err error) {
	allocator, blocks := p.allocator, p.blocks
	for _, s := range steps {
		if err = allocator.Free(blocks[s.Slot]); err != nil {
			return err
		}
		if blocks[s.Slot], err = allocator.Alloc(int64(s.Bytes)); err != nil {
			return err
		}
	}
	return nil
}

// result is one replay.
type result struct {
	nsPerStep float64
	held      int64
}

type subject interface {
	device.Allocator
	Stats() device.Stats
	Close() error
}

// replay runs each trace on a goroutine of its own, and closes the allocator.
func replay(t testing.TB, allocator subject, traces ...trace) result {
	var (
		group errgroup.Group
		warm  sync.WaitGroup
		begin = make(chan struct{})
	)
	warm.Add(len(traces))
	for _, tr := range traces {
		group.Go(func() error {
			p := &player{trace: tr, allocator: allocator}
			err := p.warmUp()
			warm.Done()
			if <-begin; err != nil {
				return err
			}
			return p.replace(p.steps[p.warmup:])
		})
	}
	warm.Wait()
	runtime.GC() // of the harness's own garbage; the allocators make none
	start := time.Now()
	close(begin)
	err := group.Wait()
	elapsed, held := time.Since(start), allocator.Stats().Held
	require.NoError(t, err)
	require.NoError(t, allocator.Close())
	return result{float64(elapsed.Nanoseconds()) / timedStepsOf(traces), held}
}

func timedStepsOf(traces []trace) (steps float64) {
	for _, t := range traces {
		steps += float64(len(t.steps) - t.warmup)
	}
	return steps
}

// alternate returns the median times of two contenders that take turns.
func alternate(b *testing.B, first, second func() result) (firstNs, secondNs float64) {
	var firsts, seconds []float64
	for b.Loop() {
		for range rounds {
			firsts, seconds = append(firsts, first().nsPerStep), append(seconds, second().nsPerStep)
		}
	}
	b.ReportMetric(0, "ns/op")
	return median(firsts), median(seconds)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
