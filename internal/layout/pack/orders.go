package pack

import "slices"

// orderKeys rank items for first fit, the least first.
var orderKeys = []func(*item) int64{
	func(it *item) int64 { return -log2(it.size)<<32 - it.length() },
	func(it *item) int64 { return -log2(it.size) - log2(it.length()) },
	func(it *item) int64 { return -it.length()<<16 - log2(it.size) },
	func(it *item) int64 { return int64(it.lo)<<32 - it.length() },
}

func (it *item) length() int64 { return int64(it.hi - it.lo) }

// hinted returns the hints and pins as offsets, if every item has one.
func (p *problem) hinted() []int64 {
	offsets := p.pins()
	for i := range p.items {
		if offsets[i] == unplaced {
			offsets[i] = p.items[i].hint
		}
		if offsets[i] == unplaced {
			return nil
		}
	}
	return offsets
}

// byHint has the hinted items from the bottom up, and then the rest by size.
func (p *problem) byHint() []keyed {
	return sortedBy(p.items, func(it *item) int64 {
		if it.hint == unplaced {
			return sky - it.size
		}
		return it.hint
	})
}

// tryOrders runs this worker's share of the greedy orders. The first is Greedy's.
func (w *worker) tryOrders(m *meter) {
	orders := []func() []keyed{w.bySize}
	if slices.ContainsFunc(w.items, func(it item) bool { return it.hint != unplaced }) {
		orders = append(orders, w.byHint)
	}
	for _, key := range orderKeys {
		orders = append(orders, func() []keyed { return sortedBy(w.items, key) })
	}
	o := newOccupancy(w.problem)
	for k := w.id; k < len(orders) && w.mayContinue(m.used); k += w.workers {
		m.sorted(len(w.items))
		if offsets := w.pins(); w.firstFit(o, orders[k](), offsets, m) {
			w.best.offer(offsets)
		}
	}
}

// reorder climbs among orders for first fit, which unlike the skyline search
// puts items into each other's gaps. It moves an item that lies too high, or
// any other, to an earlier turn, and keeps the change unless more sticks out.
func (w *worker) reorder(m *meter) {
	o, order := newOccupancy(w.problem), w.bySize()
	var high []int
	for least, stale := int64(sky), 0; m.proceed(); stale++ {
		trial := slices.Clone(order)
		from := int(below(w.random, int64(len(trial))))
		if len(high) > 0 && below(w.random, 2) == 0 {
			from = high[below(w.random, int64(len(high)))]
		}
		to := int(below(w.random, int64(from+1)))
		copy(trial[to+1:], order[to:from])
		trial[to] = order[from]

		offsets := w.pins()
		m.used += 2 * int64(len(trial))
		if !w.firstFit(o, trial, offsets, m) {
			return
		}
		top, goal := w.best.offer(offsets), w.best.goal()
		var excess int64
		var above []int
		for k, next := range trial {
			if over := offsets[next.index] + w.items[next.index].size - goal; over > 0 {
				excess, above = excess+over/int64(len(trial)), append(above, k)
			}
		}
		// A step back now and then gets out of a rut.
		if cost := top + 4*excess; cost <= least || stale > 20*len(trial) {
			if cost != least {
				stale = 0
			}
			order, high, least = trial, above, cost
		}
	}
}
