package page

import (
	"io"
	"strings"
	"unicode/utf8"
)

// WriteText writes pages for a terminal.
func WriteText(w io.Writer, pages ...Page) error {
	out := new(strings.Builder)
	for i, p := range pages {
		if i > 0 && len(pages[i-1].filled())+len(p.filled()) > 0 {
			out.WriteString("\n")
		}
		out.WriteString(Printable(p.Title) + "\n")
		for j, s := range p.filled() {
			if j > 0 {
				out.WriteString("\n")
			}
			writeTextTable(out, s)
			for _, note := range s.Notes {
				out.WriteString("  " + Printable(note) + "\n")
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeTextTable(out *strings.Builder, s Section) {
	if len(s.Rows) == 0 {
		return
	}
	rows := append([][]string{s.titles()}, s.Rows...)
	// One very long cell overflows, rather than widening every row.
	const maxWidth = 72
	widths := make([]int, len(s.Columns))
	for _, row := range rows {
		for c, cell := range row {
			if width := utf8.RuneCountInString(cell); width <= maxWidth {
				widths[c] = max(widths[c], width)
			}
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for c, cell := range row {
			gap := strings.Repeat(" ", max(0, widths[c]-utf8.RuneCountInString(cell)))
			if s.Columns[c].style == number {
				line.WriteString("  " + gap + cell)
			} else {
				line.WriteString("  " + cell + gap)
			}
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}
