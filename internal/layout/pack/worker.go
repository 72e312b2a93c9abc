package pack

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"
	"slices"
)

// job is what the workers of one Solve share.
type job struct {
	*problem
	best    *record
	ctx     context.Context
	work    int64
	workers int
	whole   func() *part
}

// worker runs every strategy in turns on one thread, with random numbers of its
// own. Turns are measured in work, so a lone worker always does the same.
type worker struct {
	*job
	id     int
	random *rand.PCG
}

// strategy is a coroutine that gets a share of a worker's time.
type strategy struct {
	meter
	share int64
	next  func() (struct{}, bool)
}

// large is the number of items from which a search of them all seldom finishes.
const large = 2000

func newWorker(j *job, id int) *worker {
	return &worker{job: j, id: id, random: rand.NewPCG(uint64(id), 0)}
}

func (w *worker) mayContinue(used int64) bool {
	return (w.work <= 0 || used < w.work) && !w.best.goodEnough() && w.ctx.Err() == nil
}

func (w *worker) run() {
	var first meter
	first.pause = func() bool { return w.mayContinue(first.used) }
	w.tryOrders(&first)

	var strategies []*strategy
	var stops []func()
	add := func(share int64, body func(*meter)) {
		s := &strategy{share: share}
		next, stop := iter.Pull(func(yield func(struct{}) bool) {
			s.due, s.pause = turn, func() bool { return yield(struct{}{}) }
			body(&s.meter)
		})
		s.next, strategies, stops = next, append(strategies, s), append(stops, stop)
	}
	w.enlist(add)

	for used := first.used; len(strategies) > 0 && w.mayContinue(used) && !w.best.impossible(); {
		s := slices.MinFunc(strategies, func(a, b *strategy) int { return cmp.Compare(a.used/a.share, b.used/b.share) })
		used -= s.used
		if _, more := s.next(); !more {
			strategies = slices.DeleteFunc(strategies, func(other *strategy) bool { return other == s })
		}
		used += s.used
	}
	for _, stop := range stops {
		stop()
	}
}

// enlist adds the strategies that suit the problem, each with its share.
func (w *worker) enlist(add func(share int64, body func(*meter))) {
	switch n := len(w.items); {
	case n >= large:
		add(16, w.aroundPeak)
	case n >= large/4:
		add(4, w.aroundPeak)
	}
	add(4, func(m *meter) { w.aimAt(m, w.best.options.Capacity) })
	if w.best.options.Capacity > w.best.lowerBound {
		// With no room to waste, wrong choices show sooner.
		add(1, func(m *meter) { w.aimAt(m, 0) })
		add(1, w.stepDown)
	} else {
		add(4, w.stepDown)
	}
	if !w.best.solid {
		add(8, w.reorder)
		add(4, w.separate)
	}
}

// solveWhole searches all items for a capacity while wanted, and records what it learns.
func (w *worker) solveWhole(s *search, capacity int64, wanted func() bool) outcome {
	result := s.run(capacity, func() bool { return w.best.open(capacity) && wanted() })
	switch result {
	case packed:
		offsets := w.grounded()
		s.copyTo(offsets)
		w.best.offer(offsets)
	case impossible:
		w.best.ruleOut(s.part, capacity)
	}
	return result
}

// aimAt searches for a capacity, or for the least that is not ruled out.
func (w *worker) aimAt(m *meter, capacity int64) {
	s := newSearch(w.problem, w.whole(), m, w.random)
	for m.proceed() {
		if capacity = max(capacity, w.best.provenSolid.Load()); !w.best.open(capacity) {
			return
		}
		w.solveWhole(s, capacity, func() bool { return true })
	}
}

// stepDown searches between the best top and the bound. After a miss it takes a
// smaller step, and after missing the smallest it starts over with more patience.
func (w *worker) stepDown(m *meter) {
	s := newSearch(w.problem, w.whole(), m, w.random)
	for shift, budget := 1, int64(4*turn); m.proceed(); {
		top := w.best.top.Load()
		gap := top - w.best.provenSolid.Load()
		if gap <= 0 {
			return
		}
		step, deadline := max(1, gap>>shift), m.used+budget
		if w.solveWhole(s, top-step, func() bool { return m.used < deadline }) != gaveUp {
			continue
		}
		if shift++; step <= s.grain {
			shift, budget = 1, budget+budget/2
		}
	}
}
