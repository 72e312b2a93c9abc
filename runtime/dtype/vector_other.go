//go:build !amd64

package dtype

func convertVectors([]byte, Type, []byte, Type) int { return 0 }
