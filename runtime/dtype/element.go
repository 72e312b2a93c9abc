package dtype

// Element is any type that a tensor can hold.
type Element interface {
	float32 | float64 | F16 | BF16 | F8E4M3 | F8E5M2 | F8E4M3FNUZ | F8E5M2FNUZ | F8E8M0 |
		bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | complex64 | complex128 |
		F4 | F6E2M3 | F6E3M2 |
		Q4_0 | Q4_1 | Q5_0 | Q5_1 | Q8_0 | Q8_1 | Q2_K | Q3_K | Q4_K | Q5_K | Q6_K | Q8_K |
		IQ2_XXS | IQ2_XS | IQ3_XXS | IQ1_S | IQ4_NL | IQ3_S | IQ2_S | IQ4_XS | IQ1_M |
		TQ1_0 | TQ2_0 | MXFP4 | NVFP4 | Q1_0 | Q2_0
}

// Of returns the Type of T.
func Of[T Element]() Type {
	switch any((*T)(nil)).(type) {
	case *float32:
		return TypeF32
	case *float64:
		return TypeF64
	case *F16:
		return TypeF16
	case *BF16:
		return TypeBF16
	case *F8E4M3:
		return TypeF8E4M3
	case *F8E5M2:
		return TypeF8E5M2
	case *F8E4M3FNUZ:
		return TypeF8E4M3FNUZ
	case *F8E5M2FNUZ:
		return TypeF8E5M2FNUZ
	case *F8E8M0:
		return TypeF8E8M0
	case *bool:
		return TypeBool
	case *int8:
		return TypeI8
	case *int16:
		return TypeI16
	case *int32:
		return TypeI32
	case *int64:
		return TypeI64
	case *uint8:
		return TypeU8
	case *uint16:
		return TypeU16
	case *uint32:
		return TypeU32
	case *uint64:
		return TypeU64
	case *complex64:
		return TypeC64
	case *complex128:
		return TypeC128
	case *F4:
		return TypeF4
	case *F6E2M3:
		return TypeF6E2M3
	case *F6E3M2:
		return TypeF6E3M2
	case *Q4_0:
		return TypeQ4_0
	case *Q4_1:
		return TypeQ4_1
	case *Q5_0:
		return TypeQ5_0
	case *Q5_1:
		return TypeQ5_1
	case *Q8_0:
		return TypeQ8_0
	case *Q8_1:
		return TypeQ8_1
	case *Q2_K:
		return TypeQ2_K
	case *Q3_K:
		return TypeQ3_K
	case *Q4_K:
		return TypeQ4_K
	case *Q5_K:
		return TypeQ5_K
	case *Q6_K:
		return TypeQ6_K
	case *Q8_K:
		return TypeQ8_K
	case *IQ2_XXS:
		return TypeIQ2_XXS
	case *IQ2_XS:
		return TypeIQ2_XS
	case *IQ3_XXS:
		return TypeIQ3_XXS
	case *IQ1_S:
		return TypeIQ1_S
	case *IQ4_NL:
		return TypeIQ4_NL
	case *IQ3_S:
		return TypeIQ3_S
	case *IQ2_S:
		return TypeIQ2_S
	case *IQ4_XS:
		return TypeIQ4_XS
	case *IQ1_M:
		return TypeIQ1_M
	case *TQ1_0:
		return TypeTQ1_0
	case *TQ2_0:
		return TypeTQ2_0
	case *MXFP4:
		return TypeMXFP4
	case *NVFP4:
		return TypeNVFP4
	case *Q1_0:
		return TypeQ1_0
	case *Q2_0:
		return TypeQ2_0
	}
	return 0
}
