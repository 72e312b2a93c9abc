package runtime_test

import (
	"fmt"
	"os"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
)

func ExampleTracker() {
	tracker := runtime.NewTracker(runtime.TrackerConfig{})
	defer tracker.Close()

	if _, err := tracker.Context("weights").Alloc("embed", device.Host, dtype.TypeBF16, 32000, 512); err != nil {
		panic(err)
	}
	adam := tracker.Context("optimizer").Context("adam")
	if _, err := adam.AllocShard("moment", device.Host, dtype.TypeF32, 0, 4, 32000, 512); err != nil {
		panic(err)
	}
	fmt.Println(adam.Stats().Total, "of", tracker.Stats().Total)
	_ = tracker.WriteLargest(os.Stdout, 10)
	// Output:
	// 16384000 of 49152000
	// SIZE       KIND  CONTEXT         NAME
	// 31.25 MiB  host  weights         embed bf16[32000 512]
	// 15.62 MiB  host  optimizer/adam  moment f32[8000 512]
}
