package checkpoint

import (
	"errors"
	"fmt"

	"github.com/memgen-go/memgen/runtime/device"
)

// uploader takes windows to a GPU for one goroutine. It reads into one pinned
// buffer while the card copies from the other.
type uploader struct {
	size int64 // of each buffer

	gpu    device.GPU
	pinned device.Allocator
	stream device.Stream
	stages [2]stage
	turn   int
}

type stage struct {
	buffer device.Buffer
	// copied completes when the buffer may be written again.
	copied device.Event
}

func (u *uploader) send(w window, reader *sourceReader) error {
	s, err := u.nextStage(w[0].part.GPU)
	if err != nil {
		return fmt.Errorf("stage a copy to the GPU: %w", err)
	}
	var used int64
	for _, p := range w {
		staged, err := s.buffer.Slice(used, p.part.Size)
		if err != nil {
			return err
		}
		if err := p.readInto(staged, reader); err != nil {
			return err
		}
		if err := u.stream.Copy(p.part, staged); err != nil {
			return err
		}
		used += staged.Size
	}
	copied, err := u.stream.Record()
	if err == nil {
		s.copied = copied
	}
	return err
}

// nextStage returns a buffer that no copy is reading.
func (u *uploader) nextStage(gpu device.GPU) (*stage, error) {
	// A fallback allocator may have put a tensor on another card.
	if gpu != u.gpu {
		if err := u.open(gpu); err != nil {
			return nil, err
		}
	}
	u.turn ^= 1
	s := &u.stages[u.turn]
	if copied := s.copied; copied != nil {
		s.copied = nil
		return s, errors.Join(copied.Synchronize(), copied.Close())
	}
	buffer, err := u.pinned.Alloc(u.size)
	if err == nil {
		s.buffer = buffer
	}
	return s, err
}

func (u *uploader) open(gpu device.GPU) error {
	if err := u.close(); err != nil {
		return err
	}
	pinned, err := gpu.Allocator(device.Pinned)
	if err != nil {
		return err
	}
	stream, err := gpu.NewStream()
	if err == nil {
		u.gpu, u.pinned, u.stream = gpu, pinned, stream
	}
	return err
}

// close waits for the copies, and releases all that the uploader holds.
func (u *uploader) close() error {
	if u.stream == nil {
		return nil
	}
	err := u.stream.Synchronize()
	if err != nil {
		// A copy may still be reading the buffers that are freed next.
		err = errors.Join(err, u.gpu.Synchronize())
	}
	for _, s := range u.stages {
		if s.copied != nil {
			err = errors.Join(err, s.copied.Close())
		}
		if s.buffer.Size > 0 {
			err = errors.Join(err, u.pinned.Free(s.buffer))
		}
	}
	err = errors.Join(err, u.stream.Close())
	*u = uploader{size: u.size}
	return err
}
