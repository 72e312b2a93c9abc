// Package checked does int64 arithmetic that reports overflow.
package checked

import (
	"math"
	"math/bits"
)

// Add returns a+b and whether it fits.
func Add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// Sub returns a-b and whether it fits.
func Sub(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (difference < a) == (b > 0)
}

// Mul returns a*b and whether it fits.
func Mul(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - a>>63&b - b>>63&a
	return int64(low), signedHigh == int64(low)>>63
}

// AlignUp rounds n, which is not negative, up to a multiple of align, a power
// of two, and reports whether that fits.
func AlignUp(n, align int64) (int64, bool) {
	return (n + align - 1) &^ (align - 1), n <= math.MaxInt64-(align-1)
}
