package dtype_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/dtype"
)

// small is a small float: its functions, and its published parameters.
type small struct {
	is             dtype.Type
	encode         func(float64) int
	decode         func(int) float64
	mantissa, bias int
	largest        float64
	infinities     bool
	negativeZero   bool
}

func smallOf[T interface {
	dtype.Element
	~uint8 | ~uint16
	Float32() float32
}](to func(float64) T, s small) small {
	s.is = dtype.Of[T]()
	s.encode = func(x float64) int { return int(to(x)) }
	s.decode = func(code int) float64 { return float64(T(code).Float32()) }
	return s
}

var (
	signedSmalls = []small{
		smallOf(dtype.ToF16, small{mantissa: 10, bias: 15, largest: 65504, infinities: true, negativeZero: true}),
		smallOf(dtype.ToBF16, small{mantissa: 7, bias: 127, largest: 0x1.FEp127, infinities: true, negativeZero: true}),
		smallOf(dtype.ToF8E4M3, small{mantissa: 3, bias: 7, largest: 448, negativeZero: true}),
		smallOf(dtype.ToF8E5M2, small{mantissa: 2, bias: 15, largest: 57344, infinities: true, negativeZero: true}),
		smallOf(dtype.ToF8E4M3FNUZ, small{mantissa: 3, bias: 8, largest: 240}),
		smallOf(dtype.ToF8E5M2FNUZ, small{mantissa: 2, bias: 16, largest: 57344}),
	}
	smalls = append(signedSmalls[:6:6], smallOf(dtype.ToF8E8M0, small{}))
)

func (s small) codes() int { return 1 << (8 * s.is.BlockBytes()) }

// value is the textbook value of a code without its sign, ignoring overflow.
func (s small) value(code int) float64 {
	exponent, fraction := code>>s.mantissa, code&(1<<s.mantissa-1)
	if exponent > 0 {
		fraction += 1 << s.mantissa
	}
	return math.Ldexp(float64(fraction), max(exponent, 1)-s.bias-s.mantissa)
}

// limited is what a value that is already rounded becomes in s.
func (s small) limited(x float64) float64 {
	switch {
	case x == 0 && !s.negativeZero:
		return 0
	case math.Abs(x) <= s.largest:
		return x
	case s.infinities:
		return math.Copysign(math.Inf(1), x)
	}
	return math.NaN()
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestEveryCodeDecodes(t *testing.T) {
	for _, s := range signedSmalls {
		sign := s.codes() / 2
		for code := range s.codes() {
			magnitude := code &^ sign
			want := s.limited(math.Copysign(s.value(magnitude), float64(sign-1-code)))
			if magnitude > 0 && s.value(magnitude-1) > s.largest || code == sign && !s.negativeZero {
				want = math.NaN()
			}
			if got := s.decode(code); !same(got, want) {
				t.Fatalf("%s code %#x is %g, want %g", s.is, code, got, want)
			}
		}
	}
}

// One float64 step either side of a tie is what rounding through float32 gets wrong.
func TestEveryTieAndItsNeighboursRound(t *testing.T) {
	for _, s := range signedSmalls {
		for code := 0; s.value(code) <= s.largest; code++ {
			low, high := s.value(code), s.value(code+1)
			tie := (low + high) / 2
			for _, c := range [][2]float64{
				{low, low},
				{math.Nextafter(low, high), low},
				{math.Nextafter(tie, low), low},
				{tie, s.value(code + code&1)},
				{math.Nextafter(tie, high), high},
				{math.Nextafter(high, low), high},
			} {
				for _, sign := range []float64{1, -1} {
					if got, want := s.decode(s.encode(sign*c[0])), s.limited(sign*c[1]); !same(got, want) {
						t.Fatalf("%s rounds %x to %x, want %x", s.is, sign*c[0], got, want)
					}
				}
			}
		}
	}
}

func TestOverflowAndNaN(t *testing.T) {
	for _, s := range signedSmalls {
		for _, x := range []float64{2 * s.largest, 1e300, -math.MaxFloat64, math.Inf(1), math.Inf(-1)} {
			assert.True(t, same(s.limited(x), s.decode(s.encode(x))), "%s %g", s.is, x)
		}
	}
	for _, s := range smalls {
		for _, bits := range []uint64{0x7FF0000000000001, 0x7FF8000000000000, math.MaxInt64, math.MaxUint64} {
			assert.True(t, math.IsNaN(s.decode(s.encode(math.Float64frombits(bits)))), "%s %#x", s.is, bits)
		}
	}
}

func TestF8E8M0(t *testing.T) {
	for code := range dtype.F8E8M0(255) {
		power := math.Ldexp(1, int(code)-127)
		require.Equal(t, power, float64(code.Float32()))
		require.Equal(t, code, dtype.ToF8E8M0(power))
		require.Equal(t, code, dtype.ToF8E8M0(math.Nextafter(1.5*power, 0)))
		require.Equal(t, code+1, dtype.ToF8E8M0(1.5*power))
	}
	assert.Equal(t, dtype.F8E8M0(0), dtype.ToF8E8M0(math.SmallestNonzeroFloat64))
	for _, x := range []float64{0, -1, 1e300, math.Inf(1)} {
		assert.Equal(t, "NaN", dtype.ToF8E8M0(x).String(), x)
	}
}

func TestSmallFloatsPrintAsNumbers(t *testing.T) {
	assert.Equal(t, "-1.5 2 0.25 +Inf 3 4", fmt.Sprint(dtype.ToF16(-1.5), dtype.ToBF16(2), dtype.ToF8E4M3(0.25),
		dtype.ToF8E5M2(1e9), dtype.ToF8E4M3FNUZ(3), dtype.ToF8E5M2FNUZ(4)))
}
