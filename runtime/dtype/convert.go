package dtype

import (
	"encoding/binary"
	"fmt"
	"math"
)

// chunk is the elements converted at a time. Their float32s stay in the L1
// cache, and assembly, which cannot be preempted, returns often.
const chunk = 2048

// Convert converts the little-endian elements of src to dst, with the rounding
// of [ToF16] and its kin. Both types must be floats (see [Type.IsFloat]). The
// slices must hold the same number of elements and must not overlap; they need
// no alignment. Convert allocates nothing, and writes nothing if it fails.
func Convert(dst []byte, dstType Type, src []byte, srcType Type) error {
	if !dstType.IsFloat() || !srcType.IsFloat() {
		return fmt.Errorf("cannot convert %s to %s; only f64, f32, f16, bf16 and the f8 types convert", srcType, dstType)
	}
	dstWidth, srcWidth := int(dstType.BlockBytes()), int(srcType.BlockBytes())
	count := len(src) / srcWidth
	if len(src)%srcWidth != 0 || len(dst)%dstWidth != 0 || len(dst)/dstWidth != count {
		return fmt.Errorf("cannot convert %d bytes of %s to %d bytes of %s; both must hold the same whole number of elements",
			len(src), srcType, len(dst), dstType)
	}
	switch {
	case dstType == srcType:
		copy(dst, src)
		return nil
	case srcType == TypeF64:
		fromF64(dst, dstType, src)
		return nil
	case srcWidth == 1:
		fromF8(dst, dstType, src, srcType)
		return nil
	}
	var wide [4 * chunk]byte
	for len(src) > 0 {
		count := min(len(src)/srcWidth, chunk)
		to, from := dst[:count*dstWidth], src[:count*srcWidth]
		switch {
		case srcType == TypeF32:
			fromF32(to, dstType, from)
		case dstType == TypeF32:
			widen(to, from, srcType)
		default: // widening is exact, so this still rounds once
			widen(wide[:4*count], from, srcType)
			fromF32(to, dstType, wide[:4*count])
		}
		dst, src = dst[len(to):], src[len(from):]
	}
	return nil
}

// widen converts f16 or bf16 to f32.
func widen(dst, src []byte, srcType Type) {
	done, count := convertVectors(dst, TypeF32, src, srcType), len(src)/2
	if srcType == TypeBF16 {
		for i := done; i < count; i++ {
			store32(dst, i, uint32(load16(src, i))<<16)
		}
		return
	}
	for i := done; i < count; i++ {
		store32(dst, i, math.Float32bits(F16(load16(src, i)).Float32()))
	}
}

func fromF32(dst []byte, dstType Type, src []byte) {
	done, count := convertVectors(dst, dstType, src, TypeF32), len(src)/4
	switch dstType {
	case TypeF32:
		copy(dst, src)
	case TypeF64:
		for i := range count {
			binary.LittleEndian.PutUint64(dst[8*i:8*i+8], math.Float64bits(loadF32(src, i)))
		}
	case TypeBF16:
		for i := done; i < count; i++ {
			store16(dst, i, roundBF16(load32(src, i)))
		}
	case TypeF16:
		for i := done; i < count; i++ {
			store16(dst, i, uint16(ToF16(loadF32(src, i))))
		}
	case TypeF8E8M0:
		for i := range dst {
			dst[i] = byte(ToF8E8M0(loadF32(src, i)))
		}
	default:
		f := &formats[dstType]
		for i := range dst {
			dst[i] = byte(f.encode(loadF32(src, i)))
		}
	}
}

// roundBF16 is ToBF16 for the bits of a float32, which has the same exponent.
func roundBF16(bits uint32) uint16 {
	rounded := bits + 0x7FFF + bits>>16&1
	if bits&^(1<<31) > infinity32 {
		rounded = bits | nan32
	}
	return uint16(rounded >> 16)
}

func fromF64(dst []byte, dstType Type, src []byte) {
	switch count := len(src) / 8; dstType {
	case TypeF32:
		for i := range count {
			store32(dst, i, math.Float32bits(float32(loadF64(src, i))))
		}
	case TypeF16, TypeBF16:
		f := &formats[dstType]
		for i := range count {
			store16(dst, i, f.encode(loadF64(src, i)))
		}
	case TypeF8E8M0:
		for i := range dst {
			dst[i] = byte(ToF8E8M0(loadF64(src, i)))
		}
	default:
		f := &formats[dstType]
		for i := range dst {
			dst[i] = byte(f.encode(loadF64(src, i)))
		}
	}
}

// fromF8 converts each of the 256 codes once, and then looks elements up.
func fromF8(dst []byte, dstType Type, src []byte, srcType Type) {
	var floats [256 * 4]byte
	for code := range 256 {
		store32(floats[:], code, math.Float32bits(decodeF8(byte(code), srcType)))
	}
	var table [256 * 8]byte
	width := dstType.BlockBytes()
	fromF32(table[:256*width], dstType, floats[:])
	switch width {
	case 1:
		for i, code := range src {
			dst[i] = table[code]
		}
	case 2:
		for i, code := range src {
			store16(dst, i, load16(table[:], int(code)))
		}
	case 4:
		for i, code := range src {
			store32(dst, i, load32(table[:], int(code)))
		}
	default:
		for i, code := range src {
			*(*[8]byte)(dst[8*i : 8*i+8]) = [8]byte(table[8*int(code):])
		}
	}
}

func decodeF8(code byte, t Type) float32 {
	switch t {
	case TypeF8E5M2:
		return F8E5M2(code).Float32()
	case TypeF8E8M0:
		return F8E8M0(code).Float32()
	}
	return formats[t].decode(code)
}

func load16(b []byte, i int) uint16     { return binary.LittleEndian.Uint16(b[2*i : 2*i+2 : 2*i+2]) }
func load32(b []byte, i int) uint32     { return binary.LittleEndian.Uint32(b[4*i : 4*i+4 : 4*i+4]) }
func store16(b []byte, i int, v uint16) { binary.LittleEndian.PutUint16(b[2*i:2*i+2:2*i+2], v) }
func store32(b []byte, i int, v uint32) { binary.LittleEndian.PutUint32(b[4*i:4*i+4:4*i+4], v) }
func loadF32(b []byte, i int) float64   { return float64(math.Float32frombits(load32(b, i))) }

func loadF64(b []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(b[8*i : 8*i+8 : 8*i+8]))
}
