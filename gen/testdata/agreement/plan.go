// This program reads one config a line, and answers each with where the
// generated code put every tensor.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"log"
	"os"
	"strings"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/tensor"
)

type Config struct {
	Vocab  int        `json:"vocab"`
	Dim    int        `json:"dim"`
	Heads  []int      `json:"heads"`
	Tied   bool       `json:"tied" mem:"default=true"`
	DType  dtype.Type `json:"dtype" mem:"default=bf16"`
	Ranks  int        `json:"ranks" mem:"default=1"`
	Step   int        `json:"step" mem:"default=1"`
	Batch  int        `json:"batch" mem:"upto=4"`
	Tokens int        `json:"tokens"`
}

type Block struct {
	Norm   tensor.Of[float32] `shape:"cfg.Dim" mem:"align=1"`
	Up     tensor.Any         `shape:"cfg.Dim*cfg.Ranks, 3" mem:"shard=0,dtype=cfg.DType"`
	Cache  tensor.Of[int8]    `shape:"cfg.Tokens, cfg.Batch, cfg.Heads[i]" mem:"if=cfg.Heads[i]>0,group=Cache,align=16"`
	Hidden tensor.Of[float32] `shape:"cfg.Batch, cfg.Dim*(i+1)" mem:"live=i..i+1"`
}

type Model struct {
	runtime.Plan `mem:"config=Config,shards=cfg.Ranks,budget=1MiB,assert=cfg.Tokens%cfg.Step==0"`

	Embed  tensor.Of[dtype.F16] `shape:"cfg.Vocab, cfg.Dim"`
	Blocks []Block              `mem:"count=len(cfg.Heads),index=i"`
	Head   tensor.Of[dtype.F16] `shape:"cfg.Vocab, cfg.Dim" mem:"alias=Embed,aliasif=cfg.Tied"`
	Tokens []int32              `shape:"cfg.Tokens"`
	Logits [2]tensor.Of[byte]   `shape:"cfg.Batch, cfg.Vocab" mem:"kind=pinned,align=4096"`
}

type placed struct {
	Path, DType   string
	Shape         []int64
	Offset, Bytes int64
	Fallback      bool
}

type answer struct {
	OverBudget bool
	Bytes      int64
	Tensors    []placed
}

func main() {
	out := json.NewEncoder(os.Stdout)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		check(out.Encode(allocate(lines.Bytes())))
	}
}

func allocate(data []byte) (a answer) {
	cfg, err := ParseModelConfig(data)
	check(err)
	var m Model
	if err = m.Alloc(cfg, runtime.OnHost(), runtime.WithRank(0)); errors.Is(err, runtime.ErrOverBudget) {
		return answer{OverBudget: true}
	}
	check(err)
	defer m.Close()
	a.Bytes, err = ModelBytes(cfg)
	check(err)
	for path, t := range runtime.Tensors(&m) {
		p := placed{Path: path, DType: t.DType().String(), Shape: t.Shape(), Bytes: t.NumBytes()}
		kind := device.Host
		if strings.HasPrefix(path, "Logits") {
			kind = device.Pinned
		}
		buffer := runtime.Buffer(&m, kind)
		p.Offset = int64(t.Addr()) - int64(buffer.Addr())
		if p.Fallback = p.Offset < 0 || p.Offset >= buffer.NumBytes(); p.Fallback {
			p.Offset = 0
		}
		a.Tensors = append(a.Tensors, p)
	}
	return a
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
