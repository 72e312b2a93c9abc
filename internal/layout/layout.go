package layout

import (
	"slices"

	"github.com/memgen-go/memgen/internal/layout/pack"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
)

// Layout is the offsets and shapes of one plan at one config.
type Layout struct {
	Settings

	spec    *Spec
	frames  []frame
	entries []entry
	dims    []int64 // every entry's shape
	steps   []int64 // every Ref's steps
	aliases []alias
	lives   []lifetime
	buffers [Kinds]Buffer
	shared  []Shared
	shards  int64

	current  int32 // the frame being described
	tensors  int64
	elements int64
	problems []Problem
	blamed   int  // how many of them have their place
	spills   bool // some tensor is larger than its slot
	budgeted bool // some field has a budget
	muted    bool // further problems may only follow from the earlier ones
}

// Settings change how a Layout is made. They survive Reset.
type Settings struct {
	// Bounds marks a description with upto= fields at their bounds. Only the
	// sizes matter then: asserts are skipped and uneven divisions round up.
	Bounds bool
	// Pack places tensors with lifetimes. Without it, Spec.LiveOffsets does, or
	// else one greedy pass.
	Pack func([]pack.Buffer) (pack.Result, error)
	// DTypeOf replaces the dtype of tensor.Any fields, given their checkpoint names.
	DTypeOf func(names, ggufNames []string) (dtype.Type, bool)
	// Previous is the layout being reshaped, which has DTypeOf's answers already.
	Previous *Layout
}

type frame struct {
	parent   int32
	repeat   int32 // the entry that this is an element of
	base     int32 // base plus a field's number is that field's entry
	from, to int32 // the frame's fields
	index    int64 // the position in a repeat whose elements differ
	copies   int64 // how many elements this frame stands for
	total    int64 // copies, times those of every enclosing frame

	offset, stride [Kinds]int64 // within the parent
	end, align     [Kinds]int64
}

type entry struct {
	offset int64 // within the frame; within the buffer if it has a lifetime
	bytes  int64
	slot   int64
	count  int64 // elements of a tensor or of a repeat
	field  int32
	frame  int32
	shape  int32 // where it starts in dims
	child  int32 // a repeat's first frame
	link   int32 // one more than the index in aliases or lives
	rank   uint8
	// slotDType is the dtype that the slot was aligned for.
	slotDType dtype.Type

	kind     device.Kind
	dtype    dtype.Type
	declared dtype.Type // the dtype before Settings.DTypeOf
	present  bool
	aliased  bool
	live     bool
	varies   bool // each element of a repeat has a frame of its own
}

// Reset starts a description of spec, reusing the Layout's memory.
func (l *Layout) Reset(spec *Spec) {
	if l.frames == nil {
		frames := 1
		for i := range spec.Fields {
			if spec.Fields[i].Role == RoleRepeat {
				frames++
			}
		}
		l.frames = make([]frame, 0, frames)
		l.entries = make([]entry, 0, len(spec.Fields))
		l.dims = make([]int64, 0, 2*len(spec.Fields))
	}
	l.spec, l.shards = spec, 1
	l.frames = grow(l.frames[:0], 1)
	root := &l.frames[0]
	root.parent, root.repeat, root.to, root.copies, root.total = -1, -1, int32(len(spec.Fields)), 1, 1
	l.entries = grow(l.entries[:0], len(spec.Fields))
	l.dims, l.steps, l.aliases, l.lives = l.dims[:0], l.steps[:0], l.aliases[:0], l.lives[:0]
	l.current, l.tensors, l.elements, l.blamed = 0, 0, 0, 0
	l.shared, l.problems, l.spills, l.budgeted, l.muted = nil, nil, false, false, false
}

// Spec returns the plan that was described.
func (l *Layout) Spec() *Spec { return l.spec }

// ShardCount returns the number of ranks that the plan is divided among.
func (l *Layout) ShardCount() int64 { return l.shards }

// Buffer returns the allocation of a kind. Its Bytes are 0 if none is needed.
func (l *Layout) Buffer(kind device.Kind) Buffer { return l.buffers[kind] }

// Bytes returns all that is allocated: every buffer, and every spill.
func (l *Layout) Bytes() int64 {
	var total int64
	for kind, bytes := range l.SpilledBytes() {
		total += l.buffers[kind].Bytes + bytes
	}
	return total
}

func (l *Layout) fieldOf(e *entry) *Field { return &l.spec.Fields[e.field] }

func (l *Layout) shapeOf(e *entry) []int64 {
	end := e.shape + int32(e.rank)
	return l.dims[e.shape:end:end]
}

// stored reports whether e is a tensor with storage of its own.
func (l *Layout) stored(e *entry) bool {
	return e.present && !e.aliased && l.fieldOf(e).Role == RoleTensor
}

// childrenOf returns the range of a repeat's frames.
func (l *Layout) childrenOf(e *entry) (from, to int32) {
	if e.count > 0 && !e.varies {
		return e.child, e.child + 1
	}
	return e.child, e.child + int32(e.count)
}

// elementOf returns the frame and ordinal of a repeat's element.
func (l *Layout) elementOf(e *entry, ordinal, index int64) (int32, int64) {
	if e.varies {
		return e.child + int32(index), ordinal
	}
	return e.child, ordinal*e.count + index
}

// grow adds n zero values to s.
func grow[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		// append grows large slices by a quarter, which would copy them often.
		s = slices.Grow(s, max(n, len(s)))
	}
	s = s[:len(s)+n]
	clear(s[len(s)-n:])
	return s
}
