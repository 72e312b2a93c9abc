package configjson

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/memgen-go/memgen/runtime/dtype"
)

var expected = map[Type]string{
	Int:    "a whole number",
	Bool:   "true or false",
	String: "a string",
	DType:  `the name of a dtype, such as "bfloat16"`,
	Float:  "a number",
	Object: "an object",
}

// scalar converts n, or ends the sentence that says why it cannot.
func scalar(n *node, key *Key) (value Value, problem string) {
	switch {
	case key.Type == Int && n.kind == numberNode:
		return integer(n, key)
	case key.Type == Float && n.kind == numberNode:
		return Value{}, ""
	case key.Type == Bool && n.kind == boolNode:
		return Value{Bool: n.text == "true"}, ""
	case key.Type == String && n.kind == stringNode:
		return Value{String: n.text}, ""
	case key.Type == DType && n.kind == stringNode:
		t, err := dtype.Parse(n.text)
		if err != nil {
			return Value{}, "is not a dtype: " + err.Error()
		}
		return Value{DType: t}, ""
	}
	return Value{}, fmt.Sprintf("is %s; it must be %s", n.describe(), expected[key.Type])
}

func integer(n *node, key *Key) (value Value, problem string) {
	digits, whole := wholeNumber(n.text)
	if !whole {
		return Value{}, fmt.Sprintf("is %s; it must be a whole number", n.describe())
	}
	if (key.Size || key.Unsigned) && strings.HasPrefix(digits, "-") {
		return Value{}, fmt.Sprintf("is %s; it must not be negative", n.describe())
	}
	bits := cmp.Or(key.Bits, 64)
	if key.Unsigned {
		// Expressions are signed, so a uint64 gets no more than an int64.
		bits = min(bits+1, 64)
	}
	number, err := strconv.ParseInt(digits, 10, bits)
	if err != nil {
		return Value{}, fmt.Sprintf("is %s, which is out of range; the field holds at most %d", n.describe(), int64(math.MaxInt64)>>(64-bits))
	}
	return Value{Int: number}, ""
}
