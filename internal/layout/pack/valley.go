package pack

// A valley is a level stretch of floor between higher walls. Only blocks that
// lie wholly inside it can start on its floor, so the search can decide that
// without looking elsewhere.
//
// The search visits only packings in which no block can move down, and in which
// swappable blocks lie in the order of their indexes. If any packing fits, one
// of those does.
type valley struct {
	stretch
	floor int64
	// next is the lowest offset above the floor that does not depend on a block
	// starting on the floor.
	next int64
	// options counts the ways to decide the floor of section at: a block over
	// it, or, if mayClose, none. With 0 the valley is a dead end.
	options  int32
	at       int32
	mayClose bool
	// only is a block that needs no alternative, or none.
	only int32
}

// cell is what survey knows of a section, or of the boundary to its left.
type cell struct {
	// closed and solid count the sections to the left that are closed, and whose
	// floor is the end of a block.
	closed, solid int32
	// covering is the change in the number of candidates over the section.
	covering int32
	// fromLeft and fromRight say that the floor can be decided up to here.
	fromLeft, fromRight bool
}

// survey examines a valley, and leaves in s.candidates the blocks that may
// start on its floor. It reports false if no block waits there.
func (s *search) survey(r stretch) (v valley, found bool) {
	rim := min(s.wallBefore(r.lo), s.wallAt(r.hi))
	v = valley{stretch: r, floor: s.columns[r.lo].floor, next: rim, at: r.lo, only: none}
	if rim == sky && s.nextWaiting(s.first[r.lo], s.first[r.hi]) >= s.first[r.hi] {
		return v, false
	}
	s.used += 8 + 3*int64(r.hi-r.lo)
	smallest, lowestEnd := s.gather(&v, rim == sky)
	switch {
	case v.only != none:
		v.options = 1
	case len(s.candidates) > 0:
		s.tile(&v, min(smallest, v.next-v.floor))
	case lowestEnd > v.next:
		// The floor must rise, and no block would fit in what that wastes.
		for v.at = r.lo; v.at < r.hi; v.at++ {
			if s.columns[v.at].slack < v.next-v.floor {
				return v, true
			}
		}
		v.at, v.options = r.lo, 1
	}
	return v, true
}

// gather lists the candidates, and sets v.next and v.only. It returns the size
// of the smallest candidate, and the lowest end that any block inside could have.
func (s *search) gather(v *valley, wholeIsland bool) (smallest, lowestEnd int64) {
	cells := s.cells
	var counts cell
	under, solid := int32(none), v.floor == 0
	for x := v.lo; x < v.hi; x++ {
		cells[x] = counts
		c := &s.columns[x]
		if c.closedAt == v.floor {
			counts.closed++
		}
		if c.under != under {
			under, solid = c.under, s.end(c.under) == v.floor
		}
		if solid {
			counts.solid++
		}
	}
	cells[v.hi] = counts
	s.findCeilings(v.stretch)

	smallest, lowestEnd = sky, sky
	s.candidates = s.candidates[:0]
	end := s.first[v.hi]
	for i := s.nextWaiting(s.first[v.lo], end); i < end; i = s.nextWaiting(i+1, end) {
		s.used++
		b := &s.blocks[i]
		if b.hi > v.hi {
			continue
		}
		traits := s.traits[i]
		// A block as long as its level island can trade places with all below it.
		if b.pin == v.floor || wholeIsland && b.stretch == v.stretch && s.uniform && traits&overhangs == 0 {
			v.only = i
			break
		}
		if b.pin != unplaced {
			v.next = min(v.next, b.pin)
			if b.pin < v.floor {
				s.candidates = s.candidates[:0]
				return 0, -1
			}
			continue
		}
		supported := cells[b.lo].solid != cells[b.hi].solid
		if traits&movable == 0 {
			rest := s.restingPlace(b, supported)
			if supported = rest == v.floor; rest > v.floor {
				v.next = min(v.next, rest)
			}
			lowestEnd = min(lowestEnd, alignUp(v.floor, b.align)+b.size)
		} else {
			lowestEnd = min(lowestEnd, v.floor+b.size)
		}
		if supported && cells[b.lo].closed == cells[b.hi].closed && s.inOrder(i, v.floor) && s.hasHeadroom(b, v.floor) {
			smallest = min(smallest, b.size)
			s.candidates = append(s.candidates, i)
		}
	}
	return smallest, lowestEnd
}

// restingPlace returns the lowest aligned offset above the blocks under b.
func (s *search) restingPlace(b *block, touchesFloor bool) int64 {
	if touchesFloor {
		return alignUp(s.columns[b.lo].floor, b.align)
	}
	var highest int64
	for x := b.lo; x < b.hi; x++ {
		highest = max(highest, s.end(s.columns[x].under))
	}
	s.used += int64(b.hi - b.lo)
	return alignUp(highest, b.align)
}

// inOrder reports whether block i at an offset keeps swappable blocks sorted.
func (s *search) inOrder(i int32, offset int64) bool {
	if s.traits[i]&twin != 0 && s.isWaiting(i-1) {
		return false
	}
	under := s.columns[s.blocks[i].lo].under
	return under < i || !s.swappable(i, under) || s.end(under) != offset
}

// findCeilings lists the waiting pinned blocks over a stretch.
func (s *search) findCeilings(r stretch) {
	s.ceilings = s.ceilings[:0]
	s.used += int64(len(s.pins))
	for _, i := range s.pins {
		if s.isWaiting(i) && s.blocks[i].meets(r) {
			s.ceilings = append(s.ceilings, i)
		}
	}
}

func (s *search) hasHeadroom(b *block, offset int64) bool {
	for _, i := range s.ceilings {
		s.used++
		if pinned := &s.blocks[i]; pinned.meets(b.stretch) && offset+b.size > pinned.pin {
			return false
		}
	}
	return true
}

// tile keeps the candidates that are part of some way to decide the whole
// floor, in which each section has a block or the slack to lose waste bytes.
// Then it picks the section to branch on.
func (s *search) tile(v *valley, waste int64) {
	cells, candidates := s.cells, s.candidates
	s.used += 2 * int64(len(candidates))
	cells[v.lo].fromLeft = true
	k := 0
	for x := v.lo; x < v.hi; x++ {
		reached := cells[x].fromLeft
		if reached {
			v.at = x
			cells[x+1].fromLeft = cells[x+1].fromLeft || s.columns[x].slack >= waste
		}
		for ; k < len(candidates) && s.blocks[candidates[k]].lo == x; k++ {
			after := &cells[s.blocks[candidates[k]].hi]
			after.fromLeft = after.fromLeft || reached
		}
	}
	if !cells[v.hi].fromLeft {
		return
	}

	mayClose := func(x int32) bool {
		return cells[x].fromLeft && cells[x+1].fromRight && s.columns[x].slack >= waste
	}
	cells[v.hi].fromRight = true
	kept, favourite := len(candidates), int32(none)
	for x := v.hi - 1; x >= v.lo; x-- {
		c := &cells[x]
		c.fromRight = mayClose(x)
		for ; k > 0 && s.blocks[candidates[k-1]].lo == x; k-- {
			i := candidates[k-1]
			if after := &cells[s.blocks[i].hi]; c.fromLeft && after.fromRight {
				c.fromRight = true
				c.covering++
				after.covering--
				kept--
				candidates[kept] = i
				if favourite == none || s.rank[i] < s.rank[favourite] {
					favourite = i
				}
			}
		}
	}
	s.candidates = candidates[:copy(candidates, candidates[kept:])]

	var covering int32
	for x := v.lo; x < v.hi; x++ {
		if covering += cells[x].covering; covering == 0 {
			continue
		}
		options, closable := covering, mayClose(x)
		if closable {
			options++
		}
		if s.style.favouriteFirst && options > 1 && !s.blocks[favourite].meets(stretch{x, x + 1}) {
			continue
		}
		if v.options == 0 || s.moreUrgent(options, x, v) {
			v.options, v.at, v.mayClose = options, x, closable
		}
	}
}

// moreUrgent reports whether to branch on section x rather than on v.at: it has
// fewer options for the trouble that it has given.
func (s *search) moreUrgent(options, x int32, v *valley) bool {
	if options == 1 || v.options == 1 {
		return options < v.options
	}
	mine, theirs := s.trouble[x], s.trouble[v.at]
	if !s.style.troubleOnly {
		mine, theirs = mine*int64(v.options), theirs*int64(options)
	}
	if mine != theirs {
		return mine > theirs
	}
	return s.columns[x].slack < s.columns[v.at].slack
}
