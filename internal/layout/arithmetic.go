package layout

import (
	"math"

	"github.com/memgen-go/memgen/internal/checked"
)

// The operators of tag expressions. One that fails records a problem and
// returns 1, which rarely causes another.

// Add returns a + b.
func (l *Layout) Add(a, b int64) int64 {
	sum, fits := checked.Add(a, b)
	if !fits {
		return l.overflow(a, "+", b)
	}
	return sum
}

// Sub returns a - b.
func (l *Layout) Sub(a, b int64) int64 {
	difference, fits := checked.Sub(a, b)
	if !fits {
		return l.overflow(a, "-", b)
	}
	return difference
}

// Mul returns a * b.
func (l *Layout) Mul(a, b int64) int64 {
	product, fits := checked.Mul(a, b)
	if !fits {
		return l.overflow(a, "*", b)
	}
	return product
}

// Div returns a / b, truncated.
func (l *Layout) Div(a, b int64) int64 {
	switch {
	case b == 0:
		return l.byZero(a, "/")
	case a == math.MinInt64 && b == -1:
		return l.overflow(a, "/", b)
	}
	return a / b
}

// Rem returns a % b.
func (l *Layout) Rem(a, b int64) int64 {
	if b == 0 {
		return l.byZero(a, "%")
	}
	return a % b
}

// CeilDiv returns a / b, rounded up.
func (l *Layout) CeilDiv(a, b int64) int64 {
	quotient := l.Div(a, b)
	if b != 0 && a%b != 0 && (a < 0) == (b < 0) {
		quotient++
	}
	return quotient
}

// Shl returns a << b.
func (l *Layout) Shl(a, b int64) int64 {
	switch {
	case b < 0:
		return l.negativeShift(a, "<<", b)
	case a<<b>>b != a:
		return l.overflow(a, "<<", b)
	}
	return a << b
}

// Shr returns a >> b.
func (l *Layout) Shr(a, b int64) int64 {
	if b < 0 {
		return l.negativeShift(a, ">>", b)
	}
	return a >> b
}

// Min returns the smaller of a and b.
func (*Layout) Min(a, b int64) int64 { return min(a, b) }

// Max returns the larger of a and b.
func (*Layout) Max(a, b int64) int64 { return max(a, b) }

// Signed returns the value of an unsigned config field.
func (l *Layout) Signed(n uint64, name string) int64 {
	if n > math.MaxInt64 {
		l.Failf("%s is %d, which overflows 64 bits; use a smaller value", name, n)
		return 1
	}
	return int64(n)
}

// FailBound records an upto= that its field's Go type cannot hold.
func (l *Layout) FailBound(bound int64, name string) {
	l.Failf("upto= is %d, which does not fit %s; give the field a wider type", bound, name)
}

// InRange reports whether a list of the given length has an item at index.
func (l *Layout) InRange(index int64, length int, name string) bool {
	if index < 0 || index >= int64(length) {
		l.Failf("%s has %d items, so there is none at index %d; give it one for each element", name, length, index)
		return false
	}
	return true
}

func (l *Layout) overflow(a int64, operator string, b int64) int64 {
	l.Failf("%d %s %d overflows 64 bits; use smaller sizes", a, operator, b)
	return 1
}

func (l *Layout) byZero(a int64, operator string) int64 {
	l.Failf("%d %s 0 divides by zero; give the divisor a value, or guard it with cond or if=", a, operator)
	return 1
}

func (l *Layout) negativeShift(a int64, operator string, b int64) int64 {
	l.Failf("%d %s %d shifts by a negative count; shift the other way", a, operator, b)
	return 1
}
