package startup

import (
	"testing"

	"github.com/memgen-go/memgen/bench/internal/compare"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Targets: array/hand at most 1.10 with at most 2 array-allocs; slice/hand and
// config/hand at most 1.35.
func BenchmarkAllocClose(b *testing.B) {
	hand, array, slice, sized := new(byHand), new(inArray), new(inSlice), new(configured)
	cfg := config{Vocab: vocab, Dim: dim, KVDim: kvDim, Hidden: hidden, Layers: layers}
	cycleArray := func() { must(array.Alloc()); must(array.Close()) }
	for b.Loop() {
		// A batch is long enough to pay for the collections that it causes.
		const batch = 2000
		times := compare.Medians(41,
			compare.Batch(batch, func() { must(hand.alloc()); must(hand.close()) }),
			compare.Batch(batch, cycleArray),
			compare.Batch(batch, func() { must(slice.Alloc()); must(slice.Close()) }),
			compare.Batch(batch, func() { must(sized.Alloc(cfg)); must(sized.Close()) }))
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[0], "hand-ns")
		b.ReportMetric(times[1]/times[0], "array/hand")
		b.ReportMetric(times[2]/times[0], "slice/hand")
		b.ReportMetric(times[3]/times[0], "config/hand")
		b.ReportMetric(testing.AllocsPerRun(100, cycleArray), "array-allocs")
	}
}

// Target: growth is linear, so ten times the tensors take at most ten times as long.
func BenchmarkAllocMixture(b *testing.B) {
	m := new(mixture)
	cycle := func(layers int) func() {
		return func() { must(m.Alloc(config{Layers: layers, Experts: 500})); must(m.Close()) }
	}
	for b.Loop() {
		times := compare.Medians(21, compare.Batch(200, cycle(6)), compare.Batch(20, cycle(60)), compare.Batch(2, cycle(600)))
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[0]/9e3, "ns/tensor@9k")
		b.ReportMetric(times[1]/9e4, "ns/tensor@90k")
		b.ReportMetric(times[2]/9e5, "ns/tensor@900k")
	}
}
