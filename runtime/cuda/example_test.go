package cuda_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime/cuda"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/host"
)

// Use the GPU if there is one, and the host if not.
func Example() {
	allocator := host.Allocator()
	gpu, err := cuda.Default()
	if err == nil {
		allocator, err = gpu.Allocator(device.Device)
	}
	if err != nil && !errors.Is(err, cuda.ErrUnavailable) {
		log.Fatal(err)
	}

	buffer, err := allocator.Alloc(1 << 20)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(buffer.Size, buffer.Fill(0), allocator.Free(buffer))
	// Output: 1048576 <nil> <nil>
}

func ExampleList() {
	cards, err := cuda.List()
	if err != nil {
		log.Fatal(err)
	}
	for _, card := range cards {
		fmt.Println(card.Ordinal, card.Name, card.Total)
	}
}

// Queue a copy behind another library's kernels, on its stream.
func ExampleGPU_WrapStream() {
	var (
		theirStream    uintptr       // such as PyTorch's torch.cuda.Stream.cuda_stream
		logits, result device.Buffer // device and pinned memory
	)
	gpu, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	stream, err := gpu.WrapStream(theirStream)
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Close()
	fmt.Println(errors.Join(stream.Copy(result, logits), stream.Synchronize()))
}
