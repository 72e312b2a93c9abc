// Package lifetimes reads and writes tables of buffers and their lifetimes, in
// the CSV format of the MiniMalloc solver.
package lifetimes

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/memgen-go/memgen/internal/layout/pack"
)

// Table is a file's buffers, and what it takes to write the file again.
type Table struct {
	Buffers []pack.Buffer
	// Warnings are about things that are allowed, and probably not meant.
	Warnings []string

	name   string
	header header
	rows   [][]string
	lines  []int
}

// Explain puts an error about the table's buffers in terms of its lines.
func (t *Table) Explain(err error) error {
	if bad, ok := errors.AsType[*pack.BufferError](err); ok {
		return t.errorAt(t.lines[bad.Index], "%s", bad.Problem)
	}
	if overlap, ok := errors.AsType[*pack.OverlapError](err); ok {
		id := t.header.at[columnID]
		return t.errorAt(t.lines[overlap.Second],
			"buffer %s is pinned over buffer %s of line %d, and both are alive at step %d; change an offset, or leave one empty",
			quote(t.rows[overlap.Second][id]), quote(t.rows[overlap.First][id]), t.lines[overlap.First], overlap.Step)
	}
	return err
}

func (t *Table) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", t.name, line, fmt.Sprintf(format, args...))
}

// CSV returns the table with these offsets, as plain comma-separated UTF-8.
func (t *Table) CSV(offsets []int64) []byte {
	names, at := t.header.names, t.header.at[columnOffset]
	if at == absent {
		names, at = append(slices.Clip(names), "offset"), len(names)
	}
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	record := make([]string, len(names))
	write := func() {
		for i, cell := range record {
			record[i] = protect(cell)
		}
		_ = writer.Write(record) // a bytes.Buffer takes everything
	}
	copy(record, names)
	write()
	for i, row := range t.rows {
		copy(record, row)
		record[at] = strconv.FormatInt(offsets[i], 10)
		write()
	}
	writer.Flush()
	return out.Bytes()
}

// protect keeps a spreadsheet from running a cell as a formula, by the usual
// leading apostrophe. unprotect undoes it.
func protect(cell string) string {
	if isFormula(cell) {
		return "'" + cell
	}
	return cell
}

func unprotect(cell string) string {
	if rest, found := strings.CutPrefix(cell, "'"); found && isFormula(rest) {
		return rest
	}
	return cell
}

func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	return cell != "" && strings.ContainsAny(cell[:1], "=+-@") && strings.Trim(cell[1:], "0123456789.") != ""
}

// quote shows a user's text in a message, cut short if it is long.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	return strconv.Quote(text)
}
