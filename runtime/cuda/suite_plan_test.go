package cuda_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/tensor"
)

func contents(t testing.TB, of tensor.Of[byte]) []byte {
	data := make([]byte, of.NumBytes())
	require.NoError(t, tensor.CopyToBytes(data, of))
	return data
}

func bufferOf(gpu device.GPU, of tensor.Of[byte]) device.Buffer {
	return device.Buffer{Addr: of.Addr(), Size: of.NumBytes(), GPU: gpu, Kind: of.Kind()}
}

func TestPlanOfEveryKindIsAlignedZeroedAndWhole(t *testing.T) {
	for _, gpu := range openGPUs(t) {
		for range 2 { // the second is likely to get the first one's memory
			var m EveryKind
			require.NoError(t, m.Alloc(runtime.WithGPU(gpu)))
			assert.Zero(t, m.Wide.Addr()%65536)
			for _, kind := range cudaKinds {
				whole := runtime.Buffer(&m, kind)
				require.Equal(t, kind, whole.Kind())
				assert.Zero(t, whole.Addr()%4096)
				assert.True(t, bytes.Equal(make([]byte, whole.NumBytes()), contents(t, whole)), "%s is not zeroed", kind)
				require.NoError(t, tensor.CopyFromBytes(whole, noise(1, whole.NumBytes())))
				assert.True(t, bytes.Equal(noise(1, whole.NumBytes()), contents(t, whole)), kind)
			}
			assert.Equal(t, noise(1, 4096), m.Staging)
			m.Staging[len(m.Staging)-1]++
			_, err := m.Weights[0].Slice()
			assert.ErrorIs(t, err, device.ErrNotHostAccessible)
			require.NoError(t, m.Close())
		}
	}
}

func TestCloseWaitsForTheGPU(t *testing.T) {
	gpu := openGPUs(t)[0]
	var m Growing
	require.NoError(t, m.Alloc(Rows{Count: 4, Width: 1 << 20}, runtime.WithGPU(gpu)))
	want, out := noise(2, 4<<20), alloc(t, gpu, device.Pinned, 4<<20)
	require.NoError(t, tensor.CopyFromBytes(m.Cache, want))
	require.NoError(t, newStream(t, gpu).Copy(out, bufferOf(gpu, m.Cache)))
	require.NoError(t, m.Close())
	requireHolds(t, want, out)
}

func TestMovingReshapeWaitsForTheGPU(t *testing.T) {
	const width = 1 << 18
	gpu := openGPUs(t)[0]
	var m Growing
	require.NoError(t, m.Alloc(Rows{Count: 4, Width: width}, runtime.WithGPU(gpu)))
	stream, in := newStream(t, gpu), alloc(t, gpu, device.Pinned, 4*width)
	for _, count := range []int{8, 32, 4} { // out of its slot, further, and back
		want, before := noise(byte(count), in.Size), m.Cache.Addr()
		require.NoError(t, gpu.Upload(in, want))
		rows, err := bufferOf(gpu, m.Cache).Slice(0, in.Size)
		require.NoError(t, err)
		require.NoError(t, stream.Copy(rows, in))

		require.NoError(t, m.Reshape(Rows{Count: count, Width: width}))
		assert.NotEqual(t, before, m.Cache.Addr())
		assert.True(t, bytes.Equal(want, contents(t, m.Cache)[:in.Size]), "at %d rows", count)
	}
	require.NoError(t, m.Close())
}
