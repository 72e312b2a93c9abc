package pack

// Greedy packs in one pass, with no search. Pinned buffers take their offsets.
// The others follow from the largest to the smallest, equal sizes in the order
// given, and each takes the lowest aligned offset at which it shares no byte
// with a buffer placed before it. Hints are ignored.
//
// Stored layouts depend on this rule, so it never changes.
func Greedy(buffers []Buffer) (Result, error) {
	p, err := newProblem(buffers)
	if err != nil {
		return Result{}, err
	}
	offsets := p.pins()
	p.firstFit(newOccupancy(p), p.bySize(), offsets, unmetered())
	top, bound := p.top(offsets), p.lowerBound()
	return Result{Offsets: offsets, Top: top, LowerBound: bound, Optimal: top == bound}, nil
}

func (p *problem) bySize() []keyed {
	return sortedBy(p.items, func(it *item) int64 { return -it.size })
}

// firstFit gives each item that is unplaced in offsets, in order, the lowest
// offset that fits. It reports whether the meter let it finish.
func (p *problem) firstFit(o *occupancy, order []keyed, offsets []int64, m *meter) bool {
	o.reset()
	for i := range p.items {
		if offsets[i] != unplaced {
			o.take(&p.items[i], offsets[i])
		}
	}
	for _, next := range order {
		if it := &p.items[next.index]; offsets[next.index] == unplaced {
			m.used, o.work = m.used+o.work, 0
			if !m.proceed() {
				return false
			}
			offsets[next.index] = o.lowest(it)
			o.take(it, offsets[next.index])
		}
	}
	return true
}
