package checkpoint_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/checkpoint"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/tensor"
)

//go:generate go tool memgen

type Classifier struct {
	runtime.Plan
	Weight []float32 `shape:"2, 3" mem:"name=fc.weight"`
	Bias   []float32 `shape:"2" mem:"name=fc.bias"`
}

// AnyWeight is f16 unless a checkpoint says otherwise.
type AnyWeight struct {
	runtime.Plan
	Weight tensor.Any `shape:"2, 3" mem:"name=fc.weight,dtype=f16"`
}

type HalfWeight struct {
	runtime.Plan
	Weight []dtype.BF16 `shape:"2, 3" mem:"name=fc.weight"`
}

// saveClassifier returns a folder that holds a checkpoint.
func saveClassifier() string {
	folder, err := os.MkdirTemp("", "checkpoint")
	if err != nil {
		log.Panic(err)
	}
	var m Classifier
	if err := m.Alloc(); err != nil {
		log.Panic(err)
	}
	defer m.Close()
	copy(m.Weight, []float32{1, 2, 3, 4, 5, 6})
	path := filepath.Join(folder, "model.safetensors")
	if err := checkpoint.Save(context.Background(), path, &m, checkpoint.WithMetadata(map[string]string{"epoch": "3"})); err != nil {
		log.Panic(err)
	}
	return folder
}

func Example() {
	folder := saveClassifier()
	defer os.RemoveAll(folder)

	var m Classifier
	if err := m.Alloc(); err != nil {
		log.Panic(err)
	}
	defer m.Close()
	if err := checkpoint.Load(context.Background(), folder, &m, checkpoint.Strict()); err != nil {
		fmt.Println(err)
	}
	fmt.Println(m.Weight, m.Bias)
	// Output: [1 2 3 4 5 6] [0 0]
}

func ExampleConvert() {
	folder := saveClassifier()
	defer os.RemoveAll(folder)

	var m HalfWeight
	if err := m.Alloc(); err != nil {
		log.Panic(err)
	}
	defer m.Close()
	skipped := checkpoint.OnExtra(func(names []string) { fmt.Println("not loaded:", names) })
	if err := checkpoint.Load(context.Background(), folder, &m, checkpoint.Convert(), skipped); err != nil {
		fmt.Println(err)
	}
	fmt.Println(m.Weight)
	// Output:
	// not loaded: [fc.bias]
	// [1 2 3 4 5 6]
}

func ExampleDTypesFrom() {
	folder := saveClassifier()
	defer os.RemoveAll(folder)

	var m AnyWeight
	if err := m.Alloc(checkpoint.DTypesFrom(folder)); err != nil {
		log.Panic(err)
	}
	defer m.Close()
	fmt.Println(m.Weight.DType(), checkpoint.Load(context.Background(), folder, &m))
	// Output: f32 <nil>
}

func ExampleReadHeader() {
	folder := saveClassifier()
	defer os.RemoveAll(folder)

	header, err := checkpoint.ReadHeader(folder)
	if err != nil {
		log.Panic(err)
	}
	for _, t := range header.Tensors {
		fmt.Println(t.Name, t.DType, t.Shape)
	}
	fmt.Println(header.Metadata.String("epoch"))
	// Output:
	// fc.weight f32 [2 3]
	// fc.bias f32 [2]
	// 3 <nil>
}
