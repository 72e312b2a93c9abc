package planimpl_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/host"
)

func TestAllocBindsAndCloseUnbinds(t *testing.T) {
	m := fixed{Name: "kept"}
	require.NoError(t, m.Close(), "Close before Alloc does nothing")
	require.NoError(t, m.Alloc(runtime.OnHost()))
	require.ErrorIs(t, m.Alloc(runtime.OnHost()), runtime.ErrAllocated)

	tensors := maps.Collect(runtime.Tensors(&m))
	assert.ElementsMatch(t, []string{"Weights", "Plain", "Empty", "Staging"}, slices.Collect(maps.Keys(tensors)))
	assert.Equal(t, runtime.Buffer(&m, device.Host).Addr()+uintptr(fixedPlainOffset), tensors["Plain"].Addr())
	assert.Zero(t, tensors["Plain"].Addr()%65536)
	assert.Equal(t, m.Staging.Addr(), runtime.Buffer(&m, device.Pinned).Addr())
	assert.Equal(t, device.Host, m.Staging.Kind())
	assert.True(t, runtime.Buffer(&m, device.Device).IsZero())
	assert.Equal(t, []int64{0, 9}, tensors["Empty"].Shape())
	assert.NotNil(t, m.Empty)
	assert.Equal(t, make([]float32, 7), m.Plain[:cap(m.Plain)])
	assert.Equal(t, runtime.PlanStats{Bytes: fixedBytes, Shards: 1}, runtime.Stats(&m))
	m.Weights.Shape()[0] = 99
	assert.Equal(t, []int64{3, 5}, m.Weights.Shape(), "a shape is a copy")

	kept, whole := m.Weights, runtime.Buffer(&m, device.Host)
	require.NoError(t, m.Close())
	require.NoError(t, m.Close())
	for _, bytes := range []func() ([]byte, error){kept.Bytes, whole.Bytes, m.Weights.Bytes, tensors["Plain"].Bytes} {
		_, err := bytes()
		assert.ErrorIs(t, err, runtime.ErrClosed)
	}
	assert.Nil(t, m.Plain)
	assert.Equal(t, "kept", m.Name)
	assert.Empty(t, maps.Collect(runtime.Tensors(&m)))
	for _, unallocated := range []runtime.Planned{&m, (*fixed)(nil), nil} {
		assert.Zero(t, runtime.Stats(unallocated))
	}

	require.NoError(t, m.Alloc(runtime.OnHost(), runtime.Prefault(), nil))
	_, err := kept.Bytes()
	assert.ErrorIs(t, err, runtime.ErrClosed, "an old handle does not come back to life")
	require.NoError(t, m.Close())
}

func TestMemoryFromAnAllocatorIsAlignedAndZeroed(t *testing.T) {
	from := newCounting(t, t.Cleanup)
	var m fixed
	require.NoError(t, m.Alloc(runtime.OnHost(), runtime.WithAllocator(device.Host, from)))
	assert.Equal(t, 2, from.calls, "one allocation for each kind")
	assert.Zero(t, runtime.Buffer(&m, device.Host).Addr()%65536)
	assert.Zero(t, m.Staging.Addr()%4096)
	assert.Equal(t, make([]float32, 7), m.Plain)
	require.NoError(t, m.Close())

	require.NoError(t, m.Alloc(runtime.OnHost(), runtime.WithAllocator(device.Host, from), runtime.SkipZeroing(), runtime.Prefault()))
	assert.Equal(t, uint32(0xABABABAB), math.Float32bits(m.Plain[6]))
	require.NoError(t, m.Close())
}

func TestAFailedAllocHoldsNothing(t *testing.T) {
	over := small
	over.Batch, over.Context = 9, 20
	for failAt := 1; ; failAt++ {
		from := newCounting(t, t.Cleanup)
		from.failAt = failAt
		var f fixed
		var s server
		err := f.Alloc(runtime.OnHost(), runtime.WithAllocator(device.Host, from))
		if err == nil {
			err = s.Alloc(over, runtime.WithAllocator(device.Host, from), runtime.WithFallback(device.Host, from))
			if from.failAt = 0; err == nil {
				assert.Greater(t, failAt, 5)
				assert.Equal(t, make([]uint32, 900), s.Logits, "a spill reads as zero too")
				require.NoError(t, s.Close())
			}
			require.NoError(t, f.Close())
		}
		assert.Zero(t, s.buffers)
		assert.Nil(t, f.Plain)
		assert.Empty(t, from.live)
		if err == nil {
			return
		}
		require.ErrorIs(t, err, errRefused)
	}
}

func TestCloseTriesARefusedFreeAgain(t *testing.T) {
	from := newCounting(t, t.Cleanup)
	var m fixed
	require.NoError(t, m.Alloc(runtime.OnHost(), runtime.WithAllocator(device.Host, from)))
	from.failAt = from.calls + 1
	require.ErrorIs(t, m.Close(), errRefused)
	assert.Nil(t, m.Plain)
	assert.Len(t, from.live, 1)
	from.failAt = from.calls + 1
	require.ErrorIs(t, m.Alloc(runtime.OnHost()), errRefused, "a new Alloc does not forget the block")
	require.NoError(t, m.Close())
}

func TestBadOptionsAreErrors(t *testing.T) {
	for want, option := range map[string]runtime.Option{
		"add runtime.WithGPU":                    runtime.WithKind(device.Managed),
		"WithKind was given Kind(9)":             runtime.WithKind(9),
		"WithGPU was given nil":                  runtime.WithGPU(nil),
		"is nil":                                 runtime.WithAllocator(device.Host, nil),
		"pinned memory, which the plan does not": runtime.WithFallback(device.Pinned, new(counting)),
		"rank 1 is not among":                    runtime.WithRank(1),
		"Plain is a plain slice":                 runtime.WithAllocator(device.Host, onDevice{newCounting(t, t.Cleanup)}),
	} {
		var m hostOnly
		assert.ErrorContains(t, m.Alloc(option), want)
		assert.Nil(t, m.Plain)
	}
	for _, from := range []device.Allocator{host.Allocator(), newCounting(t, t.Cleanup)} {
		assert.ErrorContains(t, new(fixed).Alloc(runtime.WithAllocator(device.Pinned, from)), "the allocator for pinned memory gave host memory")
	}
}

// onDevice passes its memory off as a GPU's.
type onDevice struct{ *counting }

func (d onDevice) Alloc(size int64) (device.Buffer, error) {
	buffer, err := d.counting.Alloc(size)
	buffer.Kind = device.Device
	return buffer, err
}

func TestRankComesFromTheOptionOrTheLauncher(t *testing.T) {
	var m sharded
	rank := func(opts ...runtime.Option) int {
		require.NoError(t, m.Alloc(opts...))
		defer m.Close()
		assert.Equal(t, [][]int64{{2, 6}, {6, 2}, {6}}, [][]int64{m.Rows.Shape(), m.Columns.Shape(), m.Whole.Shape()})
		assert.Equal(t, 4, runtime.Stats(&m).Shards)
		return runtime.Stats(&m).Rank
	}
	assert.Equal(t, 0, rank())
	assert.Equal(t, 3, rank(runtime.WithRank(3)))
	assert.ErrorContains(t, m.Alloc(runtime.WithRank(-1)), "give WithRank 0 to 3")

	t.Setenv("RANK", "2")
	t.Setenv("LOCAL_RANK", "0")
	t.Setenv("WORLD_SIZE", "4")
	assert.Equal(t, 2, rank())
	t.Setenv("WORLD_SIZE", "8")
	assert.ErrorContains(t, m.Alloc(), "torchrun started 8 ranks, but the plan has shards=4")
	assert.Equal(t, 1, rank(runtime.WithRank(1)))
	var whole hostOnly
	require.NoError(t, whole.Alloc(), "a plan that is not sharded suits any launcher")
	require.NoError(t, whole.Close())
}

func TestPoisonSpoilsWhatIsNotAlive(t *testing.T) {
	var m steps
	require.ErrorIs(t, runtime.Poison(&m, 0), runtime.ErrClosed)
	require.NoError(t, m.Alloc())
	defer m.Close()
	require.Equal(t, stepsAOffset, stepsCOffset, "they are never alive together")
	spoiled := func(values []float32) (n int) {
		for _, value := range values {
			if value != value {
				n++
			}
		}
		return n
	}
	for step, want := range [][]int{{0, 0, 128}, {0, 0, 0}, {0, 0, 0}, {0, 0, 128}, {0, 64, 128}} {
		clear(m.A)
		clear(m.B)
		require.NoError(t, runtime.Poison(&m, int64(step)))
		assert.Equal(t, want, []int{spoiled(m.Weights), spoiled(m.A), spoiled(m.B)}, "step %d", step)
	}

	var s server
	over := small
	over.Batch = 9
	require.NoError(t, s.Alloc(over))
	defer s.Close()
	require.NoError(t, runtime.Poison(&s, 1))
	assert.Equal(t, []uint32{math.MaxUint32, 0}, []uint32{s.Early[9*64-1], s.Late[0]}, "in the fallback too")
}
