package dtype_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/dtype"
)

func TestParseSpellings(t *testing.T) {
	spellings := map[dtype.Type][]string{
		dtype.TypeBF16:   {"bfloat16", "torch.bfloat16", "BFloat16", "ml_dtypes.bfloat16", " bf16\r\n"},
		dtype.TypeF32:    {"float32", "FP32", "torch.float", "np.float32"},
		dtype.TypeF16:    {"half", "torch.half", "float16"},
		dtype.TypeF8E4M3: {"f8e4m3", "float8_e4m3fn", "torch.float8_e4m3fn", "fp8-e4m3"},
		dtype.TypeF8E8M0: {"float8_e8m0fnu"},
		dtype.TypeQ4_K:   {"q4_K", "GGML_TYPE_Q4_K"},
		dtype.TypeI64:    {"torch.long"},
		dtype.TypeU8:     {"byte"},
		dtype.TypeI8:     {"numpy.byte"},
	}
	for _, each := range dtype.All() {
		spellings[each] = append(spellings[each], each.String(), strings.ToUpper(each.String()))
	}
	for want, names := range spellings {
		for _, name := range names {
			got, err := dtype.Parse(name)
			require.NoError(t, err)
			assert.Equal(t, want, got, name)
		}
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = dtype.Parse("F8_E4M3") }))
}

func TestParseRefusesWithAdvice(t *testing.T) {
	for name, advice := range map[string]string{
		"":            "use one of f32, f64",
		"__":          "use one of",
		"torch.":      "use one of",
		"q9_0":        `unknown dtype "q9_0"`,
		"int":         "give its width",
		"np.float":    "give its width",
		"fp8":         "name the format",
		"float8_e4m3": "float8_e4m3fn",
		"Q4_K_M":      "such as q4_k",
	} {
		got, err := dtype.Parse(name)
		assert.ErrorContains(t, err, advice, name)
		assert.False(t, got.Valid())
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"bf16", "torch.float8_e4m3fn", "GGML_TYPE_", "\xff", strings.Repeat("f", 2000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		parsed, err := dtype.Parse(name)
		require.Equal(t, err == nil, parsed.Valid())
		if err != nil {
			require.Less(t, len(err.Error()), 1500)
		}
	})
}
