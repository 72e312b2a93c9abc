package runtime_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/tensor"
)

func ExampleLazy() {
	var (
		lazy    runtime.Lazy
		bias    tensor.Of[float32]
		experts = make([]tensor.Any, 2)
	)
	if err := errors.Join(runtime.LazyAdd(&lazy, &bias, 100), lazy.AddAll(experts, dtype.TypeBF16, 64, 48)); err != nil {
		log.Fatal(err)
	}
	backing, err := lazy.Commit(host.Allocator())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = tensor.Free(backing) }()

	fmt.Println(experts[1], "at", experts[1].Addr()-backing.Addr(), "of", backing.NumBytes())
	// Output: bf16[64 48] host at 12288 of 20480
}
