package pack

// A basin is a stretch between walls that are higher than all its floors. The
// blocks that cross a wall lie above it, so only those inside can fill the
// basin, and what they cannot fill is wasted.

// checkBasins looks at the basins that a newly placed block is a wall of. If one
// must waste more than its slack, it returns that basin and false.
func (s *search) checkBasins(b stretch) (stretch, bool) {
	height := s.columns[b.lo].floor
	if level := s.wallBefore(b.lo); level < height {
		s.inside[b.lo] = 0
		for x := b.lo - 1; level < height; x-- {
			s.inside[x] = 0
			s.addInside(stretch{x, x + 1}, b.lo)
			if wall := s.wallBefore(x); wall > level {
				level = min(wall, height)
				if basin := (stretch{x, b.lo}); !s.fills(basin, level) {
					return s.withWalls(basin), false
				}
			}
		}
	}
	for x, level := b.hi+1, s.wallAt(b.hi); level < height; x++ {
		if wall := s.wallAt(x); wall > level {
			level = min(wall, height)
			basin := stretch{b.hi, x}
			clear(s.inside[b.hi : x+1])
			s.addInside(basin, x)
			if !s.fills(basin, level) {
				return s.withWalls(basin), false
			}
		}
	}
	return stretch{}, true
}

// addInside adds to s.inside, as differences between neighbouring sections, the
// waiting blocks that start in a stretch and end by hi.
func (s *search) addInside(starts stretch, hi int32) {
	end := s.first[starts.hi]
	for i := s.nextWaiting(s.first[starts.lo], end); i < end; i = s.nextWaiting(i+1, end) {
		s.used++
		if b := &s.blocks[i]; b.hi <= hi {
			s.inside[b.lo] += b.size
			s.inside[b.hi] -= b.size
		}
	}
}

func (s *search) fills(basin stretch, level int64) bool {
	s.used += int64(basin.hi - basin.lo)
	var inside int64
	for x := basin.lo; x < basin.hi; x++ {
		inside += s.inside[x]
		if c := &s.columns[x]; c.floor+c.slack+inside < level {
			s.blame(x)
			return false
		}
	}
	return true
}
