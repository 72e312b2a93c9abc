package cuda_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/examples/model"
	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/cuda"
	"github.com/memgen-go/memgen/runtime/device"
)

// BenchmarkStartUp times Alloc and Close of a plan beside one cuMemAlloc and
// cuMemFree per tensor. Only on hardware do its figures mean anything.
func BenchmarkStartUp(b *testing.B) {
	gpu := openGPUs(b)[0]
	var large model.Llama8B
	var small model.Model
	llama1B := model.Config{Vocab: 128256, Dim: 2048, Layers: 16, Heads: 32, KVHeads: 8, Hidden: 8192, SparseStep: 1, Ranks: 1}
	for _, subject := range []struct {
		name  string
		plan  runtime.Planned
		alloc func(...runtime.Option) error
		close func() error
	}{
		{"Llama-3.2-1B-untied", &small, func(opts ...runtime.Option) error { return small.Alloc(llama1B, opts...) }, small.Close},
		{"Llama-3.1-8B", &large, large.Alloc, large.Close},
	} {
		err := subject.alloc(runtime.WithGPU(gpu))
		if errors.Is(err, device.ErrOutOfMemory) {
			b.Logf("left out, as the card is too small: %v", err)
			continue
		}
		require.NoError(b, err)
		var sizes []int64
		for _, t := range runtime.Tensors(subject.plan) {
			sizes = append(sizes, t.NumBytes())
		}
		require.NoError(b, subject.close())

		compare := func(b *testing.B, zero bool, opts ...runtime.Option) {
			var planned, each time.Duration
			for b.Loop() {
				start := time.Now()
				require.NoError(b, errors.Join(subject.alloc(opts...), subject.close()))
				middle := time.Now()
				require.NoError(b, cuda.AllocEach(gpu, sizes, zero))
				planned, each = planned+middle.Sub(start), each+time.Since(middle)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(sizes)), "tensors")
			b.ReportMetric(planned.Seconds()*1e3/float64(b.N), "plan-ms")
			b.ReportMetric(each.Seconds()*1e3/float64(b.N), "per-tensor-ms")
			b.ReportMetric(float64(each)/float64(planned), "x-faster")
		}
		b.Run(subject.name+"/zeroed", func(b *testing.B) { compare(b, true, runtime.WithGPU(gpu)) })
		b.Run(subject.name+"/unzeroed", func(b *testing.B) { compare(b, false, runtime.WithGPU(gpu), runtime.SkipZeroing()) })
	}
}
