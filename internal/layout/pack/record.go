package pack

import (
	"slices"
	"sync"
	"sync/atomic"
)

// record is the best packing so far and what is proven, shared by all workers.
type record struct {
	problem    *problem
	options    Options
	lowerBound int64
	solid      bool

	// No packing ends below proven. None that ignores gaps ends below provenSolid.
	top, proven, provenSolid atomic.Int64

	mutex   sync.Mutex
	offsets []int64
}

func newRecord(p *problem, options Options) *record {
	r := &record{problem: p, options: options, lowerBound: p.lowerBound(), solid: p.solid()}
	r.top.Store(sky)
	r.prove(r.lowerBound)
	return r
}

// offer keeps a copy of a valid packing if it is the best, and returns its top.
func (r *record) offer(offsets []int64) int64 {
	top := r.problem.top(offsets)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if top < r.top.Load() {
		r.offsets = slices.Clone(offsets)
		r.top.Store(top)
		if r.options.Progress != nil {
			r.options.Progress(top, r.lowerBound)
		}
	}
	return top
}

// prove notes that no packing ends below bound.
func (r *record) prove(bound int64) {
	r.raise(&r.proven, bound)
	r.raise(&r.provenSolid, bound)
}

// ruleOut notes that a part, and so the whole, does not fit a capacity when
// gaps are ignored.
func (r *record) ruleOut(pt *part, capacity int64) {
	bound := pt.topAbove(capacity)
	r.raise(&r.provenSolid, bound)
	if r.solid {
		r.raise(&r.proven, bound)
	}
}

func (r *record) raise(bound *atomic.Int64, to int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	bound.Store(max(bound.Load(), to))
}

// goal is the top at which the search ends.
func (r *record) goal() int64 { return max(r.options.Capacity, r.proven.Load()) }

func (r *record) goodEnough() bool { return r.top.Load() <= r.goal() }

func (r *record) impossible() bool {
	return r.options.Capacity > 0 && r.proven.Load() > r.options.Capacity
}

// open reports whether a search without gaps for this capacity could tell anything new.
func (r *record) open(capacity int64) bool {
	return r.provenSolid.Load() <= capacity && capacity < r.top.Load()
}

func (r *record) result() Result {
	top := r.top.Load()
	return Result{
		Offsets: r.offsets, Top: top, LowerBound: r.lowerBound,
		Optimal: top <= r.proven.Load(), Impossible: r.impossible(),
	}
}
