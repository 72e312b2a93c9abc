package cuda_test

// The suite holds for any correct driver: it runs on the test driver, and with
// the gpu tag on hardware. It asks for little managed memory, as too much of
// that can hang a card.

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/memgen-go/memgen/runtime/cuda"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/host"
)

var cudaKinds = []device.Kind{device.Device, device.Managed, device.Pinned, device.WriteCombined}

func allocatorOf(t testing.TB, gpu *cuda.GPU, kind device.Kind) device.Allocator {
	if kind == device.Host {
		return host.Allocator()
	}
	allocator, err := gpu.Allocator(kind)
	require.NoError(t, err)
	return allocator
}

// alloc returns a buffer that is freed when the test ends.
func alloc(t testing.TB, gpu *cuda.GPU, kind device.Kind, size int64) device.Buffer {
	allocator := allocatorOf(t, gpu, kind)
	buffer, err := allocator.Alloc(size)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, allocator.Free(buffer)) })
	return buffer
}

func download(t require.TestingT, gpu device.GPU, buffer device.Buffer) []byte {
	data := make([]byte, buffer.Size)
	require.NoError(t, gpu.Download(data, buffer))
	return data
}

func noise(seed byte, size int64) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // never fails
	return data
}

func TestCardsAreDescribed(t *testing.T) {
	gpus := openGPUs(t)
	cards, err := cuda.List()
	require.NoError(t, err)
	for ordinal, gpu := range gpus {
		again, err := cuda.Open(ordinal)
		require.NoError(t, err)
		assert.Same(t, gpu, again)
		assert.Equal(t, cards[ordinal], gpu.Info())
		assert.Equal(t, ordinal, gpu.Ordinal())
		assert.Regexp(t, `^[[:print:]]+$`, gpu.Info().Name)
		assert.Regexp(t, `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, gpu.Info().UUID)

		usage, err := gpu.Usage()
		require.NoError(t, err)
		assert.Equal(t, gpu.Info().Total, usage.Total)
		assert.Equal(t, usage.Total, usage.Free+usage.Used)
		hasContext, err := gpu.HasContext()
		require.NoError(t, err)
		assert.True(t, hasContext)
	}
	for _, ordinal := range []int{-1, len(cards)} {
		_, err := cuda.Open(ordinal)
		assert.ErrorIs(t, err, cuda.ErrNoDevice)
	}
}

func TestVersionIsPlausible(t *testing.T) {
	openGPUs(t)
	major, minor, err := cuda.Version()
	require.NoError(t, err)
	assert.GreaterOrEqual(t, major, 11)
	assert.Less(t, major, 100)
	assert.Less(t, minor, 20)
}

func TestEveryKindHoldsWhatIsWritten(t *testing.T) {
	for _, gpu := range openGPUs(t) {
		for _, kind := range cudaKinds {
			for _, size := range []int64{0, 1, 4097, 2<<20 + 1} {
				buffer := alloc(t, gpu, kind, size)
				assert.Equal(t, device.Buffer{Addr: buffer.Addr, Size: size, GPU: gpu, Token: buffer.Token, Kind: kind}, buffer)
				assert.Zero(t, buffer.Addr%device.Alignment)

				// Each call has finished when it returns, so the CPU sees its effect.
				expect := func(want []byte) {
					if kind.HostAccessible() {
						data, err := buffer.Bytes()
						require.NoError(t, err)
						require.True(t, bytes.Equal(want, data), "%s, %d bytes", kind, size)
					}
					require.True(t, bytes.Equal(want, download(t, gpu, buffer)), "%s, %d bytes", kind, size)
				}
				require.NoError(t, gpu.Fill(buffer, 0xFF))
				expect(bytes.Repeat([]byte{0xFF}, int(size)))
				require.NoError(t, gpu.Upload(buffer, noise(1, size)))
				expect(noise(1, size))
			}
		}
	}
}

func TestCopiesAndFillsMatchAModel(t *testing.T) {
	const size = 1<<20 + 5000
	gpus := openGPUs(t)
	buffers := []device.Buffer{alloc(t, nil, device.Host, size)}
	for _, gpu := range gpus {
		for _, kind := range cudaKinds {
			buffers = append(buffers, alloc(t, gpu, kind, size))
		}
	}
	models := make([][]byte, len(buffers))
	for i, buffer := range buffers {
		models[i] = noise(byte(i), size)
		require.NoError(t, gpus[0].Upload(buffer, models[i]))
	}
	step := func(t require.TestingT, gpu *cuda.GPU, to, from int, toOffset, fromOffset, length int64) {
		dst, err := buffers[to].Slice(toOffset, length)
		require.NoError(t, err)
		model := models[to][toOffset:][:length]
		if to == from {
			require.NoError(t, gpu.Fill(dst, byte(fromOffset)))
			copy(model, bytes.Repeat([]byte{byte(fromOffset)}, len(model)))
		} else {
			src, err := buffers[from].Slice(fromOffset, length)
			require.NoError(t, err)
			require.NoError(t, gpu.Copy(dst, src))
			copy(model, models[from][fromOffset:])
		}
		require.True(t, bytes.Equal(models[to], download(t, gpus[0], buffers[to])), "%s to %s", buffers[from].Kind, dst.Kind)
	}
	for to := range buffers {
		for from := range buffers {
			step(t, gpus[len(gpus)-1], to, from, int64(to), int64(from), 1000)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		length := size - rapid.Int64Range(0, size).Draw(t, "rest")
		which, offset := rapid.IntRange(0, len(buffers)-1), rapid.Int64Range(0, size-length)
		step(t, rapid.SampledFrom(gpus).Draw(t, "gpu"), which.Draw(t, "to"), which.Draw(t, "from"),
			offset.Draw(t, "toOffset"), offset.Draw(t, "fromOffset"), length)
	})
}

func TestBadCopiesAreRefused(t *testing.T) {
	gpu := openGPUs(t)[0]
	buffer := alloc(t, gpu, device.Device, 100)
	require.NoError(t, gpu.Upload(buffer, noise(1, 100)))
	front, _ := buffer.Slice(0, 60)
	back, _ := buffer.Slice(40, 60)

	assert.ErrorIs(t, gpu.Copy(buffer, front), device.ErrInvalidSize)
	assert.ErrorIs(t, gpu.Upload(buffer, nil), device.ErrInvalidSize)
	assert.ErrorIs(t, gpu.Download(make([]byte, 101), buffer), device.ErrInvalidSize)
	assert.ErrorIs(t, gpu.Copy(buffer, device.Buffer{Size: 100}), device.ErrInvalidSize)
	assert.ErrorIs(t, gpu.Fill(device.Buffer{Addr: buffer.Addr, Size: -1, Kind: device.Device}, 0), device.ErrInvalidSize)
	assert.ErrorContains(t, gpu.Copy(front, back), "overlap")
	assert.ErrorContains(t, gpu.Copy(back, front), "overlap")
	assert.NoError(t, gpu.Copy(buffer, buffer))
	assert.Equal(t, noise(1, 100), download(t, gpu, buffer))
}

func TestBadAllocationsAndFreesAreRefused(t *testing.T) {
	gpus := openGPUs(t)
	for _, kind := range []device.Kind{device.Host, 200} {
		_, err := gpus[0].Allocator(kind)
		assert.ErrorContains(t, err, "does not allocate")
	}
	for i, kind := range cudaKinds {
		allocator := allocatorOf(t, gpus[0], kind)
		_, err := allocator.Alloc(-1)
		assert.ErrorIs(t, err, device.ErrInvalidSize)
		for _, size := range []int64{0, 512} {
			freed, err := allocator.Alloc(size)
			require.NoError(t, err)
			require.NoError(t, allocator.Free(freed))
			live := alloc(t, gpus[0], kind, size) // likely at the same address
			slice, _ := live.Slice(0, size)
			wrong := []device.Buffer{freed, slice, {}, alloc(t, gpus[0], cudaKinds[(i+1)%4], size)}
			if len(gpus) > 1 {
				wrong = append(wrong, alloc(t, gpus[1], kind, size))
			}
			for _, buffer := range wrong {
				assert.ErrorIs(t, allocator.Free(buffer), device.ErrInvalidFree)
			}
			assert.NoError(t, live.Fill(1))
		}
	}
}

func TestOutOfMemoryIsNotFatal(t *testing.T) {
	gpu := openGPUs(t)[0]
	size := 4 * gpu.Info().Total // Windows lends a card some host memory
	_, err := allocatorOf(t, gpu, device.Device).Alloc(size)
	var refusal *device.OutOfMemoryError
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, size, refusal.Requested)
	assert.Positive(t, refusal.Free)
	assert.ErrorContains(t, err, gpu.Info().Name)

	_, err = allocatorOf(t, gpu, device.Device).Alloc(math.MaxInt64)
	assert.Error(t, err)
	assert.NoError(t, alloc(t, gpu, device.Device, 1).Fill(0))
}

func TestDevicePointer(t *testing.T) {
	gpu := openGPUs(t)[0]
	for _, kind := range cudaKinds {
		buffer := alloc(t, gpu, kind, 1024)
		base, err := gpu.DevicePointer(buffer)
		require.NoError(t, err)
		assert.True(t, base == buffer.Addr || (kind == device.WriteCombined && base != 0))
		half, _ := buffer.Slice(512, 512)
		middle, err := gpu.DevicePointer(half)
		require.NoError(t, err)
		assert.Equal(t, base+512, middle)
	}
	_, err := gpu.DevicePointer(alloc(t, nil, device.Host, 1))
	assert.ErrorContains(t, err, "cannot reach host memory")
}

// A context belongs to a thread, and a goroutine that sleeps wakes on any.
func TestGoroutinesThatSleepBetweenCalls(t *testing.T) {
	gpus := openGPUs(t)
	var group errgroup.Group
	for worker := range 64 {
		gpu := gpus[worker%len(gpus)]
		allocator := allocatorOf(t, gpu, []device.Kind{device.Device, device.Pinned}[worker/2%2])
		group.Go(func() error {
			for round := range 10 {
				want, got := noise(byte(worker+round), 64), make([]byte, 64)
				var buffer device.Buffer
				for _, call := range []func() error{
					func() (err error) { buffer, err = allocator.Alloc(64); return err },
					func() error { return gpu.Upload(buffer, want) },
					func() error { return gpu.Download(got, buffer) },
					func() error { return allocator.Free(buffer) },
				} {
					time.Sleep(50 * time.Microsecond)
					if err := call(); err != nil {
						return err
					}
				}
				assert.Equal(t, want, got)
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}

// A new goroutine's stack moves as it grows, and must not take a result with it.
func TestResultsSurviveStackGrowth(t *testing.T) {
	gpu := openGPUs(t)[0]
	var descend func(depth int) (device.Usage, error)
	descend = func(depth int) (device.Usage, error) {
		if depth > 0 {
			return descend(depth - 1)
		}
		return gpu.Usage()
	}
	for depth := range 400 {
		var group errgroup.Group
		group.Go(func() error {
			usage, err := descend(depth)
			assert.Equal(t, gpu.Info().Total, usage.Total)
			return err
		})
		require.NoError(t, group.Wait())
	}
}
