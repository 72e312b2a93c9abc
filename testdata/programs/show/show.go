package show

import (
	"fmt"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
)

func Plan(p runtime.Planned, err error) {
	if err != nil {
		fmt.Println(err)
		return
	}
	base := runtime.Buffer(p, device.Host).Addr()
	for path, t := range runtime.Tensors(p) {
		fmt.Printf("%s %s%v at %d\n", path, t.DType(), t.Shape(), t.Addr()-base)
	}
}
