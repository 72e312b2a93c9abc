package cuda_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/device"
)

func newStream(t testing.TB, gpu device.GPU) device.Stream {
	stream, err := gpu.NewStream()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stream.Close()) })
	return stream
}

func record(t testing.TB, stream device.Stream) device.Event {
	event, err := stream.Record()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, event.Close()) })
	return event
}

func requireHolds(t testing.TB, want []byte, pinned device.Buffer) {
	got, err := pinned.Bytes()
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got))
}

func TestEveryWayOfWaitingSeesTheCopy(t *testing.T) {
	const size = 1 << 20
	gpu := openGPUs(t)[0]
	in, middle, out := alloc(t, gpu, device.WriteCombined, size), alloc(t, gpu, device.Device, size), alloc(t, gpu, device.Pinned, size)
	for seed, wait := range []func(device.Stream) error{
		device.Stream.Synchronize,
		func(device.Stream) error { return gpu.Synchronize() },
		func(stream device.Stream) error { return record(t, stream).Synchronize() },
		func(stream device.Stream) error { // its work outlives it
			event := record(t, stream)
			require.NoError(t, stream.Close())
			return event.Synchronize()
		},
	} {
		stream, want := newStream(t, gpu), noise(byte(seed), size)
		require.NoError(t, gpu.Upload(in, want))
		require.NoError(t, stream.Copy(middle, in))
		require.NoError(t, stream.Copy(out, middle))
		event := record(t, stream)
		require.NoError(t, wait(stream))
		requireHolds(t, want, out)

		require.NoError(t, event.Synchronize())
		done, err := event.Done()
		require.NoError(t, err)
		assert.True(t, done)
	}
}

// wrappedEvent is an event of another implementation.
type wrappedEvent struct{ device.Event }

func TestStreamWaitsForAnother(t *testing.T) {
	const size = 4 << 20
	gpus := openGPUs(t)
	for seed, gpu := range append(gpus, gpus[0]) {
		in, middle, out := alloc(t, gpus[0], device.Pinned, size), alloc(t, gpus[0], device.Device, size), alloc(t, gpu, device.Pinned, size)
		first, second, want := newStream(t, gpus[0]), newStream(t, gpu), noise(byte(seed), size)
		require.NoError(t, gpu.Upload(in, want))
		require.NoError(t, first.Copy(middle, in))
		event := record(t, first)
		if seed == len(gpus) {
			event = wrappedEvent{event}
		}
		require.NoError(t, second.Wait(event))
		require.NoError(t, second.Copy(out, middle))
		require.NoError(t, second.Synchronize())
		requireHolds(t, want, out)
	}
}

func TestWrappedStreamIsBorrowed(t *testing.T) {
	gpus := openGPUs(t)
	gpu := gpus[0]
	in, out := alloc(t, gpu, device.Device, 64), alloc(t, gpu, device.Pinned, 64)
	theirs := newStream(t, gpu)
	for seed, handle := range []uintptr{theirs.Handle(), 0} {
		ours, err := gpu.WrapStream(handle)
		require.NoError(t, err)
		assert.Equal(t, handle, ours.Handle())
		require.NoError(t, gpu.Upload(in, noise(byte(seed), 64)))
		require.NoError(t, ours.Copy(out, in))
		require.NoError(t, record(t, ours).Synchronize())
		requireHolds(t, noise(byte(seed), 64), out)
		require.NoError(t, ours.Close())
	}
	assert.NoError(t, theirs.Synchronize())

	_, err := gpu.WrapStream(2)
	assert.ErrorContains(t, err, "per-thread")
	if len(gpus) > 1 {
		_, err = gpus[1].WrapStream(theirs.Handle())
		assert.ErrorContains(t, err, "on the card where it was made")
	}
}

func TestClosedStreamsAndEventsAreErrors(t *testing.T) {
	gpu := openGPUs(t)[0]
	closed, open := newStream(t, gpu), newStream(t, gpu)
	closedEvent, openEvent := record(t, open), record(t, open)
	require.NoError(t, closed.Close())
	require.NoError(t, closedEvent.Close())

	_, recordErr := closed.Record()
	_, doneErr := closedEvent.Done()
	for _, err := range []error{
		recordErr, doneErr, closed.Synchronize(), closed.Wait(openEvent), open.Wait(closedEvent), closedEvent.Synchronize(),
		closed.Copy(alloc(t, gpu, device.Device, 1), alloc(t, gpu, device.Device, 1)),
	} {
		assert.ErrorIs(t, err, device.ErrClosed)
	}
	assert.ErrorContains(t, open.Wait(nil), "nil event")
}
