package dtype_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/memgen-go/memgen/runtime/dtype"
)

var floatTypes = slices.DeleteFunc(dtype.All(), func(t dtype.Type) bool { return !t.IsFloat() })

func smallFor(t dtype.Type) *small {
	return &smalls[slices.IndexFunc(smalls, func(s small) bool { return s.is == t })]
}

// values reads data one element at a time, without Convert.
func values(data []byte, t dtype.Type) []float64 {
	out := make([]float64, len(data)/int(t.BlockBytes()))
	switch t.BlockBytes() {
	case 8:
		for i := range out {
			out[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
		}
	case 4:
		for i := range out {
			out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
	case 2:
		for i, s := 0, smallFor(t); i < len(out); i++ {
			out[i] = s.decode(int(binary.LittleEndian.Uint16(data[2*i:])))
		}
	default:
		for i, s := 0, smallFor(t); i < len(out); i++ {
			out[i] = s.decode(int(data[i]))
		}
	}
	return out
}

func rounder(t dtype.Type) func(float64) float64 {
	switch t {
	case dtype.TypeF64:
		return func(x float64) float64 { return x }
	case dtype.TypeF32:
		return func(x float64) float64 { return float64(float32(x)) }
	}
	s := smallFor(t)
	return func(x float64) float64 { return s.decode(s.encode(x)) }
}

// samples is every code of a small float. For f32 and f64 it is every exponent
// of f32, with mantissas at and beside each place where a narrower type rounds.
func samples(t dtype.Type) (data []byte) {
	if t.BlockBytes() <= 2 {
		for code := range smallFor(t).codes() {
			data = append(data, []byte{byte(code), byte(code >> 8)}[:t.BlockBytes()]...)
		}
		return data
	}
	for top := range uint32(1 << 9) {
		for place := 12; place < 23; place++ {
			for _, tie := range []uint32{1 << place, 3 << place, 1<<23 - 1<<place, 0} {
				for _, step := range []int64{-1, 0, 1} {
					bits := top<<23 | tie&(1<<23-1)
					if t == dtype.TypeF32 {
						data = binary.LittleEndian.AppendUint32(data, bits+uint32(step))
					} else {
						data = binary.LittleEndian.AppendUint64(data, math.Float64bits(float64(math.Float32frombits(bits)))+uint64(step))
					}
				}
			}
		}
	}
	return data
}

func convert(t require.TestingT, to dtype.Type, src []byte, from dtype.Type) []byte {
	size := len(src) / int(from.BlockBytes()) * int(to.BlockBytes())
	guarded := bytes.Repeat([]byte{0xA5}, size+2)
	require.NoError(t, dtype.Convert(guarded[1:size+1], to, src, from))
	require.Equal(t, []byte{0xA5, 0xA5}, []byte{guarded[0], guarded[size+1]})
	return guarded[1 : size+1]
}

func requireConverts(t require.TestingT, to dtype.Type, src []byte, from dtype.Type) {
	got, round := values(convert(t, to, src, from), to), rounder(to)
	for i, x := range values(src, from) {
		if !same(got[i], round(x)) {
			require.Failf(t, "wrong conversion", "%s %x became %s %x, want %x", from, x, to, got[i], round(x))
		}
	}
}

func TestConvertEveryPair(t *testing.T) {
	require.Len(t, floatTypes, 9)
	for _, from := range floatTypes {
		src := samples(from)
		for _, to := range floatTypes {
			requireConverts(t, to, src, from)
		}
	}
}

func TestConvertAnyLengthAndAlignment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.SampledFrom(floatTypes).Draw(t, "from")
		count := rapid.IntRange(0, 2100).Draw(t, "count")
		skew := rapid.IntRange(0, 7).Draw(t, "skew")
		src := make([]byte, skew+count*int(from.BlockBytes()))[skew:]
		_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")}).Read(src)
		for _, to := range floatTypes {
			requireConverts(t, to, src, from)
		}
	})
}

func TestConvertRefusesAndWritesNothing(t *testing.T) {
	dst, src := make([]byte, 8), bytes.Repeat([]byte{1}, 8)
	assert.ErrorContains(t, dtype.Convert(dst, dtype.TypeI32, src, dtype.TypeF32), "cannot convert f32 to i32")
	assert.ErrorContains(t, dtype.Convert(dst, dtype.TypeF32, src, dtype.TypeF4), "cannot convert f4 to f32")
	assert.ErrorContains(t, dtype.Convert(dst, 0, src, 0), "cannot convert")
	assert.ErrorContains(t, dtype.Convert(dst, dtype.TypeF32, src, dtype.TypeF16), "same whole number")
	assert.ErrorContains(t, dtype.Convert(dst, dtype.TypeF32, src[:5], dtype.TypeF16), "same whole number")
	assert.ErrorContains(t, dtype.Convert(dst[:5], dtype.TypeF32, src[:2], dtype.TypeF16), "same whole number")
	assert.Equal(t, make([]byte, 8), dst)
}

func TestConvertAllocatesNothing(t *testing.T) {
	dst, src := make([]byte, 8*50), make([]byte, 8*50)
	for _, from := range floatTypes {
		for _, to := range floatTypes {
			assert.Zero(t, testing.AllocsPerRun(1, func() {
				_ = dtype.Convert(dst[:50*to.BlockBytes()], to, src[:50*from.BlockBytes()], from)
			}), "%s to %s", from, to)
		}
	}
}

func BenchmarkConvert(b *testing.B) {
	const count = 1 << 16
	random := rand.New(rand.NewPCG(1, 2))
	var weights []byte
	for range count {
		weights = binary.LittleEndian.AppendUint64(weights, math.Float64bits(0.02*random.NormFloat64()))
	}
	common := []dtype.Type{dtype.TypeF32, dtype.TypeF16, dtype.TypeBF16, dtype.TypeF8E4M3}
	for _, from := range common {
		for _, to := range common {
			src, dst := convert(b, from, weights, dtype.TypeF64), make([]byte, count*to.BlockBytes())
			b.Run(fmt.Sprintf("%s-%s", from, to), func(b *testing.B) {
				for b.Loop() {
					_ = dtype.Convert(dst, to, src, from)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/count, "ns/element")
			})
		}
	}
}
