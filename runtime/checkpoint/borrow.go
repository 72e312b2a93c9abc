package checkpoint

import (
	"slices"

	"github.com/memgen-go/memgen/internal/layout"
	"github.com/memgen-go/memgen/internal/memory"
	"github.com/memgen-go/memgen/internal/plan"
	"github.com/memgen-go/memgen/internal/weights"
	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
)

// loan keeps memory open during a Load or a Save, so that a Close from a
// callback fails with device.ErrLent instead of unmapping it.
type loan struct {
	regions []*memory.Region
	gpus    []device.GPU
}

// buffer borrows a tensor's memory. It first waits for the tensor's GPU, where
// a kernel may still be reading or writing it.
func (l *loan) buffer(handle memory.Handle) (device.Buffer, error) {
	view := handle.View()
	buffer, err := view.Buffer()
	if err != nil || slices.Contains(l.regions, view.Region) {
		return buffer, err
	}
	if err := view.Region.Lend(); err != nil {
		return buffer, err
	}
	l.regions = append(l.regions, view.Region)
	if buffer.GPU == nil || slices.Contains(l.gpus, buffer.GPU) {
		return buffer, nil
	}
	l.gpus = append(l.gpus, buffer.GPU)
	return buffer, buffer.GPU.Synchronize()
}

func (l *loan) end() {
	for _, region := range l.regions {
		region.Return()
	}
}

// openPlan is an allocated plan, as Load and Save see it.
type openPlan struct {
	layout  *layout.Layout
	rank    weights.Rank
	handles map[position]memory.Handle
}

type position struct {
	entry   int
	ordinal int64
}

func positionOf(t layout.Tensor) (p position) {
	p.entry, p.ordinal = t.Position()
	return p
}

func open(p runtime.Planned) (openPlan, error) {
	state, err := plan.StateOf(p)
	if err != nil {
		return openPlan{}, err
	}
	l := state.Layout()
	opened := openPlan{l, weights.Rank{Index: state.Rank(), Count: int(l.ShardCount())}, map[position]memory.Handle{}}
	for t, handle := range state.Tensors() {
		opened.handles[positionOf(t)] = handle
	}
	return opened, nil
}

func (p openPlan) handle(t layout.Tensor) memory.Handle { return p.handles[positionOf(t)] }
