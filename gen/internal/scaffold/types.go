package scaffold

import (
	"fmt"
	"slices"
	"strings"
)

// structType is a named struct, which several fields may share.
type structType struct {
	name   string
	fields []*field
	users  []*field
	// parameters replaces the sizes in which its users differ, and is indexed
	// like slots. Each user's dims tag gives them values.
	parameters []string
}

// parameterNames are for any size, and for the two of a matrix. No constant has one.
var parameterNames = []string{"Size", "Rows", "Cols"}

// declareTypes gives every struct field a type, and returns the types with the
// innermost first. Structs of tensors that differ only in size share one.
func (p *printer) declareTypes(fields []*field) []*structType {
	var types []*structType
	for _, level := range byHeight(fields) {
		bySignature := map[string]*structType{}
		first := len(types)
		for _, f := range level {
			signature := p.signature(f.fields)
			if bySignature[signature] == nil {
				bySignature[signature] = &structType{fields: f.fields}
				types = append(types, bySignature[signature])
			}
			f.typ = bySignature[signature]
			f.typ.users = append(f.typ.users, f)
		}
		for _, t := range types[first:] {
			t.name = p.names.unique(p.avoidGenerated(t.suggestName()))
			p.parameterise(t)
		}
	}
	return types
}

// byHeight groups struct fields by how many levels of structs lie below them.
func byHeight(fields []*field) [][]*field {
	var levels [][]*field
	heights := map[*field]int{}
	walk(fields, func(f *field, _ []*field) {
		if f.isTensor() {
			return
		}
		height := 0
		for _, child := range f.fields {
			height = max(height, heights[child])
		}
		if height == len(levels) {
			levels = append(levels, nil)
		}
		levels[height] = append(levels[height], f)
		heights[f] = height + 1
	})
	return levels
}

func onlyTensors(fields []*field) bool {
	return !slices.ContainsFunc(fields, func(f *field) bool { return !f.isTensor() || f.count != nil })
}

// signature is equal for structs that can be one type.
func (p *printer) signature(fields []*field) string {
	var blanks []string
	if onlyTensors(fields) {
		blanks = slices.Repeat([]string{"_"}, len(p.slots(fields)))
	}
	var text strings.Builder
	for i, tag := range p.tags(fields, blanks) {
		f := fields[i]
		fmt.Fprintf(&text, "%s %p %v %s;", f.name, f.typ, f.dtype.values, tag)
		if f.count != nil {
			fmt.Fprint(&text, f.count.values)
		}
	}
	return text.String()
}

// slots returns every dimension of every field, in order.
func (p *printer) slots(fields []*field) []string {
	var slots []string
	for _, f := range fields {
		for _, size := range f.shape {
			slots = append(slots, size.text(p.sizes.dimension))
		}
	}
	return slots
}

// parameterise makes a parameter of each set of slots that vary together.
func (p *printer) parameterise(t *structType) {
	if len(t.users) == 1 || !onlyTensors(t.fields) {
		return
	}
	given := make([][]string, len(t.users))
	for i, user := range t.users {
		given[i] = p.slots(user.fields)
	}
	// A matrix names its sizes first, so that a bias takes Rows or Cols.
	type slot struct {
		index int
		name  string
	}
	var matrices, others []slot
	for _, f := range t.fields {
		for axis := range f.shape {
			if index := len(matrices) + len(others); len(f.shape) == 2 {
				matrices = append(matrices, slot{index, parameterNames[1+axis]})
			} else {
				others = append(others, slot{index, parameterNames[0]})
			}
		}
	}
	t.parameters = make([]string, len(given[0]))
	names, byValues := newScope(), map[string]string{}
	for _, s := range append(matrices, others...) {
		values := make([]string, len(given))
		for i := range given {
			values[i] = given[i][s.index]
		}
		if !slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
			continue
		}
		together := strings.Join(values, ";")
		if byValues[together] == "" {
			byValues[together] = names.unique(s.name)
			for i, user := range t.users {
				user.arguments = append(user.arguments, byValues[together]+"="+values[i])
			}
		}
		t.parameters[s.index] = byValues[together]
	}
}

func (t *structType) suggestName() string {
	weight := slices.IndexFunc(t.fields, func(f *field) bool { return f.name == "Weight" && f.isTensor() })
	if weight >= 0 && onlyTensors(t.fields) {
		switch rank := len(t.fields[weight].shape); {
		case rank == 1:
			return "Norm"
		case rank == 2:
			return "Linear"
		case rank > 2:
			return "Conv"
		}
	}
	for _, user := range t.users {
		if user.count != nil {
			return singular(user.name)
		}
	}
	return t.users[0].name
}

// avoidGenerated keeps a name clear of the constants that memgen generates.
func (p *printer) avoidGenerated(name string) string {
	rest, ok := strings.CutPrefix(name, p.plan)
	if ok && (rest == "" || rest == "Bytes" || strings.HasSuffix(rest, "Offset") || strings.HasSuffix(rest, "Stride")) {
		return name + "Part"
	}
	return name
}
