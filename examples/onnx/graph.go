package main

import "google.golang.org/protobuf/encoding/protowire"

// gemmModel returns an ONNX model of one Gemm node over float32 tensors of any
// shape. A real program would read a file that its framework exported. The
// field numbers are those of onnx.proto.
func gemmModel(inputs []string, output string) []byte {
	const irVersion, opset, float = 8, 13, 1
	floatTensor := message{}.bytes(1, message{}.number(1, float))
	valueInfo := func(name string) message { return message{}.text(1, name).bytes(2, floatTensor) }

	node := message{}.text(2, output).text(4, "Gemm")
	graph := message{}.text(2, "layer").bytes(12, valueInfo(output))
	for _, input := range inputs {
		node = node.text(1, input)
		graph = graph.bytes(11, valueInfo(input))
	}
	return message{}.number(1, irVersion).bytes(7, graph.bytes(1, node)).bytes(8, message{}.number(2, opset))
}

// message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}
