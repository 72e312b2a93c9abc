package tensor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/arena"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/tensor"
)

func TestEmptyRefuses(t *testing.T) {
	assert.ErrorContains(t, errorOf(tensor.Empty[byte](nil, 1)), "allocator is nil")
	assert.ErrorContains(t, errorOf(tensor.EmptyAny(host.Allocator(), 0, 1)), "not a dtype")
	for _, shape := range [][]int64{{-32}, {33}, {1 << 40, 1 << 40}} {
		assert.ErrorIs(t, errorOf(tensor.Empty[dtype.Q4_0](host.Allocator(), shape...)), device.ErrInvalidSize)
	}
	x, err := tensor.Empty[byte](host.Allocator(), 1<<30, 1<<30)
	assert.ErrorIs(t, err, device.ErrOutOfMemory)
	assert.ErrorContains(t, err, "u8[1073741824 1073741824]")
	assert.True(t, x.IsZero())
}

// fixedAllocator returns the same buffer whatever it is asked for.
type fixedAllocator struct {
	buffer device.Buffer
	frees  int
}

func (a *fixedAllocator) Alloc(int64) (device.Buffer, error) { return a.buffer, nil }

func (a *fixedAllocator) Free(device.Buffer) error {
	a.frees++
	return nil
}

func TestEmptyChecksItsAllocator(t *testing.T) {
	for _, buffer := range []device.Buffer{{Addr: 256, Size: 7}, {Addr: 257, Size: 8}} {
		allocator := &fixedAllocator{buffer: buffer}
		assert.ErrorContains(t, errorOf(tensor.Empty[int64](allocator)), "an allocator must return")
		assert.Equal(t, 1, allocator.frees)
	}
}

// The race detector's pointer checks are what this could trip.
func TestAllocatorBackedByGoMemory(t *testing.T) {
	backing := make([]int64, 2)
	x := empty[int64](t, &fixedAllocator{buffer: must(must(tensor.Wrap(backing)).Buffer())}, 2)
	require.NoError(t, tensor.Fill(x, -1))
	must(x.Slice())[1] = 5
	assert.Equal(t, []int64{-1, 5}, backing)
}

// A tracing stack hands out sizes with no memory behind them.
func TestTensorWithoutAnAddressCannotBeTouched(t *testing.T) {
	x := empty[int64](t, &fixedAllocator{buffer: device.Buffer{Size: 16}}, 2)
	for _, x := range []tensor.Of[int64]{x, must(tensor.View[int64](x, 8, 1))} {
		assert.Zero(t, x.Addr())
		for _, err := range []error{errorOf(x.Slice()), errorOf(x.Buffer()), tensor.Clear(x), errorOf(x.Clone(host.Allocator()))} {
			assert.ErrorIs(t, err, tensor.ErrClosed)
		}
	}
}

func TestRefusedFreeLeavesTheTensorAsItWas(t *testing.T) {
	stack := must(arena.NewStack(host.Allocator(), 1<<20))
	defer stack.Close()
	older, newer := must(tensor.Empty[byte](stack, 1)), must(tensor.Empty[byte](stack, 1))
	require.ErrorIs(t, tensor.Free(older), device.ErrInvalidFree)
	require.NoError(t, tensor.Fill(older, 1))
	require.NoError(t, tensor.Free(newer))
	require.NoError(t, tensor.Free(older))
}

func TestFreeAfterTheAllocatorClosedLeavesTheTensorClosed(t *testing.T) {
	allocator := must(arena.New(host.Allocator()))
	x := must(tensor.Empty[byte](allocator, 1))
	_ = allocator.Close() // it may report the live block
	assert.ErrorIs(t, tensor.Free(x), tensor.ErrClosed)
	assert.ErrorIs(t, errorOf(x.Bytes()), tensor.ErrClosed)
}

func TestOnlyTheOwnerFreesAndOnlyOnce(t *testing.T) {
	allocator := &fixedAllocator{buffer: device.Buffer{Addr: 256, Size: 8}}
	x := must(tensor.Empty[int64](allocator, 1))
	for _, borrower := range []tensor.Of[int64]{must(tensor.View[int64](x, 0, 1)), must(tensor.Wrap([]int64{1}))} {
		err := tensor.Free(borrower)
		assert.ErrorIs(t, err, device.ErrInvalidFree)
		assert.ErrorContains(t, err, "does not own its memory")
	}
	require.NoError(t, tensor.FreeAfter(x.Any(), nil))
	assert.ErrorIs(t, tensor.Free(x), device.ErrInvalidFree)
	assert.Equal(t, 1, allocator.frees)
}
