package dtype

import "math"

const (
	nan32      = 0x7FC00000
	infinity32 = 0x7F800000
	infinity64 = 0x7FF << 52
)

// format describes a small signed float. Its codes are given without the sign.
type format struct {
	mantissa, bias uint8
	sign           uint16
	overflow       uint16 // the code after the largest finite one
	nan            uint16
	// zeroSign is sign, or 0 where negative zero's code means NaN.
	zeroSign uint16
}

var formats = [...]format{
	TypeF16:        {mantissa: 10, bias: 15, sign: 0x8000, overflow: 0x7C00, nan: 0x7E00, zeroSign: 0x8000},
	TypeBF16:       {mantissa: 7, bias: 127, sign: 0x8000, overflow: 0x7F80, nan: 0x7FC0, zeroSign: 0x8000},
	TypeF8E4M3:     {mantissa: 3, bias: 7, sign: 0x80, overflow: 0x7F, nan: 0x7F, zeroSign: 0x80},
	TypeF8E5M2:     {mantissa: 2, bias: 15, sign: 0x80, overflow: 0x7C, nan: 0x7E, zeroSign: 0x80},
	TypeF8E4M3FNUZ: {mantissa: 3, bias: 8, sign: 0x80, overflow: 0x80, nan: 0x80},
	TypeF8E5M2FNUZ: {mantissa: 2, bias: 16, sign: 0x80, overflow: 0x80, nan: 0x80},
}

// encode rounds x to the nearest code, ties to even.
func (f *format) encode(x float64) uint16 {
	bits := math.Float64bits(x)
	magnitude := bits &^ (1 << 63)
	negative := uint16(int64(bits) >> 63)
	dropped := (52 - f.mantissa) & 63
	rebias := (1023 - uint64(f.bias)) << 52

	if magnitude < rebias+1<<52 {
		// Below the normal range, add a number whose last place is the smallest
		// subnormal: the addition rounds, and leaves the code in the low bits.
		big := rebias + (1+uint64(dropped))<<52
		code := uint16(math.Float64bits(math.Float64frombits(magnitude) + math.Float64frombits(big)))
		if code == 0 {
			return negative & f.zeroSign
		}
		return code | negative&f.sign
	}
	if magnitude > infinity64 {
		return f.nan | negative&f.sign
	}
	// A carry out of the mantissa raises the exponent, as it should.
	code := (magnitude - rebias + 1<<dropped>>1 - 1 + magnitude>>dropped&1) >> dropped
	return uint16(min(code, uint64(f.overflow))) | negative&f.sign
}

// decode reads a code of an 8-bit format that has no infinities.
func (f *format) decode(code uint8) float32 {
	magnitude, sign := uint32(code&0x7F), uint32(code&0x80)<<24
	rebias := 127 - uint32(f.bias)
	switch {
	case uint16(code) == f.nan || magnitude == uint32(f.nan):
		return math.Float32frombits(nan32 | sign)
	case magnitude>>f.mantissa == 0:
		smallest := math.Float32frombits((rebias + 1 - uint32(f.mantissa)) << 23)
		return math.Float32frombits(math.Float32bits(float32(magnitude)*smallest) | sign)
	}
	return math.Float32frombits((magnitude<<(23-f.mantissa) + rebias<<23) | sign)
}
