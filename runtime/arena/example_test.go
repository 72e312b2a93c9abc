package arena_test

import (
	"expvar"
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime/arena"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/tensor"
)

func Example() {
	scratch, err := arena.New(host.Allocator(), arena.WithLimit(1<<30))
	if err != nil {
		log.Fatal(err)
	}
	defer scratch.Close()

	for _, batch := range []int64{3, 8, 5} {
		logits, _ := tensor.Empty[float32](scratch, batch, 32000)
		fmt.Println(logits, scratch.Used())
		_ = tensor.Free(logits)
	}
	fmt.Println("regions:", scratch.Stats().Growths)
	// Output:
	// f32[3 32000] host 384000
	// f32[8 32000] host 1024000
	// f32[5 32000] host 640000
	// regions: 1
}

func ExampleArena_Stats() {
	scratch, err := arena.New(host.Allocator())
	if err != nil {
		log.Fatal(err)
	}
	defer scratch.Close()
	_, _ = scratch.Alloc(1000)

	// Give this to expvar.Publish. Stats is a slog.LogValuer too.
	variable := expvar.Func(func() any { return scratch.Stats() })
	fmt.Println(variable)
	// Output:
	// {"limit":0,"held":1048576,"in_use":1024,"requested":1000,"reserved":0,"pending":0,"peak":1024,"largest":1000,"allocs":1,"frees":0,"growths":1,"shrinks":0}
}

func ExampleNewTracingStack() {
	step := func(stack *arena.Stack) {
		input, _ := stack.AllocNamed("input", 1000)
		scores, _ := stack.AllocNamed("scores", 10000)
		_ = stack.Free(scores)
		_ = stack.Free(input)
	}
	dryRun, _ := arena.NewTracingStack()
	step(dryRun)

	stack, err := arena.NewStack(host.Allocator(), dryRun.Peak())
	if err != nil {
		log.Fatal(err)
	}
	defer stack.Close()
	step(stack)
	fmt.Println(stack.Max(), stack.AtPeak())
	// Output: 16384 [{input 4096} {scores 12288}]
}
