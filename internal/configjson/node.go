package configjson

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

type nodeKind uint8

const (
	nullNode nodeKind = iota
	boolNode
	numberNode
	stringNode
	listNode
	objectNode
)

// A node is a JSON value that keeps its numbers as text and its keys in order.
type node struct {
	kind    nodeKind
	text    string
	members []member // of an object or, with no names, of a list
}

type member struct {
	name  string
	value *node
}

// describe names the value in a message.
func (n *node) describe() string {
	switch n.kind {
	case stringNode:
		return fmt.Sprintf("the string %.40q", n.text)
	case listNode:
		return "a list"
	case objectNode:
		return "an object"
	}
	return fmt.Sprintf("%.40s", n.text)
}

// appendTo writes the value as JSON, with whole numbers as plain digits.
func (n *node) appendTo(out []byte) []byte {
	switch n.kind {
	case numberNode:
		if digits, whole := wholeNumber(n.text); whole {
			return append(out, digits...)
		}
	case stringNode:
		return appendString(out, n.text)
	case listNode:
		return append(n.appendMembers(append(out, '[')), ']')
	case objectNode:
		return append(n.appendMembers(append(out, '{')), '}')
	}
	return append(out, n.text...)
}

func (n *node) appendMembers(out []byte) []byte {
	for i, m := range n.members {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == objectNode {
			out = append(appendString(out, m.name), ':')
		}
		out = m.value.appendTo(out)
	}
	return out
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always has an encoding
	return append(out, quoted...)
}

// wholeNumber reports whether a JSON number is whole, and then returns it as
// plain digits, or unchanged if no Go integer could hold it. It works on the
// text, since a float64 would round 9007199254740993.0.
func wholeNumber(number string) (string, bool) {
	const maxDigits = 20
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(number), "e")
	// A missing exponent gives 0, and a huge one is clamped.
	exponent, _ := strconv.ParseInt(exponentText, 10, 32)
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	integer, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(integer+fraction, "0")
	digits := strings.TrimRight(all, "0")
	zeros := exponent - int64(len(fraction)) + int64(len(all)-len(digits))
	switch {
	case digits == "":
		return "0", true
	case zeros < 0:
		return "", false
	case zeros+int64(len(digits)) > maxDigits:
		return number, true
	case negative:
		digits = "-" + digits
	}
	return digits + strings.Repeat("0", int(zeros)), true
}
