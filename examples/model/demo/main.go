// Demo allocates Llama-3.2-1B, or the model of a config.json given as its
// argument, and prints the layout and the time taken.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/memgen-go/memgen/examples/model"
	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/cuda"
	"github.com/memgen-go/memgen/runtime/device"
)

var llama1B = model.Config{
	ModelType: "llama", Vocab: 128256, Dim: 2048, Layers: 16, Heads: 32, KVHeads: 8, Hidden: 8192, Tied: true, SparseStep: 1,
}

func main() {
	log.SetFlags(0)
	if err := run(os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, args []string) error {
	name, cfg := "Llama-3.2-1B", llama1B
	if len(args) > 0 {
		name = args[0]
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if cfg, err = model.ParseModelConfig(data); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}

	where, option := "the host, since there is no GPU to use", runtime.OnHost()
	if gpu, err := cuda.Default(); err == nil {
		where, option = fmt.Sprint("GPU ", gpu.Ordinal()), runtime.WithGPU(gpu)
	} else if !errors.Is(err, cuda.ErrUnavailable) {
		return err
	}

	var m model.Model
	start := time.Now()
	if err := m.Alloc(cfg, option); err != nil {
		return err
	}
	elapsed := time.Since(start)

	tensors := printLayout(out, &m)
	fmt.Fprintf(out, "\n%s: %d tensors in one allocation of %.2f GiB on %s.\nAlloc took %v.\n",
		name, tensors, float64(runtime.Stats(&m).Bytes)/(1<<30), where, elapsed.Round(time.Microsecond))
	return m.Close()
}

// printLayout shows the first layer and what lies around the layers.
func printLayout(out io.Writer, m *model.Model) (tensors int) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "tensor\tshape\toffset\tbytes")
	base := runtime.Buffer(m, device.Device).Addr()
	skipping := false
	for path, t := range runtime.Tensors(m) {
		tensors++
		repeat := strings.Count(path, "[") != strings.Count(path, "[0]")
		if !repeat {
			fmt.Fprintf(table, "%s\t%s%v\t%d\t%d\n", path, t.DType(), t.Shape(), t.Addr()-base, t.NumBytes())
		} else if !skipping {
			fmt.Fprintln(table, "...\t\t\t")
		}
		skipping = repeat
	}
	return tensors
}
