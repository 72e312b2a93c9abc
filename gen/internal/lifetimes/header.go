package lifetimes

import (
	"fmt"
	"strings"
)

type column int

const (
	columnID column = iota
	columnLower
	columnUpper
	columnSize
	columnAlignment
	columnOffset
	columnHint
	columnGaps
	columnCount
)

const absent = -1

var columnsByName = map[string]column{
	"id": columnID, "buffer": columnID, "buffer_id": columnID,
	"lower": columnLower, "begin": columnLower, "start": columnLower,
	"upper": columnUpper, "end": columnUpper,
	"size": columnSize, "alignment": columnAlignment, "offset": columnOffset, "hint": columnHint, "gaps": columnGaps,
}

// requiredNames are those of the first columns.
var requiredNames = []string{"id", "lower", "upper", "size"}

type header struct {
	names []string
	// at has the position of each column, or absent.
	at [columnCount]int
	// inclusive says that lifetimes and gaps include their last step.
	inclusive bool
	unknown   []string
}

var nameSpelling = strings.NewReplacer(" ", "_", "-", "_")

func plainName(cell string) string { return nameSpelling.Replace(strings.ToLower(cell)) }

func parseHeader(cells []string) (header, error) {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	h := header{names: cells}
	for c := range h.at {
		h.at[c] = absent
	}
	for i, cell := range cells {
		name := plainName(cell)
		c, known := columnsByName[name]
		if !known {
			if cell != "" {
				h.unknown = append(h.unknown, quote(cell))
			}
			continue
		}
		if h.at[c] != absent {
			return h, fmt.Errorf("columns %q and %q mean the same; remove one", h.names[h.at[c]], name)
		}
		h.at[c], h.names[i] = i, name
		h.inclusive = h.inclusive || name == "end"
	}
	var missing []string
	for c, name := range requiredNames {
		if h.at[c] == absent {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return h, fmt.Errorf("the header %s has no column for %s; start the file with a row such as id,lower,upper,size",
			quote(strings.Join(cells, ",")), strings.Join(missing, ", "))
	}
	return h, nil
}

// findSeparator returns the separator by which the first line with a word in it
// has the most known column names.
func findSeparator(text string) rune {
	best, most := ',', 0
	for line := range strings.Lines(text) {
		if strings.Trim(line, ",;|\" \t\n") == "" {
			continue
		}
		for _, separator := range ",;\t|" {
			known := 0
			for cell := range strings.SplitSeq(line, string(separator)) {
				if _, ok := columnsByName[plainName(strings.Trim(clean(cell), `"`))]; ok {
					known++
				}
			}
			if known > most {
				best, most = separator, known
			}
		}
		break
	}
	return best
}
