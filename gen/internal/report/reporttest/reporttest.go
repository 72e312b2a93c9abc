// Package reporttest makes reports for the tests of the formats.
package reporttest

import (
	"fmt"

	"github.com/memgen-go/memgen/gen/internal/report"
)

// Hostile is a name that would be markup, or a command, in some format.
const Hostile = "</script><img src=x onerror=alert(1)>|`*[a](b)*`@team\n::error::x\x1b[2J##[error]"

// Experts returns a plan with an embedding, a tied head, three activations that
// share bytes, and a tensor of 2 KiB for each expert of each layer.
func Experts(layers, experts int) *report.Report {
	p := report.Plan{Package: "example.com/model", Name: "Model"}
	var end int64
	add := func(group, path string, offset, rows int64) *report.Tensor {
		t := report.Tensor{
			Path: path, Name: "stored." + path, DType: "bf16", Shape: []int64{rows, 128},
			Kind: "device", Group: group, Offset: offset, Bytes: rows * 256,
		}
		if len(p.Groups) == 0 || p.Groups[len(p.Groups)-1].Name != group {
			p.Groups = append(p.Groups, report.Group{Name: group})
		}
		p.Groups[len(p.Groups)-1].Params += t.Params()
		p.Groups[len(p.Groups)-1].PayloadBytes += t.Bytes
		p.Params += t.Params()
		p.PayloadBytes += t.Bytes
		end = max(end, offset+t.Bytes)
		p.Tensors = append(p.Tensors, t)
		return &p.Tensors[len(p.Tensors)-1]
	}
	head := *add("Embed", "Embed", end, 64)
	head.Path, head.Alias = "Head", "Embed"
	p.Tensors = append(p.Tensors, head)
	for i := range layers * experts {
		add("Blocks", fmt.Sprintf("Blocks[%d].Experts[%d].Up", i/experts, i%experts), end, 8)
	}
	used := end
	for step := range int64(3) {
		add("Scratch", fmt.Sprintf("Scratch[%d]", step), used+step%2*4096, 16).Live = &[2]int64{step, step + 1}
	}
	p.Bytes = (end + 4095) &^ 4095
	p.Buffers = []report.Buffer{{
		Kind: "device", Bytes: p.Bytes, UsedBytes: used, PaddingBytes: p.Bytes - end,
		Lifetimes: &report.Lifetimes{UnsharedBytes: 3 * 4096, PackedBytes: 2 * 4096, LowerBoundBytes: 2 * 4096},
	}}
	return &report.Report{Version: report.Version, Plans: []report.Plan{p}}
}

// WithHostileNames returns a small plan whose embedding, and its group, are
// named Hostile.
func WithHostileNames() *report.Report {
	r := Experts(2, 2)
	p := &r.Plans[0]
	p.Groups[0].Name, p.Tensors[0].Group, p.Tensors[0].Name = Hostile, Hostile, Hostile
	return r
}
