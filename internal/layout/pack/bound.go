package pack

// LowerBound returns a top that no packing can beat: the most bytes alive at
// once, with the padding that an alignment common to all buffers forces between
// them, and at least the end of each buffer taken alone.
func LowerBound(buffers []Buffer) (int64, error) {
	p, err := newProblem(buffers)
	if err != nil {
		return 0, err
	}
	return p.lowerBound(), nil
}

func (p *problem) lowerBound() (bound int64) {
	for i := range p.items {
		bound = max(bound, max(p.items[i].pin, 0)+p.items[i].size)
	}
	load, spare := p.loads(p.grain())
	for s := range load {
		bound = max(bound, load[s]-spare[s])
	}
	return bound
}

// grain returns the largest number that divides where any piece may begin.
func (p *problem) grain() (grain int64) {
	for i := range p.items {
		for _, pc := range p.items[i].pieces {
			grain = gcd(gcd(grain, p.items[i].align), pc.from)
		}
	}
	return max(grain, 1)
}

// loads returns for each section the bytes alive, with every piece padded to
// the grain, and the most padding of one piece: the topmost needs none.
func (p *problem) loads(grain int64) (load, spare []int64) {
	load = make([]int64, p.sections+1)
	tree := make([]int64, 2*p.sections)
	for i := range p.items {
		for _, pc := range p.items[i].pieces {
			end := alignUp(pc.to, grain)
			load[pc.lo] += end - pc.from
			load[pc.hi] -= end - pc.from
			if end == pc.to {
				continue
			}
			for l, r := int(pc.lo)+p.sections, int(pc.hi)+p.sections; l < r; l, r = (l+1)/2, r/2 {
				tree[l], tree[r-1] = max(tree[l], end-pc.to), max(tree[r-1], end-pc.to)
			}
		}
	}
	for s := range p.sections {
		load[s+1] += load[s]
	}
	for node := 2; node < len(tree); node++ {
		tree[node] = max(tree[node], tree[node/2])
	}
	return load[:p.sections], tree[p.sections:]
}
