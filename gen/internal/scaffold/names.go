package scaffold

import (
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNameRunes keeps a Go name readable, however long the tensor's is.
const maxNameRunes = 48

var initialisms = []string{"fc", "ffn", "id", "kv", "lm", "ln", "mlp", "qkv", "ssm"}

// words joins the letters and digits of name parts in Go's mixed caps. A last
// part "weight" goes without saying.
func words(parts []string) string {
	if len(parts) > 1 && parts[len(parts)-1] == "weight" {
		parts = parts[:len(parts)-1]
	}
	var name []rune
	for word := range strings.FieldsFuncSeq(strings.Join(parts, "."), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if slices.Contains(initialisms, strings.TrimRightFunc(word, unicode.IsDigit)) {
			word = strings.ToUpper(word)
		}
		runes := []rune(word)
		runes[0] = unicode.ToUpper(runes[0])
		if len(name) > 0 && unicode.IsDigit(name[len(name)-1]) && unicode.IsDigit(runes[0]) {
			name = append(name, '_')
		}
		name = append(name, runes...)
	}
	return string(name[:min(len(name), maxNameRunes)])
}

// fieldName returns an exported name for f, which may not be unique.
func fieldName(f *field) string {
	name := f.name
	if name == "" {
		name = words(f.parts)
	}
	switch {
	case f.count != nil && !f.isTensor() && (name == "H" || name == "Blk" || name == "Layer" || name == ""):
		return "Layers"
	case token.IsExported(name):
		return name
	case f.count != nil && name == "":
		return "Tensors"
	case f.isTensor():
		return "Tensor" + name
	}
	return "Layer" + name
}

// singular names the element of an array.
func singular(name string) string {
	if stem, ok := strings.CutSuffix(name, "s"); ok && stem != "" && !strings.HasSuffix(stem, "s") {
		return stem
	}
	return name
}

// scope hands out names that differ. It maps each to the last number that was
// put after it.
type scope map[string]int

func newScope(reserved ...string) scope {
	s := scope{}
	for _, name := range reserved {
		s[name] = 1
	}
	return s
}

func (s scope) unique(name string) string {
	stem, candidate := name, name
	if last, _ := utf8.DecodeLastRuneInString(name); unicode.IsDigit(last) {
		stem += "_"
	}
	for s[candidate] > 0 {
		s[name]++
		candidate = stem + strconv.Itoa(s[name])
	}
	s[candidate] = 1
	return candidate
}

// nameFields gives every field a name that no sibling has, and none of reserved.
func nameFields(fields []*field, reserved ...string) {
	names := newScope(reserved...)
	for _, f := range fields {
		f.name = names.unique(fieldName(f))
		nameFields(f.fields)
	}
}
