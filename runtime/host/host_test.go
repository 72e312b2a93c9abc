package host_test

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/host"
)

func ExampleAllocator() {
	buffer, err := host.Allocator().Alloc(1000)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(buffer.Kind, buffer.Size, buffer.Addr%4096)
	fmt.Println(host.Allocator().Free(buffer))
	// Output:
	// host 1000 0
	// <nil>
}

func TestAllocatorIsOneComparableValue(t *testing.T) {
	seen := map[device.Allocator]bool{host.Allocator(): true}
	assert.True(t, seen[host.Allocator()])
}

func TestBadSizes(t *testing.T) {
	_, err := host.Allocator().Alloc(-1)
	assert.ErrorIs(t, err, device.ErrInvalidSize)
	_, err = host.Allocator().Alloc(math.MaxInt64)
	assert.ErrorIs(t, err, device.ErrOutOfMemory)
}

func TestBadFreesHarmNothing(t *testing.T) {
	allocator := host.Allocator()
	for _, size := range []int64{0, 1, 4 << 20} {
		stale, err := allocator.Alloc(size)
		require.NoError(t, err)
		require.NoError(t, allocator.Free(stale))
		live, err := allocator.Alloc(size)
		require.NoError(t, err)
		stale.Addr = live.Addr // as when the system reuses the address
		borrowed, err := live.Slice(0, size)
		require.NoError(t, err)
		for _, bad := range []device.Buffer{stale, borrowed, {}} {
			assert.ErrorIs(t, allocator.Free(bad), device.ErrInvalidFree)
		}
		require.NoError(t, live.Fill(1))
		require.NoError(t, allocator.Free(live))
	}
}

func TestConcurrentBlocksAreDistinct(t *testing.T) {
	var group sync.WaitGroup
	for worker := range byte(8) {
		group.Go(func() {
			for size := 1; size < 20000; size += 331 {
				buffer, err := host.Allocator().Alloc(int64(size))
				assert.NoError(t, err)
				assert.NoError(t, buffer.Fill(worker))
				data, err := buffer.Bytes()
				assert.NoError(t, err)
				assert.Equal(t, size, bytes.Count(data, []byte{worker}))
				assert.NoError(t, host.Allocator().Free(buffer))
			}
		})
	}
	group.Wait()
}
