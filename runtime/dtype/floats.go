package dtype

import (
	"math"
	"strconv"
)

// The small floats. Each value is its bit pattern, so make one from a number
// with a function such as [ToF16], never with a Go conversion.
type (
	// F16 is IEEE 754 half precision. Its largest value is 65504.
	F16 uint16
	// BF16 is bfloat16: the upper half of a float32.
	BF16 uint16
	// F8E4M3 is float8_e4m3fn. Its largest value is 448, and it has no infinities.
	F8E4M3 uint8
	// F8E5M2 is float8_e5m2. Its largest finite value is 57344.
	F8E5M2 uint8
	// F8E4M3FNUZ is float8_e4m3fnuz. Its largest value is 240, and it has no
	// infinities and no negative zero.
	F8E4M3FNUZ uint8
	// F8E5M2FNUZ is float8_e5m2fnuz. Its largest value is 57344, and it has no
	// infinities and no negative zero.
	F8E5M2FNUZ uint8
	// F8E8M0 is float8_e8m0fnu: a power of two from 2^-127 to 2^127, or NaN.
	F8E8M0 uint8
)

// ToF16 rounds x to the nearest F16. Overflow gives an infinity.
func ToF16(x float64) F16 { return F16(formats[TypeF16].encode(x)) }

// ToBF16 rounds x to the nearest BF16. Overflow gives an infinity.
func ToBF16(x float64) BF16 { return BF16(formats[TypeBF16].encode(x)) }

// ToF8E4M3 rounds x to the nearest F8E4M3. Overflow gives NaN.
func ToF8E4M3(x float64) F8E4M3 { return F8E4M3(formats[TypeF8E4M3].encode(x)) }

// ToF8E5M2 rounds x to the nearest F8E5M2. Overflow gives an infinity.
func ToF8E5M2(x float64) F8E5M2 { return F8E5M2(formats[TypeF8E5M2].encode(x)) }

// ToF8E4M3FNUZ rounds x to the nearest F8E4M3FNUZ. Overflow gives NaN.
func ToF8E4M3FNUZ(x float64) F8E4M3FNUZ { return F8E4M3FNUZ(formats[TypeF8E4M3FNUZ].encode(x)) }

// ToF8E5M2FNUZ rounds x to the nearest F8E5M2FNUZ. Overflow gives NaN.
func ToF8E5M2FNUZ(x float64) F8E5M2FNUZ { return F8E5M2FNUZ(formats[TypeF8E5M2FNUZ].encode(x)) }

// ToF8E8M0 rounds x to the nearest power of two; ties go up. Zero, negative
// numbers and overflow give NaN, and smaller positive numbers give 2^-127.
func ToF8E8M0(x float64) F8E8M0 {
	switch {
	case !(x > 0 && x < 0x1.8p127):
		return 0xFF
	case x < 0x1p-127:
		return 0
	}
	return F8E8M0((math.Float64bits(x)+1<<51)>>52 - (1023 - 127))
}

// Float32 returns x exactly.
func (x F16) Float32() float32 {
	const exponent, rebias = 0x1F << 23, (127 - 15) << 23
	bits := uint32(x&0x7FFF) << 13
	switch bits & exponent {
	case exponent:
		bits += 2 * rebias
	case 0:
		bits = math.Float32bits(float32(x&0x3FF) * 0x1p-24)
	default:
		bits += rebias
	}
	return math.Float32frombits(bits | uint32(x&0x8000)<<16)
}

// Float32 returns x exactly.
func (x BF16) Float32() float32 { return math.Float32frombits(uint32(x) << 16) }

// Float32 returns x exactly.
func (x F8E4M3) Float32() float32 { return formats[TypeF8E4M3].decode(uint8(x)) }

// Float32 returns x exactly.
func (x F8E5M2) Float32() float32 { return (F16(x) << 8).Float32() }

// Float32 returns x exactly.
func (x F8E4M3FNUZ) Float32() float32 { return formats[TypeF8E4M3FNUZ].decode(uint8(x)) }

// Float32 returns x exactly.
func (x F8E5M2FNUZ) Float32() float32 { return formats[TypeF8E5M2FNUZ].decode(uint8(x)) }

// Float32 returns x exactly.
func (x F8E8M0) Float32() float32 {
	switch x {
	case 0:
		return 0x1p-127
	case 0xFF:
		return math.Float32frombits(nan32)
	}
	return math.Float32frombits(uint32(x) << 23)
}

func (x F16) String() string        { return decimal(x.Float32()) }
func (x BF16) String() string       { return decimal(x.Float32()) }
func (x F8E4M3) String() string     { return decimal(x.Float32()) }
func (x F8E5M2) String() string     { return decimal(x.Float32()) }
func (x F8E4M3FNUZ) String() string { return decimal(x.Float32()) }
func (x F8E5M2FNUZ) String() string { return decimal(x.Float32()) }
func (x F8E8M0) String() string     { return decimal(x.Float32()) }

func decimal(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
