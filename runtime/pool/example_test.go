package pool_test

import (
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/pool"
	"github.com/memgen-go/memgen/runtime/tensor"
)

func Example() {
	frames, err := pool.New(host.Allocator(), pool.WithMaxCached(64<<20))
	if err != nil {
		log.Fatal(err)
	}
	defer frames.Close()

	for range 100 {
		frame, _ := tensor.Empty[uint8](frames, 3, 224, 224)
		_ = tensor.Free(frame)
	}
	stats := frames.Stats()
	fmt.Println(stats.Allocs-stats.Growths, "hits,", stats.Held, "bytes held")
	// Output: 99 hits, 151552 bytes held
}
