package dtype

// The element types. Their numbers may change between versions; store their names.
const (
	TypeF32 Type = iota + 1
	TypeF64
	TypeF16
	TypeBF16
	TypeF8E4M3
	TypeF8E5M2
	TypeF8E4M3FNUZ
	TypeF8E5M2FNUZ
	TypeF8E8M0
	TypeBool
	TypeI8
	TypeI16
	TypeI32
	TypeI64
	TypeU8
	TypeU16
	TypeU32
	TypeU64
	TypeC64
	TypeC128
	TypeF4
	TypeF6E2M3
	TypeF6E3M2
	TypeQ4_0
	TypeQ4_1
	TypeQ5_0
	TypeQ5_1
	TypeQ8_0
	TypeQ8_1
	TypeQ2_K
	TypeQ3_K
	TypeQ4_K
	TypeQ5_K
	TypeQ6_K
	TypeQ8_K
	TypeIQ2_XXS
	TypeIQ2_XS
	TypeIQ3_XXS
	TypeIQ1_S
	TypeIQ4_NL
	TypeIQ3_S
	TypeIQ2_S
	TypeIQ4_XS
	TypeIQ1_M
	TypeTQ1_0
	TypeTQ2_0
	TypeMXFP4
	TypeNVFP4
	TypeQ1_0
	TypeQ2_0

	typeCount
)

// geometry has a row for every value of Type, so a look-up needs no bounds
// check, and an invalid Type reads as zeros.
var geometry = [256]struct {
	blockLen, blockBytes uint16
	align                uint8
}{
	TypeF32:        {1, 4, 4},
	TypeF64:        {1, 8, 8},
	TypeF16:        {1, 2, 2},
	TypeBF16:       {1, 2, 2},
	TypeF8E4M3:     {1, 1, 1},
	TypeF8E5M2:     {1, 1, 1},
	TypeF8E4M3FNUZ: {1, 1, 1},
	TypeF8E5M2FNUZ: {1, 1, 1},
	TypeF8E8M0:     {1, 1, 1},
	TypeBool:       {1, 1, 1},
	TypeI8:         {1, 1, 1},
	TypeI16:        {1, 2, 2},
	TypeI32:        {1, 4, 4},
	TypeI64:        {1, 8, 8},
	TypeU8:         {1, 1, 1},
	TypeU16:        {1, 2, 2},
	TypeU32:        {1, 4, 4},
	TypeU64:        {1, 8, 8},
	TypeC64:        {1, 8, 4},
	TypeC128:       {1, 16, 8},
	TypeF4:         {2, 1, 1},
	TypeF6E2M3:     {4, 3, 1},
	TypeF6E3M2:     {4, 3, 1},
	TypeQ4_0:       {32, 18, 2},
	TypeQ4_1:       {32, 20, 4},
	TypeQ5_0:       {32, 22, 2},
	TypeQ5_1:       {32, 24, 4},
	TypeQ8_0:       {32, 34, 2},
	TypeQ8_1:       {32, 36, 4},
	TypeQ2_K:       {256, 84, 4},
	TypeQ3_K:       {256, 110, 2},
	TypeQ4_K:       {256, 144, 4},
	TypeQ5_K:       {256, 176, 4},
	TypeQ6_K:       {256, 210, 2},
	TypeQ8_K:       {256, 292, 4},
	TypeIQ2_XXS:    {256, 66, 2},
	TypeIQ2_XS:     {256, 74, 2},
	TypeIQ3_XXS:    {256, 98, 2},
	TypeIQ1_S:      {256, 50, 2},
	TypeIQ4_NL:     {32, 18, 2},
	TypeIQ3_S:      {256, 110, 2},
	TypeIQ2_S:      {256, 82, 2},
	TypeIQ4_XS:     {256, 136, 2},
	TypeIQ1_M:      {256, 56, 1},
	TypeTQ1_0:      {256, 54, 2},
	TypeTQ2_0:      {256, 66, 2},
	TypeMXFP4:      {32, 17, 1},
	TypeNVFP4:      {64, 36, 1},
	TypeQ1_0:       {128, 18, 2},
	TypeQ2_0:       {64, 18, 2},
}

var names = [typeCount]string{
	TypeF32:        "f32",
	TypeF64:        "f64",
	TypeF16:        "f16",
	TypeBF16:       "bf16",
	TypeF8E4M3:     "f8_e4m3",
	TypeF8E5M2:     "f8_e5m2",
	TypeF8E4M3FNUZ: "f8_e4m3fnuz",
	TypeF8E5M2FNUZ: "f8_e5m2fnuz",
	TypeF8E8M0:     "f8_e8m0",
	TypeBool:       "bool",
	TypeI8:         "i8",
	TypeI16:        "i16",
	TypeI32:        "i32",
	TypeI64:        "i64",
	TypeU8:         "u8",
	TypeU16:        "u16",
	TypeU32:        "u32",
	TypeU64:        "u64",
	TypeC64:        "c64",
	TypeC128:       "c128",
	TypeF4:         "f4",
	TypeF6E2M3:     "f6_e2m3",
	TypeF6E3M2:     "f6_e3m2",
	TypeQ4_0:       "q4_0",
	TypeQ4_1:       "q4_1",
	TypeQ5_0:       "q5_0",
	TypeQ5_1:       "q5_1",
	TypeQ8_0:       "q8_0",
	TypeQ8_1:       "q8_1",
	TypeQ2_K:       "q2_k",
	TypeQ3_K:       "q3_k",
	TypeQ4_K:       "q4_k",
	TypeQ5_K:       "q5_k",
	TypeQ6_K:       "q6_k",
	TypeQ8_K:       "q8_k",
	TypeIQ2_XXS:    "iq2_xxs",
	TypeIQ2_XS:     "iq2_xs",
	TypeIQ3_XXS:    "iq3_xxs",
	TypeIQ1_S:      "iq1_s",
	TypeIQ4_NL:     "iq4_nl",
	TypeIQ3_S:      "iq3_s",
	TypeIQ2_S:      "iq2_s",
	TypeIQ4_XS:     "iq4_xs",
	TypeIQ1_M:      "iq1_m",
	TypeTQ1_0:      "tq1_0",
	TypeTQ2_0:      "tq2_0",
	TypeMXFP4:      "mxfp4",
	TypeNVFP4:      "nvfp4",
	TypeQ1_0:       "q1_0",
	TypeQ2_0:       "q2_0",
}
