package device

import (
	"fmt"
	"strings"
)

// Kind says where memory lives and who can touch it.
type Kind uint8

// The kinds of memory. All but Host need a CUDA driver.
const (
	Host          Kind = iota // ordinary pageable memory
	Device                    // GPU memory, which the CPU cannot touch
	Managed                   // unified memory, which migrates between CPU and GPU
	Pinned                    // page-locked host memory, for fast copies
	WriteCombined             // page-locked host memory that is fast to upload and slow for the CPU to read
)

var kindNames = [...]string{"host", "device", "managed", "pinned", "writecombined"}

// ParseKind reads a kind's name, in any letter case.
func ParseKind(name string) (Kind, error) {
	for kind, known := range kindNames {
		if strings.EqualFold(name, known) {
			return Kind(kind), nil
		}
	}
	return Host, fmt.Errorf("unknown kind %q; use one of %s", name, strings.Join(kindNames[:], ", "))
}

// String returns the name that a kind= option uses.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return kindNames[k]
}

// HostAccessible reports whether the CPU may read and write memory of this kind.
func (k Kind) HostAccessible() bool { return k != Device }

// MarshalText implements [encoding.TextMarshaler].
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Kind) UnmarshalText(text []byte) error {
	kind, err := ParseKind(string(text))
	if err != nil {
		return err
	}
	*k = kind
	return nil
}
