package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memgen-go/memgen/internal/bytesize"
	"github.com/memgen-go/memgen/runtime/device"
)

// Charge is the bytes that count against one budget= option.
type Charge struct {
	// Field is the index in Spec.Fields, or -1 for the plan's own budget.
	Field  int
	Kind   device.Kind
	Bytes  int64
	Budget int64

	layout *Layout
	entry  int32
}

// Over reports whether the budget is exceeded.
func (c Charge) Over() bool { return c.Bytes > c.Budget }

// Path returns the path of the field with the budget, or "" for the plan.
func (c Charge) Path() string {
	if c.Field < 0 {
		return ""
	}
	return c.layout.pathOf(c.entry, 0)
}

// Name returns Path with the plan's name before it.
func (c Charge) Name() string { return strings.TrimSuffix(c.layout.spec.Name+"."+c.Path(), ".") }

// String says by how much a budget is exceeded.
func (c Charge) String() string {
	return fmt.Sprintf("takes %s of %s memory, which is %s over its budget of %s",
		bytesize.Exact(c.Bytes), c.Kind, bytesize.Exact(c.Bytes-c.Budget), bytesize.Format(c.Budget))
}

// Charges calls yield for every budget. A field is charged from its first byte
// to its last, and for its spills.
func (l *Layout) Charges(yield func(Charge) bool) {
	if spec := l.spec; spec.Budget > 0 {
		bytes := l.buffers[spec.Kind].Bytes + l.SpilledBytes()[spec.Kind]
		if !yield(Charge{Field: -1, Kind: spec.Kind, Bytes: bytes, Budget: spec.Budget, layout: l}) {
			return
		}
	}
	for i := 0; l.budgeted && i < len(l.entries); i++ {
		e := &l.entries[i]
		if !e.present || l.fieldOf(e).Budget == 0 {
			continue
		}
		f := l.fieldOf(e)
		part := l.extentOf(int32(i)).kinds[f.Kind]
		bytes := part.own.to - part.own.from + part.shared.to - part.shared.from + part.spilled
		if !yield(Charge{int(e.field), f.Kind, bytes, f.Budget, l, int32(i)}) {
			return
		}
	}
}

// Overruns returns the first charge that exceeds each budget=.
func (l *Layout) Overruns() (over []Charge) {
	l.Charges(func(charge Charge) bool {
		if charge.Over() && !slices.ContainsFunc(over, func(known Charge) bool { return known.Field == charge.Field }) {
			over = append(over, charge)
		}
		return true
	})
	return over
}

// LargestGroups names the groups that take most of a kind, for messages.
func (l *Layout) LargestGroups(kind device.Kind) string {
	bytes := map[string]int64{}
	var groups []string
	for i := range l.entries {
		if e := &l.entries[i]; l.stored(e) && e.kind == kind {
			group := Tensor{Field: l.fieldOf(e)}.Group()
			if _, seen := bytes[group]; !seen {
				groups = append(groups, group)
			}
			bytes[group] += max(e.bytes, e.slot) * l.frames[e.frame].total
		}
	}
	slices.SortStableFunc(groups, func(a, b string) int { return cmp.Compare(bytes[b], bytes[a]) })
	groups = groups[:min(len(groups), 3)]
	for i, group := range groups {
		groups[i] = group + " " + bytesize.Format(bytes[group])
	}
	return strings.Join(groups, ", ")
}
