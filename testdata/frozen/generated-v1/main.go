package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/checkpoint"
	"github.com/memgen-go/memgen/runtime/device"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func show(name string, p runtime.Planned) {
	fmt.Printf("%s takes %d bytes, %d of them from its fallback\n", name, runtime.Stats(p).Bytes, runtime.Stats(p).FallbackBytes)
	for path, t := range runtime.Tensors(p) {
		place := "in the fallback"
		for kind := device.Host; kind <= device.WriteCombined; kind++ {
			if buffer := runtime.Buffer(p, kind); t.Addr()-buffer.Addr() < uintptr(buffer.NumBytes()) {
				place = fmt.Sprint("at ", t.Addr()-buffer.Addr(), " of ", kind)
			}
		}
		fmt.Println("  ", path, t.DType(), t.Shape(), place)
	}
}

func main() {
	var fixed Fixed
	must(fixed.Alloc(runtime.OnHost(), runtime.WithRank(1)))
	show("Fixed", &fixed)
	fmt.Println(FixedBytes, FixedEmbedOffset, FixedBlocksDeviceOffset, FixedBlocksDeviceStride, FixedBlocksPinnedStride, FixedBlocksTailOffset)
	fmt.Println(len(fixed.Blocks[1].QKVProj.Bias), fixed.Blocks[1].Down.Weight.Shape())
	must(fixed.Close())

	var described Described
	must(described.Alloc())
	show("Described", &described)
	described.Flat[4] = 7
	fmt.Println(DescribedBytes, described.Params.B, described.Stages[0].Out.Shape())
	must(described.Close())

	cfg, err := ParseSizedConfig([]byte(`{"width": 12, "heads": [2, 3], "types": ["sliding", "full"]}`))
	must(err)
	fmt.Printf("%+v\n", cfg)
	var sized Sized
	must(sized.Alloc(cfg))
	show("Sized", &sized)
	cfg.Batch, cfg.Tokens = 1, 40
	must(sized.Reshape(cfg))
	show("Sized", &sized)
	fmt.Println(SizedBytes(cfg))
	fmt.Println(len(sized.Layers[1].Scratch), sized.Extra == nil)

	folder, err := os.MkdirTemp("", "frozen")
	must(err)
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "sized.safetensors")
	must(checkpoint.Save(context.Background(), path, &sized))
	header, err := checkpoint.ReadHeader(path)
	must(err)
	for _, stored := range header.Tensors {
		fmt.Println("saved", stored.Name)
	}
	must(sized.Close())

	var pooled Pooled
	cfg.Batch = 9
	must(pooled.Alloc(cfg))
	show("Pooled", &pooled)
	must(pooled.Close())
}
