package main

import (
	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/tensor"
)

//go:generate go tool memgen

// Layer holds all the memory of Output = Input × Weight + Bias.
type Layer struct {
	runtime.Plan `dims:"Batch=2, In=3, Out=2"`

	Input  tensor.Of[float32] `shape:"Batch, In"`
	Weight tensor.Of[float32] `shape:"In, Out"`
	Bias   tensor.Of[float32] `shape:"Out"`
	Output tensor.Of[float32] `shape:"Batch, Out"`
}
