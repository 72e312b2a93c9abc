package dtype

import (
	"fmt"
	"strings"
)

// Parse reads a type's name as memgen, Go, safetensors, ggml, NumPy or PyTorch
// spells it: bf16, BF16, bfloat16 and torch.bfloat16 are all [TypeBF16].
// Letter case, underscores and hyphens make no difference.
func Parse(name string) (Type, error) {
	var scratch [32]byte
	key := appendKey(scratch[:0], strings.TrimSpace(name))
	for _, prefix := range [...]string{"dtype.", "torch.", "numpy.", "np.", "jnp.", "mldtypes.", "ggmltype"} {
		if len(key) > len(prefix) && string(key[:len(prefix)]) == prefix {
			if t := libraryAlias(string(key)); t != 0 {
				return t, nil
			}
			key = key[len(prefix):]
			break
		}
	}
	if t := alias(string(key)); t != 0 {
		return t, nil
	}
	var known [16]byte
	for t := Type(1); t < typeCount && len(key) > 0; t++ {
		if names[t][0] == key[0] && string(appendKey(known[:0], names[t])) == string(key) {
			return t, nil
		}
	}
	return 0, fmt.Errorf("unknown dtype %.64q; %s", name, advice(string(key)))
}

// appendKey appends name in lower case, without its separators.
func appendKey(key []byte, name string) []byte {
	for i := range len(name) {
		switch c := name[i]; {
		case 'A' <= c && c <= 'Z':
			key = append(key, c-'A'+'a')
		case c != '_' && c != '-':
			key = append(key, c)
		}
	}
	return key
}

func alias(key string) Type {
	switch key {
	case "float64", "fp64", "double":
		return TypeF64
	case "float32", "fp32":
		return TypeF32
	case "float16", "fp16", "half":
		return TypeF16
	case "bfloat16":
		return TypeBF16
	case "float8e4m3fn", "f8e4m3fn", "fp8e4m3", "fp8e4m3fn":
		return TypeF8E4M3
	case "float8e5m2", "fp8e5m2":
		return TypeF8E5M2
	case "float8e4m3fnuz":
		return TypeF8E4M3FNUZ
	case "float8e5m2fnuz":
		return TypeF8E5M2FNUZ
	case "float8e8m0fnu", "f8e8m0fnu":
		return TypeF8E8M0
	case "float4e2m1fn", "f4e2m1":
		return TypeF4
	case "float6e2m3fn":
		return TypeF6E2M3
	case "float6e3m2fn":
		return TypeF6E3M2
	case "int8":
		return TypeI8
	case "int16":
		return TypeI16
	case "int32", "rune":
		return TypeI32
	case "int64":
		return TypeI64
	case "uint8", "byte":
		return TypeU8
	case "uint16":
		return TypeU16
	case "uint32":
		return TypeU32
	case "uint64":
		return TypeU64
	case "complex64":
		return TypeC64
	case "complex128":
		return TypeC128
	}
	return 0
}

// libraryAlias knows the names whose meaning is clear only with their prefix.
func libraryAlias(key string) Type {
	switch key {
	case "torch.float":
		return TypeF32
	case "torch.short":
		return TypeI16
	case "torch.int":
		return TypeI32
	case "torch.long":
		return TypeI64
	case "np.byte", "numpy.byte":
		return TypeI8
	}
	return 0
}

func advice(key string) string {
	switch key {
	case "float", "int", "uint", "long", "short", "complex":
		return "give its width, as in f32, i64 or u8"
	case "f8", "fp8", "float8":
		return "name the format, as in f8_e4m3 or f8_e5m2"
	case "float8e4m3":
		return "ml_dtypes gives that name to a format with infinities; the usual one is float8_e4m3fn, or f8_e4m3"
	case "q2ks", "q3ks", "q3km", "q3kl", "q4ks", "q4km", "q5ks", "q5km":
		return "that names a file's mix of types; use one tensor's type, such as " + key[:2] + "_k"
	}
	return "use one of " + strings.Join(names[1:], ", ")
}
