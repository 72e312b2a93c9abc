package main

import (
	"errors"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dlpack"
	"github.com/memgen-go/memgen/runtime/tensor"
)

// session is an ONNX Runtime session that reads and writes a Layer in place.
type session struct {
	*ort.AdvancedSession
	values []ort.Value
	loan   *dlpack.Managed
}

func newSession(layer *Layer) (_ *session, err error) {
	s := &session{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	// ONNX Runtime takes bare pointers. Holding an export for as long as it has
	// them makes an early layer.Close an error, not a crash.
	if s.loan, err = dlpack.Export(runtime.Buffer(layer, device.Host)); err != nil {
		return nil, err
	}
	for _, t := range []tensor.Of[float32]{layer.Input, layer.Weight, layer.Bias, layer.Output} {
		data, err := t.Slice()
		if err != nil {
			return nil, err
		}
		value, err := ort.NewTensor(t.Shape(), data)
		if err != nil {
			return nil, err
		}
		s.values = append(s.values, value)
	}
	inputs, output := []string{"input", "weight", "bias"}, "output"
	s.AdvancedSession, err = ort.NewAdvancedSessionWithONNXData(gemmModel(inputs, output),
		inputs, []string{output}, s.values[:len(inputs)], s.values[len(inputs):], nil)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close ends ONNX Runtime's use of the layer, and then the loan.
func (s *session) Close() (err error) {
	if s.AdvancedSession != nil {
		err = s.Destroy()
	}
	for _, value := range s.values {
		err = errors.Join(err, value.Destroy())
	}
	s.loan.Release()
	*s = session{}
	return err
}
