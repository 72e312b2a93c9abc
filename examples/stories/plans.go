package main

import "github.com/memgen-go/memgen/runtime"

//go:generate go tool memgen

// Config is the sizes of a Llama model, and of one run.
type Config struct {
	Vocab, Dim, FFNDim     int
	Layers, Heads, KVHeads int
	// Tied says that the file has no output matrix of its own.
	Tied bool
	// Tokens is the length of the story.
	Tokens int
}

// Weights is what the GGUF file fills.
type Weights struct {
	runtime.Plan `dims:"Dim=cfg.Dim, KVDim=Dim/cfg.Heads*cfg.KVHeads" mem:"config=Config,assert=Dim%(2*cfg.Heads)==0,assert=cfg.Heads%cfg.KVHeads==0"`

	Embed  []float32 `shape:"cfg.Vocab, Dim" mem:"name=token_embd.weight"`
	Layers []Layer   `mem:"count=cfg.Layers,name=blk"`
	Norm   []float32 `shape:"Dim" mem:"name=output_norm.weight"`
	Output []float32 `shape:"cfg.Vocab, Dim" mem:"name=output.weight,alias=Embed,aliasif=cfg.Tied"`
}

// Layer is the weights of one transformer block.
type Layer struct {
	AttnNorm []float32 `shape:"Dim" mem:"name=attn_norm.weight"`
	Query    []float32 `shape:"Dim, Dim" mem:"name=attn_q.weight"`
	Key      []float32 `shape:"KVDim, Dim" mem:"name=attn_k.weight"`
	Value    []float32 `shape:"KVDim, Dim" mem:"name=attn_v.weight"`
	AttnOut  []float32 `shape:"Dim, Dim" mem:"name=attn_output.weight"`
	FFNNorm  []float32 `shape:"Dim" mem:"name=ffn_norm.weight"`
	Gate     []float32 `shape:"cfg.FFNDim, Dim" mem:"name=ffn_gate.weight"`
	Up       []float32 `shape:"cfg.FFNDim, Dim" mem:"name=ffn_up.weight"`
	Down     []float32 `shape:"Dim, cfg.FFNDim" mem:"name=ffn_down.weight"`
}

// Cache is the keys and values of every token so far.
type Cache struct {
	runtime.Plan `dims:"KVDim=cfg.Dim/cfg.Heads*cfg.KVHeads" mem:"config=Config"`

	Layers []LayerCache `mem:"count=cfg.Layers"`
}

// LayerCache has a row for each token.
type LayerCache struct {
	Keys   []float32 `shape:"cfg.Tokens, KVDim"`
	Values []float32 `shape:"cfg.Tokens, KVDim"`
}

// The steps of a forward pass. Those from stepAttnNorm to stepDown repeat for
// each layer, so whatever must last from one layer to the next spans them all.
const (
	stepEmbed = iota
	stepAttnNorm
	stepProject
	stepAttend
	stepAttnOut
	stepFFNNorm
	stepGate
	stepDown
	stepFinalNorm
	stepLogits
)

// Activations is the scratch space for one token. Tensors that are never live
// in the same step share bytes.
type Activations struct {
	runtime.Plan `mem:"config=Config"`

	Residual []float32 `shape:"cfg.Dim" mem:"live=stepEmbed..stepFinalNorm"`
	AttnIn   []float32 `shape:"cfg.Dim" mem:"live=stepAttnNorm..stepProject"`
	Query    []float32 `shape:"cfg.Dim" mem:"live=stepProject..stepAttend"`
	Scores   []float32 `shape:"cfg.Tokens" mem:"live=stepAttend"`
	Attended []float32 `shape:"cfg.Dim" mem:"live=stepAttend..stepAttnOut"`
	FFNIn    []float32 `shape:"cfg.Dim" mem:"live=stepFFNNorm..stepGate"`
	Up       []float32 `shape:"cfg.FFNDim" mem:"live=stepGate"`
	Hidden   []float32 `shape:"cfg.FFNDim" mem:"live=stepGate..stepDown"`
	Final    []float32 `shape:"cfg.Dim" mem:"live=stepFinalNorm..stepLogits"`
	Logits   []float32 `shape:"cfg.Vocab" mem:"live=stepLogits"`
}
