package dtype_test

import (
	"fmt"
	"log"

	"github.com/memgen-go/memgen/runtime/dtype"
)

func ExampleParse() {
	t, err := dtype.Parse("torch.bfloat16")
	fmt.Println(t, t == dtype.Of[dtype.BF16](), err)
	// Output: bf16 true <nil>
}

func ExampleType_Size() {
	fmt.Println(dtype.TypeQ4_K.Size(4096, 4096))
	fmt.Println(dtype.TypeQ4_K.Size(4096, 100))
	// Output:
	// 9437184 <nil>
	// 0 q4_k[4096 100] splits a block; make the last dimension a multiple of 256
}

func ExampleToBF16() {
	x := dtype.ToBF16(3.14159)
	fmt.Printf("%v %#x\n", x.Float32(), uint16(x))
	// Output: 3.140625 0x4049
}

func ExampleConvert() {
	narrow := []byte{byte(dtype.ToF8E4M3(1)), byte(dtype.ToF8E4M3(-2))}
	wide := make([]byte, 4)
	if err := dtype.Convert(wide, dtype.TypeBF16, narrow, dtype.TypeF8E4M3); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("% x\n", wide)
	// Output: 80 3f 00 c0
}
