package lifetimes

import (
	"math"
	"regexp"

	"github.com/memgen-go/memgen/internal/checked"
)

// A spreadsheet's row of totals would pack as one more buffer, as large as all
// the others together.
const totalAdvice = "this row looks like a spreadsheet's total, not a buffer; remove it, or give it another id if it is one"

var totalLabel = regexp.MustCompile(`(?i)^((grand|sub)[ -]?)?totals?:?$`)

func (h *header) labelledTotal(cells []string) bool {
	return h.at[columnID] < len(cells) && totalLabel.MatchString(cells[h.at[columnID]])
}

// checkTotals refuses a row that is labelled as a total and adds up as one. It
// warns of a row that is only labelled so, and of a last row that only adds up.
func (t *Table) checkTotals() error {
	var sum int64
	lastStep := int64(math.MinInt64)
	for _, b := range t.Buffers {
		var fits bool
		if sum, fits = checked.Add(sum, b.Size); !fits {
			return nil // the packer refuses such sizes
		}
		lastStep = max(lastStep, b.Upper)
	}
	for i, b := range t.Buffers {
		labelled, addsUp := t.header.labelledTotal(t.rows[i]), b.Size > 0 && b.Size == sum-b.Size
		// Among very few buffers, one is often the size of the rest by chance.
		unlabelled := addsUp && i == len(t.Buffers)-1 && i >= 3 && b.Upper == lastStep
		switch {
		case labelled && addsUp:
			return t.errorAt(t.lines[i], totalAdvice)
		case labelled:
			t.Warnings = append(t.Warnings, t.errorAt(t.lines[i], totalAdvice).Error())
		case unlabelled:
			t.Warnings = append(t.Warnings, t.errorAt(t.lines[i], "this row's size is the sum of all the others; if it is a spreadsheet's total, remove it").Error())
		}
		if len(t.Warnings) == maxErrors {
			break
		}
	}
	return nil
}
