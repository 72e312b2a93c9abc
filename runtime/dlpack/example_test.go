//go:build (linux || darwin || windows) && (amd64 || arm64) && !android

package dlpack_test

import (
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime/dlpack"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/tensor"
)

// Here memgen plays both runtimes. Another would be given the pointer lent.
func Example() {
	weights, err := tensor.Empty[float32](host.Allocator(), 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	lent, err := dlpack.Export(weights)
	if err != nil {
		log.Fatal(err)
	}
	borrowed, err := dlpack.Import(lent)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(borrowed, borrowed.Addr() == weights.Addr())
	fmt.Println(tensor.Free(weights))
	fmt.Println(tensor.Free(borrowed), tensor.Free(weights))
	// Output:
	// f32[2 3] host true
	// memory is lent to another runtime; have it release the tensor first
	// <nil> <nil>
}
