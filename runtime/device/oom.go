package device

import (
	"fmt"
	"strings"

	"github.com/memgen-go/memgen/internal/bytesize"
)

// OutOfMemoryError is an allocation that was refused. It matches
// [ErrOutOfMemory].
type OutOfMemoryError struct {
	Kind      Kind
	Requested int64
	// Free is the bytes that were free, or -1 where that is unknown.
	Free int64
	// Detail is what else the allocator knows, such as who holds the memory.
	Detail string
}

func (e *OutOfMemoryError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "out of %s memory: asked for %s", e.Kind, bytesize.Exact(e.Requested))
	if e.Free >= 0 {
		fmt.Fprintf(&text, " with %s free", bytesize.Exact(e.Free))
	}
	if e.Detail != "" {
		fmt.Fprintf(&text, " (%s)", e.Detail)
	}
	text.WriteString("; free some, or use a smaller model, batch or dtype")
	return text.String()
}

// Unwrap returns [ErrOutOfMemory].
func (e *OutOfMemoryError) Unwrap() error { return ErrOutOfMemory }
