// Command onnx has ONNX Runtime compute a dense layer whose input, weights and
// output are all one memgen plan. Nothing is copied in or out.
//
//	go run . /path/to/libonnxruntime.so
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/memgen-go/memgen/runtime/tensor"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: onnx LIBRARY, the path of ONNX Runtime's shared library, version 1.24 or later")
		os.Exit(2)
	}
	if err := run(os.Stdout, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "onnx:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, library string) (err error) {
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ort.DestroyEnvironment()) }()

	var layer Layer
	if err := layer.Alloc(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, layer.Close()) }()
	s, err := newSession(&layer)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	// The session exists already, and sees these writes.
	if err := errors.Join(
		set(layer.Input, 1, 2, 3, 4, 5, 6),
		set(layer.Weight, 1, 0, 0, 1, 1, -1),
		set(layer.Bias, 0.5, 10),
	); err != nil {
		return err
	}
	if err := s.Run(); err != nil {
		return err
	}
	output, err := layer.Output.Slice()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, layer.Output, output)
	return err
}

func set(t tensor.Of[float32], values ...float32) error {
	data, err := t.Slice()
	copy(data, values)
	return err
}
