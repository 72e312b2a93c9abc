package main

import (
	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/tensor"
)

//go:generate go tool memgen

const (
	layers = 4
	dim    = 64
	vocab  = 1000
)

// Config is what changes from one batch of requests to the next. Room is set
// aside for the usual sizes; larger ones are served by the fallback.
type Config struct {
	Batch  int `mem:"upto=8"`
	Tokens int `mem:"upto=128"`
}

// Cache is one layer's KV cache, with a row for each token of each sequence. It
// grows while a batch is decoded, so Reshape must keep what it holds.
type Cache struct {
	Keys   []float32 `shape:"cfg.Tokens*cfg.Batch, dim" mem:"keep"`
	Values []float32 `shape:"cfg.Tokens*cfg.Batch, dim" mem:"keep"`
}

// Session is all the memory that decoding needs.
type Session struct {
	runtime.Plan `mem:"config=Config,budget=64MiB"`
	Caches       [layers]Cache
	Logits       tensor.Of[float32] `shape:"cfg.Batch, vocab"`
}
