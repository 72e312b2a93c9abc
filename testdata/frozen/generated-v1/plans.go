package main

import (
	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/tensor"
)

const (
	Dim     = 64
	sliding = "sliding"
)

type Linear struct {
	Weight tensor.Of[dtype.Q8_0] `shape:"Out, In" mem:"shard=0,name=weight|w,gguf=weight"`
	Bias   []float32             `shape:"Out" mem:"if=HasBias,kind=pinned,align=1"`
}

type Block struct {
	QKVProj Linear                `dims:"In=Dim, Out=3*Dim, HasBias=true" mem:"gguf=attn_qkv"`
	Down    *Linear               `dims:"In=2*Dim, Out=Dim, HasBias=false" mem:"budget=1MiB"`
	Tail    tensor.Of[dtype.Q8_0] `shape:"32" mem:"alias=QKVProj.Weight,at=64,align=2"`
}

type Fixed struct {
	runtime.Plan `mem:"kind=device,shards=2,budget=1GB,assert=Dim%32==0"`
	Embed        tensor.Of[dtype.BF16] `shape:"100, Dim" mem:"group=Input,align=8192"`
	Blocks       []Block               `mem:"count=2,name=layers,gguf=blk"`
	Step         tensor.Of[int64]      `shape:"" mem:"name=-,kind=managed"`
	Only         tensor.Of[float32]    `shape:"9" mem:"live=3,kind=writecombined"`
}

type Stage struct {
	Out tensor.Any `shape:"Dim" mem:"live=i..i+1,dtype=f32"`
}

type Described struct {
	runtime.Plan
	Params struct {
		A, B []float32 `shape:"3"`
	} `mem:"align=1"`
	Flat   []float32 `shape:"numel(Params)" mem:"alias=Params"`
	Stages [1]Stage  `mem:"index=i"`
}

type Config struct {
	Width  uint64     `json:"width"`
	Heads  []int8     `json:"heads"`
	Types  [2]string  `json:"types"`
	DType  dtype.Type `json:"dtype" mem:"default=bf16"`
	Theta  float64    `json:"theta" mem:"default=0.5"`
	Tied   bool       `json:"tied" mem:"default=true"`
	Vision struct {
		Patches int `json:"patches" mem:"default=zero"`
	} `json:"vision"`
	Batch  int `json:"-" mem:"upto=4"`
	Tokens int `json:"-" mem:"upto=cfg.Batch*8"`
}

type Layer struct {
	Keys    tensor.Any `shape:"cond(cfg.Types[i]==sliding, min(cfg.Tokens, 16), cfg.Tokens), Heads" mem:"if=Heads>0,keep,dtype=cfg.DType"`
	Scratch []int32    `shape:"cfg.Batch, max(Width%7, 2)<<1>>i" mem:"live=i"`
}

type Sized struct {
	runtime.Plan `mem:"config=Config,budget=1MiB,assert=cfg.Batch>0" dims:"Width=cfg.Width"`
	Embed        tensor.Of[float32] `shape:"or(cfg.Vision.Patches, Width/2), ceildiv(Width, 3)"`
	Head         tensor.Of[float32] `shape:"Width-1" mem:"alias=Embed,aliasif=cfg.Tied"`
	Layers       []Layer            `dims:"Heads=cfg.Heads[i]" mem:"count=len(cfg.Heads),index=i"`
	Extra        *Linear            `dims:"In=32, Out=Width+1, HasBias=false" mem:"if=!cfg.Tied"`
}

type Pooled struct {
	runtime.Plan `mem:"config=Config,fallback=pool"`
	Logits       []float32 `shape:"cfg.Batch, cond(cfg.Tied, 3, 5)"`
}
