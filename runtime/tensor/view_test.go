package tensor_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/tensor"
)

func TestWrapSharesTheSlice(t *testing.T) {
	data := make([]int16, 6, 10)
	got := must(must(tensor.Wrap(data, 2, 3)).Slice())
	assert.Same(t, &data[0], &got[0])
	assert.Equal(t, 6, cap(got))
	assert.Equal(t, []int64{64}, must(tensor.Wrap(make([]dtype.Q4_0, 2))).Shape())
	assert.ErrorContains(t, errorOf(tensor.Wrap(data, 2, 2)), "needs a slice of length 4, not 6")
	assert.ErrorIs(t, errorOf(tensor.Wrap(data, -2, -3)), device.ErrInvalidSize)
}

func growStack(depth int) byte {
	var frame [1024]byte
	if depth > 0 {
		frame[depth] = growStack(depth - 1)
	}
	return frame[depth]
}

func TestViewKeepsAWrappedArrayAliveAndInPlace(t *testing.T) {
	view := func() tensor.Of[int32] {
		local := [4]int32{1, 2, 3, 4}
		return must(tensor.View[int32](must(tensor.Wrap(local[:])), 8, 2))
	}()
	addr := view.Addr()
	growStack(500)
	var others [][]int32
	for range 3 {
		runtime.GC()
		for range 5000 {
			others = append(others, slices.Repeat([]int32{9}, 4))
		}
	}
	assert.Equal(t, []int32{3, 4}, must(view.Slice()))
	assert.Equal(t, addr, view.Addr())
	runtime.KeepAlive(others)
}

func TestViewsOfViewsAreCheckedAgainstTheirSource(t *testing.T) {
	whole := empty[byte](t, host.Allocator(), 2000)
	rapid.Check(t, func(t *rapid.T) {
		source := whole.Any()
		for range 6 {
			element := rapid.SampledFrom(dtype.All()).Draw(t, "type")
			blocks := rapid.Int64Range(0, 40).Draw(t, "blocks")
			size := blocks * element.BlockBytes()
			last := source.NumBytes() - size
			offset := rapid.OneOf(rapid.Int64Range(-1, 16), rapid.Int64Range(last-1, last+1),
				rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64})).Draw(t, "offset")
			view, err := tensor.ViewAny(source, element, offset, blocks, element.BlockLen())
			addr := source.Addr() + uintptr(offset)
			if offset < 0 || offset > last || size > 0 && addr%uintptr(element.Align()) != 0 {
				require.ErrorIs(t, err, device.ErrInvalidSize)
				continue
			}
			require.NoError(t, err)
			require.Equal(t, device.Buffer{Addr: addr, Size: size}, must(view.Buffer()))
			require.Equal(t, element, view.DType())
			source = view
		}
	})
}

func TestViewMessages(t *testing.T) {
	x := empty[float32](t, host.Allocator(), 4)
	assert.ErrorContains(t, errorOf(tensor.View[float32](x, 4, 4)), "takes 16 bytes from offset 4, and tensor f32[4] host has 16")
	assert.ErrorContains(t, errorOf(tensor.View[float64](x, 4, 1)), "multiple of 8")
	assert.ErrorContains(t, errorOf(tensor.View[float32](x, 0, -1)), "negative")
}
