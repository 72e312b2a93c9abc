package dtype

import "sync"

// The CPU is asked on first use: in a virtual machine, CPUID is slow.
var (
	detectOnce sync.Once
	hasVectors bool
)

// convertVectors converts whole groups of 8 elements between f32 and f16 or
// bf16, where the CPU has AVX2 and F16C. It returns the elements converted.
func convertVectors(dst []byte, dstType Type, src []byte, srcType Type) int {
	groups := len(src) / int(8*srcType.BlockBytes())
	detectOnce.Do(func() { hasVectors = detectVectors() })
	switch {
	case !hasVectors || groups == 0:
		return 0
	case srcType == TypeF16 && dstType == TypeF32:
		widenF16(&dst[0], &src[0], groups)
	case srcType == TypeBF16 && dstType == TypeF32:
		widenBF16(&dst[0], &src[0], groups)
	case srcType == TypeF32 && dstType == TypeF16:
		narrowF16(&dst[0], &src[0], groups)
	case srcType == TypeF32 && dstType == TypeBF16:
		narrowBF16(&dst[0], &src[0], groups)
	default:
		return 0
	}
	return 8 * groups
}

func detectVectors() bool

//go:noescape
func widenF16(dst, src *byte, groups int)

//go:noescape
func widenBF16(dst, src *byte, groups int)

//go:noescape
func narrowF16(dst, src *byte, groups int)

//go:noescape
func narrowBF16(dst, src *byte, groups int)
