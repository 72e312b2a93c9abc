package nvml_test

import (
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime/cuda"
	"github.com/memgen-go/memgen/runtime/cuda/nvml"
)

// Find out whether a model fits before making a context or reading any weights.
func ExampleMonitor_CheckFit() {
	gpu, err := cuda.Default()
	if err != nil {
		log.Fatal(err)
	}
	monitor, err := nvml.Open(gpu)
	if err != nil {
		log.Fatal(err)
	}
	const modelBytes = 16 << 30 // the constant that memgen generates for a plan
	if err := monitor.CheckFit(modelBytes); err != nil {
		log.Fatal(err)
	}
}

func ExampleProcess_String() {
	fmt.Println(nvml.Process{PID: 5000001, Name: "python3", Bytes: 3 << 29})
	// Output: python3 [pid 5000001] 1.50 GiB
}
