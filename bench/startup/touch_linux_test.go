package startup

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/bench/internal/compare"
	"github.com/memgen-go/memgen/runtime"
)

const touchVariable = "MEMGEN_BENCH_TOUCH"

// TestMain also serves as the fresh process that each sample of BenchmarkTouch needs.
func TestMain(m *testing.M) {
	if way := os.Getenv(touchVariable); way != "" {
		start := time.Now()
		touchWays[way]()
		fmt.Print(int64(time.Since(start)))
		return
	}
	m.Run()
}

var (
	touchWays = map[string]func(){
		"make":     touchMade,
		"hand":     touchByHand,
		"plan":     func() { touchPlan() },
		"prefault": func() { touchPlan(runtime.Prefault()) },
	}
	made [][]byte
)

func touch(data []byte) {
	for i := 0; i < len(data); i += 4096 {
		data[i] = 1
	}
}

func touchMade() {
	sizes := []int{vocab * dim}
	for range layers {
		sizes = append(sizes, dim, dim*dim, kvDim*dim, kvDim*dim, dim*dim, dim, hidden*dim, hidden*dim, dim*hidden)
	}
	for _, elements := range append(sizes, dim, vocab*dim) {
		made = append(made, make([]byte, 2*elements))
	}
	for _, data := range made {
		touch(data)
	}
}

func touchByHand() {
	var m byHand
	must(m.alloc())
	touch(m.mapping)
}

func touchPlan(opts ...runtime.Option) {
	var m inArray
	must(m.Alloc(opts...))
	for _, tensor := range runtime.Tensors(&m) {
		data, err := tensor.Bytes()
		must(err)
		touch(data)
	}
}

// Target: make/plan at least 8, for 1 GiB allocated and every page written.
// make/hand is what the kernel's huge pages allow on this machine.
func BenchmarkTouch(b *testing.B) {
	sample := func(way string) func() time.Duration {
		return func() time.Duration {
			var elapsed int64
			// A virtual machine may have given idle pages back; the first run fetches them.
			for range 2 {
				child := exec.Command(os.Args[0])
				child.Env = append(os.Environ(), touchVariable+"="+way)
				output, err := child.Output()
				require.NoError(b, err)
				elapsed, err = strconv.ParseInt(string(output), 10, 64)
				require.NoError(b, err)
			}
			return time.Duration(elapsed)
		}
	}
	for b.Loop() {
		times := compare.Medians(7, sample("make"), sample("plan"), sample("prefault"), sample("hand"))
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[0]/1e6, "make-ms")
		b.ReportMetric(times[1]/1e6, "plan-ms")
		b.ReportMetric(times[0]/times[1], "make/plan")
		b.ReportMetric(times[0]/times[2], "make/prefault")
		b.ReportMetric(times[0]/times[3], "make/hand")
	}
}
