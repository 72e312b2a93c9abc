package weights

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/memgen-go/memgen/internal/layout"
	"github.com/memgen-go/memgen/runtime/dtype"
)

// ErrMismatch marks a sound checkpoint that does not suit the plan.
var ErrMismatch = errors.New("checkpoint does not match the plan")

// Rules say what must match.
type Rules struct {
	// Rank is the part of a sharded plan that is being filled.
	Rank Rank
	// Groups limits the match to these groups, unless it is nil.
	Groups []string
	// Convert lets one float type stand for another.
	Convert bool
	// Strict makes an error of tensors that the plan lacks.
	Strict bool
}

// Pair is a tensor of the plan, and the stored tensor that fills it.
type Pair struct {
	Planned layout.Tensor
	Stored  *Tensor
}

// Persistent returns the tensors of l that checkpoints hold, limited to groups
// unless that is nil. A choice that would silently hold nothing is an error.
func Persistent(l *layout.Layout, groups []string) ([]layout.Tensor, error) {
	var tensors []layout.Tensor
	all, held := map[string]bool{}, map[string]bool{}
	for t := range l.Tensors() {
		all[t.Group()] = true
		_, _, live := t.Live()
		named := len(t.Field.Names) > 0 || len(t.Field.GGUF) > 0
		if !named || live || t.IsAlias() {
			continue
		}
		if held[t.Group()] = true; groups == nil || slices.Contains(groups, t.Group()) {
			tensors = append(tensors, t)
		}
	}
	const leftOut = "aliases and tensors with name=- or live=, which stay out of checkpoints"
	if len(all) > 0 && len(held) == 0 {
		return nil, fmt.Errorf("plan %s has only %s; give a tensor storage and a name", l.Spec().Name, leftOut)
	}
	for _, group := range groups {
		choices := slices.Sorted(maps.Keys(held))
		if !all[group] {
			return nil, fmt.Errorf("plan %s has no group %q; use one of %q", l.Spec().Name, group, choices)
		} else if !held[group] {
			return nil, fmt.Errorf("group %q of plan %s has only %s; use one of %q", group, l.Spec().Name, leftOut, choices)
		}
	}
	return tensors, nil
}

// Match pairs each persistent tensor of l with a stored one. It also returns
// the names of stored tensors that no tensor of l, in any group, answers to.
// Its error lists every difference.
func (c *Checkpoint) Match(l *layout.Layout, rules Rules) (pairs []Pair, extra []string, err error) {
	if c.Rank != (Rank{}) && c.Rank != rules.Rank {
		return nil, nil, fmt.Errorf("%s: %w: it holds the part of rank %d of %d, and this is rank %d of %d; load the path that was given to Save, with as many shards",
			c.Path, ErrMismatch, c.Rank.Index, c.Rank.Count, rules.Rank.Index, rules.Rank.Count)
	}
	wanted, err := Persistent(l, rules.Groups)
	if err != nil {
		return nil, nil, err
	}
	extra = c.unclaimed(l)
	hints := newHints(extra)
	var problems []string
	owners := make(map[*Tensor]int, len(wanted))
	found, lacking := map[string]bool{}, map[string]bool{} // by group
	for i, t := range wanted {
		names := c.namesOf(t)
		if len(names) == 0 {
			continue
		}
		stored := c.first(names)
		if stored == nil {
			lacking[t.Group()] = true
			problems = append(problems, fmt.Sprintf("%s: %s is missing%s", t.Path(), quoteAll(names), hints.similar(names[0])))
			continue
		}
		if other, taken := owners[stored]; taken {
			problems = append(problems, fmt.Sprintf("%s: %q fills %s too; give one another name=, or make it an alias", t.Path(), stored.Name, wanted[other].Path()))
		}
		owners[stored], found[t.Group()] = i, true
		problems = append(problems, c.differences(t, stored, rules.Convert)...)
		pairs = append(pairs, Pair{t, stored})
	}
	if rules.Strict {
		for _, name := range extra {
			problems = append(problems, fmt.Sprintf("%q is in the file and not in the plan; add a field for it, or leave out checkpoint.Strict()", name))
		}
	}
	if len(problems) > 0 {
		advice := "correct its tags or its config, or use another checkpoint"
		if c.Format == Safetensors && partName.MatchString(c.Path) {
			advice = "this is one shard of a model, so name its folder or its index"
		} else if whole := slices.Sorted(maps.Keys(found)); len(whole) > 0 && len(problems) == len(wanted)-len(pairs) &&
			!slices.ContainsFunc(whole, func(group string) bool { return lacking[group] }) {
			advice += fmt.Sprintf(", or take only the groups that it has, %q, with checkpoint.Groups or -groups", whole)
		}
		return nil, nil, fmt.Errorf("%s: %w %s; %s:\n\t%s", c.Path, ErrMismatch, l.Spec().Name, advice, strings.Join(problems, "\n\t"))
	}
	return pairs, extra, nil
}

// DTypes returns a function for [layout.Settings.DTypeOf] that answers with
// the stored dtypes. It goes on working after Close.
func (c *Checkpoint) DTypes() func(names, ggufNames []string) (dtype.Type, bool) {
	return func(names, ggufNames []string) (dtype.Type, bool) {
		if c.Format == GGUF {
			names = ggufNames
		}
		if stored := c.first(names); stored != nil {
			return stored.DType, true
		}
		return 0, false
	}
}

func (c *Checkpoint) namesOf(t layout.Tensor) []string {
	if c.Format == GGUF {
		return t.GGUFNames()
	}
	return t.Names()
}

func (c *Checkpoint) first(names []string) *Tensor {
	for _, name := range names {
		if stored := c.Lookup(name); stored != nil {
			return stored
		}
	}
	return nil
}

// unclaimed counts an alias's names as claimed: a tied head that the file
// stores anyway is not something that the plan lacks.
func (c *Checkpoint) unclaimed(l *layout.Layout) []string {
	claimed := make([]bool, len(c.Tensors))
	for t := range l.Tensors() {
		for _, name := range c.namesOf(t) {
			if i, ok := c.byName[name]; ok {
				claimed[i] = true
			}
		}
	}
	var names []string
	for i, stored := range c.Tensors {
		if !claimed[i] {
			names = append(names, stored.Name)
		}
	}
	return names
}

func (c *Checkpoint) differences(t layout.Tensor, stored *Tensor, convert bool) []string {
	var problems []string
	shape := t.Shape
	if c.Rank == (Rank{}) {
		shape = t.FullShape()
	}
	if !c.sameShape(shape, stored.Shape) {
		problems = append(problems, fmt.Sprintf("%s: %q has shape %v in the file and %v in the plan", t.Path(), stored.Name, stored.Shape, shape))
	}
	floats := t.DType.IsFloat() && stored.DType.IsFloat()
	if t.DType != stored.DType && (!convert || !floats) {
		problem := fmt.Sprintf("%s: %q has dtype %s in the file and %s in the plan", t.Path(), stored.Name, stored.DType, t.DType)
		switch {
		case floats:
			problem += " (checkpoint.Convert() would convert it)"
		case t.Field.Untyped:
			problem += " (checkpoint.DTypesFrom would take the file's)"
		}
		problems = append(problems, problem)
	}
	return problems
}

func (c *Checkpoint) sameShape(a, b []int64) bool {
	// Every ggml tensor has four dimensions, and leading ones may go unwritten.
	if c.Format == GGUF {
		a, b = withoutLeadingOnes(a), withoutLeadingOnes(b)
	}
	return slices.Equal(a, b)
}

func withoutLeadingOnes(shape []int64) []int64 {
	for len(shape) > 0 && shape[0] == 1 {
		shape = shape[1:]
	}
	return shape
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, " or ")
}
