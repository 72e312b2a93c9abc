package pack

import "slices"

// maxCore bounds the items that aroundPeak searches at once, besides pinned ones.
const maxCore = 2048

// aroundPeak improves packings too large to search whole. Few items decide the
// top: the large ones that are alive when memory is fullest. Again and again it
// searches for such a core, of a random extent, and fits the rest around it.
func (w *worker) aroundPeak(m *meter) {
	o, members := newOccupancy(w.problem), w.present()
	orders := [...][]keyed{w.bySize(), sortedBy(w.items, orderKeys[0])}
	fullest := w.fullest()
	m.sorted(3 * len(w.items))
	for m.proceed() {
		// The smaller the margin, the more closeness to the peak counts against size.
		margin := w.best.lowerBound >> (4 + below(w.random, 6))
		ranked := sortedBy(members, func(i *int32) int64 {
			if w.items[*i].pin != unplaced {
				return -sky
			}
			room := max(0, w.best.lowerBound-fullest[*i])
			return log2(room+margin) - log2(w.items[*i].size)
		})
		m.sorted(len(ranked))
		extent := int64(maxCore >> (1 + below(w.random, 6)))
		extent += below(w.random, extent)
		var core []int32
		for _, next := range ranked {
			if next.key != -sky {
				if extent--; extent < 0 {
					break
				}
			}
			core = append(core, members[next.index])
		}

		offsets := w.pins()
		if w.packCore(m, core, offsets) && w.firstFit(o, orders[below(w.random, 2)], offsets, m) {
			w.best.offer(offsets)
		}
	}
}

// packCore searches briefly for offsets of some items, well below the best top.
func (w *worker) packCore(m *meter, core []int32, offsets []int64) bool {
	goal := w.best.goal()
	capacity := goal + max(0, w.best.top.Load()-goal)/4*max(0, below(w.random, 5)-2)
	s := newSearch(w.problem, newPart(w.problem, core), m, w.random)
	deadline := m.used + turn + 200*int64(len(w.items))
	switch s.run(capacity, func() bool { return m.used < deadline }) {
	case packed:
		s.copyTo(offsets)
		return true
	case impossible:
		w.best.ruleOut(s.part, capacity)
	}
	return false
}

// fullest returns for each item the most bytes alive at once in its lifetime.
func (p *problem) fullest() []int64 {
	load, _ := p.loads(p.grain())
	tree := slices.Concat(load, load)
	for node := p.sections - 1; node > 0; node-- {
		tree[node] = max(tree[2*node], tree[2*node+1])
	}
	most := make([]int64, len(p.items))
	for i, it := range p.items {
		for l, r := int(it.lo)+p.sections, int(it.hi)+p.sections; l < r; l, r = (l+1)/2, r/2 {
			most[i] = max(most[i], tree[l], tree[r-1])
		}
	}
	return most
}
