package planimpl_test

import (
	"fmt"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/dtype"
	"github.com/memgen-go/memgen/runtime/planimpl"
)

// This is what generated code does for a plan with one plain slice.
func Example() {
	spec := planimpl.Spec{Name: "P", Fields: []planimpl.Field{{Path: "Bias", DType: dtype.TypeF32, Slice: true}}}
	describe := func(l *planimpl.Layout, width int64) { l.Tensor(0, l.Mul(2, width)) }

	var plan runtime.Plan
	root, err := planimpl.Alloc(&plan, &spec, describe, 50, nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(len(planimpl.Slice[float32](root, 0)))
	fmt.Println(planimpl.Close(&plan))
	// Output:
	// 100
	// true <nil>
}
