package runtime_test

import (
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/tensor"
)

//go:generate go tool memgen

type Config struct {
	Batch int `mem:"upto=8"`
}

type Model struct {
	runtime.Plan `mem:"config=Config" dims:"Dim=64"`
	Layers       [2]tensor.Of[dtype.BF16] `shape:"Dim, Dim"`
	Output       []float32                `shape:"cfg.Batch, Dim"`
}

func Example() {
	var m Model
	if err := m.Alloc(Config{Batch: 1}, runtime.Prefault()); err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	base := runtime.Buffer(&m, device.Host).Addr()
	for path, t := range runtime.Tensors(&m) {
		fmt.Println(path, t.Shape(), "at", t.Addr()-base)
	}
	for _, batch := range []int{8, 9} {
		err := m.Reshape(Config{Batch: batch})
		fmt.Println(len(m.Output), runtime.Stats(&m).FallbackBytes, err)
	}
	// Output:
	// Layers[0] [64 64] at 0
	// Layers[1] [64 64] at 8192
	// Output [1 64] at 16384
	// 512 0 <nil>
	// 576 2304 <nil>
}
