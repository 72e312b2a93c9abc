// Package model lays out a Llama-style decoder with memgen. The structs in this
// file describe it once, by the names in its checkpoints; the plans in
// plans.go give it sizes.
package model

import (
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/tensor"
)

// Decoder is Llama, Mistral or Qwen3, dense or a mixture of experts. Whoever
// uses it gives the dims Vocab, Dim, Layers, Heads, KVHeads, HeadDim, Hidden,
// Experts, AttnBias, MLPBias, QKNorm and Tied.
type Decoder struct {
	Embed  tensor.Of[dtype.BF16] `shape:"Vocab, Dim" mem:"name=model.embed_tokens.weight"`
	Blocks []Block               `mem:"count=Layers,name=model.layers"`
	Norm   Norm                  `mem:"name=model.norm"`
	Head   tensor.Of[dtype.BF16] `shape:"Vocab, Dim" mem:"name=lm_head.weight,alias=Embed,aliasif=Tied"`
}

// Block is one layer.
type Block struct {
	AttnNorm Norm      `mem:"name=input_layernorm"`
	Attn     Attention `dims:"HasBias=AttnBias" mem:"name=self_attn"`
	MLPNorm  Norm      `mem:"name=post_attention_layernorm"`
	MLP      MLP       `dims:"HasBias=MLPBias" mem:"if=Experts==0"`
	Mixture  *Mixture  `dims:"HasBias=false" mem:"if=Experts>0,name=mlp"`
}

// Attention is grouped-query attention.
type Attention struct {
	Q     Linear `dims:"In=Dim, Out=Heads*HeadDim" mem:"name=q_proj"`
	K     Linear `dims:"In=Dim, Out=KVHeads*HeadDim" mem:"name=k_proj"`
	V     Linear `dims:"In=Dim, Out=KVHeads*HeadDim" mem:"name=v_proj"`
	O     Linear `dims:"In=Heads*HeadDim, Out=Dim" mem:"name=o_proj"`
	QNorm Norm   `dims:"Dim=HeadDim" mem:"if=QKNorm"`
	KNorm Norm   `dims:"Dim=HeadDim" mem:"if=QKNorm"`
}

// MLP is a gated feed-forward network.
type MLP struct {
	Gate Linear `dims:"In=Dim, Out=Hidden" mem:"name=gate_proj"`
	Up   Linear `dims:"In=Dim, Out=Hidden" mem:"name=up_proj"`
	Down Linear `dims:"In=Hidden, Out=Dim" mem:"name=down_proj"`
}

// Mixture routes each token to a few of its experts.
type Mixture struct {
	Router  Linear `dims:"In=Dim, Out=Experts" mem:"name=gate"`
	Experts []MLP  `mem:"count=Experts"`
}

// Linear is a matrix, with a bias if HasBias.
type Linear struct {
	Weight tensor.Of[dtype.BF16] `shape:"Out, In"`
	Bias   tensor.Of[dtype.BF16] `shape:"Out" mem:"if=HasBias"`
}

// Norm is the scale of an RMS normalisation.
type Norm struct {
	Weight tensor.Of[dtype.BF16] `shape:"Dim"`
}
