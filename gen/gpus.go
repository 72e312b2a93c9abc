package gen

import (
	"io"

	"github.com/memgen-go/memgen/gen/internal/gpus"
)

// GPUs lists the cards that are known by name, and those in this machine. A
// machine with no GPU is no error: the list says why it has none.
func GPUs(w io.Writer) error {
	machine, reason := gpus.Machine()
	return gpus.Write(w, machine, reason)
}
