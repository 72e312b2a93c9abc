package model

import (
	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/tensor"
)

//go:generate go tool memgen

// Llama8B is the weights of Llama-3.1-8B. Every offset is a Go constant.
type Llama8B struct {
	runtime.Plan `mem:"kind=device,budget=16GiB"`
	Decoder      `dims:"Vocab=128256, Dim=4096, Layers=32, Heads=32, KVHeads=8, HeadDim=128, Hidden=14336, Experts=0, AttnBias=false, MLPBias=false, QKNorm=false, Tied=false"`
}

// Model is the weights of any such model, sized at start-up from its config.json.
type Model struct {
	runtime.Plan `mem:"kind=device,config=Config"`
	Sized
}

// Server is a model with what inference needs beside it.
type Server struct {
	runtime.Plan `mem:"kind=device,config=Config"`
	Sized        `mem:"group=Weights"`
	Cache        []Cache            `mem:"count=cfg.Layers,keep,name=-"`
	Logits       tensor.Of[float32] `shape:"cfg.Batch, cfg.Vocab" mem:"name=-"`
}

// Cache is one layer's keys and values. Positions come first, so that Reshape
// can keep them as the context grows.
type Cache struct {
	Keys   tensor.Of[dtype.BF16] `shape:"cfg.Context, cfg.Batch, or(cfg.KVHeads, cfg.Heads), or(cfg.HeadDim, cfg.Dim/cfg.Heads)"`
	Values tensor.Of[dtype.BF16] `shape:"cfg.Context, cfg.Batch, or(cfg.KVHeads, cfg.Heads), or(cfg.HeadDim, cfg.Dim/cfg.Heads)"`
}

// Trainer has the weights and their gradients on every GPU. The optimizer's
// state is divided among the ranks, and waits in pinned host memory.
type Trainer struct {
	runtime.Plan `mem:"kind=device,config=Config,shards=cfg.Ranks"`
	Weights      Sized                 `mem:"name="`
	Gradients    tensor.Of[dtype.BF16] `shape:"numel(Weights)" mem:"name=-"`
	Optimizer    Adam                  `dims:"Params=ceildiv(numel(Weights), cfg.Ranks)*cfg.Ranks" mem:"kind=pinned,shard=0"`
}

// Adam is the state of the Adam optimizer, flat over all parameters.
type Adam struct {
	Master   []float32 `shape:"Params"`
	Mean     []float32 `shape:"Params"`
	Variance []float32 `shape:"Params"`
}
