package dtype

// Floats narrower than a byte, packed as safetensors stores them.
type (
	// F4 is two 4-bit floats (E2M1).
	F4 struct{ Bytes [1]byte }
	// F6E2M3 is four 6-bit floats with 2 exponent bits.
	F6E2M3 struct{ Bytes [3]byte }
	// F6E3M2 is four 6-bit floats with 3 exponent bits.
	F6E3M2 struct{ Bytes [3]byte }
)

// The quantised blocks of ggml, each with the size and alignment of its C
// struct. memgen places and moves them, and leaves their decoding to kernels.
type (
	// Q4_0 is a block of 32 elements.
	Q4_0 struct {
		_     align2
		Bytes [18]byte
	}
	// Q4_1 is a block of 32 elements.
	Q4_1 struct {
		_     align4
		Bytes [20]byte
	}
	// Q5_0 is a block of 32 elements.
	Q5_0 struct {
		_     align2
		Bytes [22]byte
	}
	// Q5_1 is a block of 32 elements.
	Q5_1 struct {
		_     align4
		Bytes [24]byte
	}
	// Q8_0 is a block of 32 elements.
	Q8_0 struct {
		_     align2
		Bytes [34]byte
	}
	// Q8_1 is a block of 32 elements.
	Q8_1 struct {
		_     align4
		Bytes [36]byte
	}
	// Q2_K is a block of 256 elements.
	Q2_K struct {
		_     align4
		Bytes [84]byte
	}
	// Q3_K is a block of 256 elements.
	Q3_K struct {
		_     align2
		Bytes [110]byte
	}
	// Q4_K is a block of 256 elements.
	Q4_K struct {
		_     align4
		Bytes [144]byte
	}
	// Q5_K is a block of 256 elements.
	Q5_K struct {
		_     align4
		Bytes [176]byte
	}
	// Q6_K is a block of 256 elements.
	Q6_K struct {
		_     align2
		Bytes [210]byte
	}
	// Q8_K is a block of 256 elements.
	Q8_K struct {
		_     align4
		Bytes [292]byte
	}
	// IQ2_XXS is a block of 256 elements.
	IQ2_XXS struct {
		_     align2
		Bytes [66]byte
	}
	// IQ2_XS is a block of 256 elements.
	IQ2_XS struct {
		_     align2
		Bytes [74]byte
	}
	// IQ3_XXS is a block of 256 elements.
	IQ3_XXS struct {
		_     align2
		Bytes [98]byte
	}
	// IQ1_S is a block of 256 elements.
	IQ1_S struct {
		_     align2
		Bytes [50]byte
	}
	// IQ4_NL is a block of 32 elements.
	IQ4_NL struct {
		_     align2
		Bytes [18]byte
	}
	// IQ3_S is a block of 256 elements.
	IQ3_S struct {
		_     align2
		Bytes [110]byte
	}
	// IQ2_S is a block of 256 elements.
	IQ2_S struct {
		_     align2
		Bytes [82]byte
	}
	// IQ4_XS is a block of 256 elements.
	IQ4_XS struct {
		_     align2
		Bytes [136]byte
	}
	// IQ1_M is a block of 256 elements.
	IQ1_M struct{ Bytes [56]byte }
	// TQ1_0 is a block of 256 elements.
	TQ1_0 struct {
		_     align2
		Bytes [54]byte
	}
	// TQ2_0 is a block of 256 elements.
	TQ2_0 struct {
		_     align2
		Bytes [66]byte
	}
	// MXFP4 is a block of 32 elements.
	MXFP4 struct{ Bytes [17]byte }
	// NVFP4 is a block of 64 elements.
	NVFP4 struct{ Bytes [36]byte }
	// Q1_0 is a block of 128 elements.
	Q1_0 struct {
		_     align2
		Bytes [18]byte
	}
	// Q2_0 is a block of 64 elements.
	Q2_0 struct {
		_     align2
		Bytes [18]byte
	}
)

// A first field of these types aligns a struct and takes no room.
type (
	align2 [0]uint16
	align4 [0]uint32
)
