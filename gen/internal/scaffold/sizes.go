package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// constant is a named size.
type constant struct {
	name  string
	value int64
}

// sizes names the numbers in a plan. A header does not say what a size means,
// so equal sizes share a name.
type sizes struct {
	names      scope
	constants  []constant
	dimensions map[int64]string
	counts     map[constant]string
}

// roles name the axes of matrices that transformers commonly have. Earlier
// rows choose first.
var roles = []struct {
	tensor *regexp.Regexp
	axes   [2]string
}{
	{regexp.MustCompile(`\b(embed_tokens|tok_embeddings|token_embd|word_embeddings|wte|embed_in|embeddings)(\.weight)?$`), [2]string{"Vocab", "Dim"}},
	{regexp.MustCompile(`\b(position_embeddings|position_embd|embed_positions|wpe)\.weight$`), [2]string{"Positions", "Dim"}},
	{regexp.MustCompile(`\b(q_proj|attn_q|wq)\.weight$`), [2]string{"QDim", "Dim"}},
	{regexp.MustCompile(`\b(k_proj|attn_k|wk)\.weight$`), [2]string{"KVDim", "Dim"}},
	{regexp.MustCompile(`\b(qkv_proj|attn_qkv|query_key_value)\.weight$`), [2]string{"QKVDim", "Dim"}},
	{regexp.MustCompile(`\bc_attn\.weight$`), [2]string{"Dim", "QKVDim"}},
	{regexp.MustCompile(`\bexperts\.(up_proj|w1)\.weight$`), [2]string{"ExpertDim", "Dim"}},
	{regexp.MustCompile(`\b(up_proj|ffn_up|fc1|w1)\.weight$`), [2]string{"FFNDim", "Dim"}},
	{regexp.MustCompile(`\bc_fc\.weight$`), [2]string{"Dim", "FFNDim"}},
}

func nameSizes(fields []*field, names scope) *sizes {
	s := &sizes{names: names, dimensions: map[int64]string{}, counts: map[constant]string{}}
	s.nameByRole(fields)
	occurrences := map[int64]int{}
	walk(fields, func(f *field, parents []*field) {
		for _, size := range f.shape {
			for _, value := range size.values {
				occurrences[value] += f.copies
			}
		}
		if f.count != nil && f.count.isConstant() {
			c := countOf(f)
			if s.counts[c] == "" {
				s.counts[c] = s.declare(c.name, c.value)
			}
			// Inside a layer, such a size is most likely a router's row for each expert.
			if f.depth > 0 && s.dimensions[c.value] == "" {
				s.dimensions[c.value] = s.counts[c]
			}
		}
	})
	walk(fields, func(f *field, parents []*field) {
		for _, size := range f.shape {
			if occurrences[size.values[0]] > 1 {
				s.nameDimension(size, s.fallbackName(f, parents))
			}
		}
	})
	return s
}

func (s *sizes) nameByRole(fields []*field) {
	var matrices []*field
	var paths []string
	walk(fields, func(f *field, parents []*field) {
		if len(f.shape) == 2 {
			var parts []string
			for _, parent := range parents {
				parts = append(parts, parent.parts...)
			}
			matrices, paths = append(matrices, f), append(paths, strings.Join(append(parts, f.parts...), "."))
		}
	})
	for _, role := range roles {
		for i, f := range matrices {
			if role.tensor.MatchString(paths[i]) {
				// Where both are equal, Dim is the likelier meaning of the rest.
				s.nameDimension(f.shape[1], role.axes[1])
				s.nameDimension(f.shape[0], role.axes[0])
			}
		}
	}
}

// fallbackName names a size after its layer's field, or else by a letter.
func (s *sizes) fallbackName(f *field, parents []*field) string {
	switch {
	case f.copies == 1:
		return fmt.Sprintf("Size%c", 'A'+len(s.dimensions)%26)
	case len(parents) > 0 && (f.name == "Weight" || f.name == "Bias"):
		return parents[len(parents)-1].name + "Dim"
	}
	return f.name + "Dim"
}

func (s *sizes) nameDimension(size choice, name string) {
	for _, value := range slices.Backward(size.values) {
		if value > 1 && s.dimensions[value] == "" {
			s.dimensions[value] = s.declare(name, value)
		}
	}
}

func (s *sizes) declare(name string, value int64) string {
	name = s.names.unique(name)
	s.constants = append(s.constants, constant{name, value})
	return name
}

func countOf(array *field) constant { return constant{"Num" + array.name, array.count.values[0]} }

// dimension returns a size's name, or its digits.
func (s *sizes) dimension(value int64) string {
	if name := s.dimensions[value]; name != "" {
		return name
	}
	return digits(value)
}

func digits(value int64) string { return strconv.FormatInt(value, 10) }
