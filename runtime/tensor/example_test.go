package tensor_test

import (
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/tensor"
)

func ExampleEmpty() {
	x, err := tensor.Empty[dtype.BF16](host.Allocator(), 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	if err := tensor.Fill(x, dtype.ToBF16(0.5)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	fmt.Println(x.Slice())
	if err := tensor.Free(x); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.Slice())
	// Output:
	// bf16[2 2] host
	// [0.5 0.5 0.5 0.5] <nil>
	// [] memory is closed or was never allocated
}

func ExampleView() {
	matrix, err := tensor.Wrap([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	const rowBytes = 3 * 4
	secondRow, err := tensor.View[float32](matrix, rowBytes, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(secondRow.Slice())
	// Output: [4 5 6] <nil>
}
