// Package configjson reads a model's config.json. Generated code and the
// -config flag both use it, so they agree on what a file means.
//
// It accepts a file as people have it: with a byte order mark, in UTF-16, with
// 4096.0 for 4096, with null for absent, and with Python's NaN and Infinity.
// Nothing that a plan uses becomes zero silently.
package configjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/memgen-go/memgen/runtime/dtype"
)

// Type is what a key holds.
type Type uint8

// The types of keys. Generated code names them, so they only grow.
const (
	Int Type = iota
	Bool
	String
	DType
	Float
	Object
)

// A Key describes one field of a config struct. Generated code holds tables of
// keys, so fields are never renamed or removed.
type Key struct {
	// Field is the Go field's name, for messages and Value.Fields.
	Field string
	// JSON is the key, matched as encoding/json does. "-" is not read, and ""
	// is an embedded struct whose keys lie in the same object.
	JSON string
	Type Type
	// List marks a slice or array of Type, and Len is an array's length.
	List bool
	Len  int
	// Bits and Unsigned give an Int's Go type; 0 bits is 64.
	Bits     int
	Unsigned bool
	// Keys are an Object's fields.
	Keys []Key
	// Required says that the plan uses the key: a bad value is an error, and
	// so is none, unless there is a Default or the key is "-".
	Required bool
	// Optional lets a Required key be absent, for a caller that has another
	// source for it.
	Optional bool
	// Size makes a negative value an error.
	Size bool
	// Default is the JSON text of the value to take for absent or null. A
	// default of null is the zero value.
	Default string
}

// A Value is what a key held. The field that matches its Key is filled in,
// except that a Float has only Set.
type Value struct {
	// Set is false for a key that is absent and has no default, and for a bad
	// value that the plan does not use.
	Set bool
	// Defaulted says that the value is the key's Default.
	Defaulted bool

	Int    int64
	Bool   bool
	String string
	DType  dtype.Type
	List   []Value
	// Fields holds an Object's values by Key.Field, even if it was absent. An
	// embedded struct is a field like any other.
	Fields map[string]Value
}

// Read returns the values of keys in data, with defaults applied. The error
// joins one error for each problem.
func Read(data []byte, keys []Key) (Value, error) {
	value, _, err := read(data, keys)
	return value, err
}

// Decode makes the checks of Read, then fills *cfg as encoding/json would, with
// defaults applied to all but "-" keys. So a field that the plan does not use
// must still suit its Go type. On an error *cfg keeps its fields.
func Decode[C any](data []byte, keys []Key, cfg *C) error {
	_, root, err := read(data, keys)
	if err != nil {
		return err
	}
	filled := *cfg
	if err := json.Unmarshal(root.appendTo(nil), &filled); err != nil {
		return explainUnmarshal(err)
	}
	*cfg = filled
	return nil
}

// Parse reads one key's value as typed on a command line: JSON, in which a
// string needs no quotes and a list no brackets.
func Parse(text string, key Key) (Value, error) {
	text = strings.TrimSpace(text)
	if key.Type == Bool {
		text = strings.ToLower(text)
	}
	if key.List && !strings.HasPrefix(text, "[") {
		text = "[" + text + "]"
	}
	n, err := parse([]byte(text))
	if err != nil || key.Type == String && !key.List && n.kind != stringNode {
		n = &node{kind: stringNode, text: text}
	}
	var r reader
	key.Required = true
	value := r.value(n, &key, place{field: key.Field, unread: true})
	return value, errors.Join(r.problems...)
}

// read also returns the document, rewritten to say what was read from it.
func read(data []byte, keys []Key) (Value, *node, error) {
	root, err := parseDocument(data)
	if err != nil {
		return Value{}, nil, err
	}
	var r reader
	value := r.object(root, keys, place{})
	if len(r.problems) > 0 {
		return Value{}, nil, errors.Join(r.problems...)
	}
	return value, root, nil
}

func explainUnmarshal(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("key %q holds a JSON %s, which a Go %s cannot take; correct the file or the field's type",
			mismatch.Field, mismatch.Value, mismatch.Type)
	}
	return err
}
