package pack

import "math"

// turn is the work that a strategy does before it lets another run.
const turn = 100_000

// meter counts one strategy's work, in steps of a few nanoseconds that are the
// same on every machine.
type meter struct {
	used, due int64
	// pause ends a turn, and reports whether there is another.
	pause   func() bool
	stopped bool
}

func unmetered() *meter { return &meter{due: math.MaxInt64} }

// proceed reports whether the strategy may go on.
func (m *meter) proceed() bool {
	if m.used >= m.due && !m.stopped {
		m.stopped = !m.pause()
		m.due = m.used + turn
	}
	return !m.stopped
}

// sorted charges for sorting n values.
func (m *meter) sorted(n int) { m.used += int64(n) * log2(int64(n)) >> 7 }
