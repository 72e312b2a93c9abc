package page

import (
	"fmt"
	"html"
	"io"
	"strings"
	"unicode"
)

// WriteMarkdown writes pages as GitHub's Markdown, for a pull request.
func WriteMarkdown(w io.Writer, pages ...Page) error {
	out := new(strings.Builder)
	for _, p := range pages {
		fmt.Fprintf(out, "### %s\n\n", markdownName(Printable(p.Title)))
		for _, s := range p.filled() {
			s = s.shortened()
			if s.Long {
				fmt.Fprintf(out, "<details><summary>%s</summary>\n\n", html.EscapeString(s.Title))
			}
			writeMarkdownTable(out, s)
			for _, note := range s.Notes {
				out.WriteString(markdownText(Printable(note)) + "\n\n")
			}
			if s.Long {
				out.WriteString("</details>\n\n")
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeMarkdownTable(out *strings.Builder, s Section) {
	if len(s.Rows) == 0 {
		return
	}
	writeRow := func(cell func(c int, column Column) string) {
		for c, column := range s.Columns {
			out.WriteString("| " + cell(c, column) + " ")
		}
		out.WriteString("|\n")
	}
	writeRow(func(_ int, column Column) string { return markdownText(Printable(column.title)) })
	writeRow(func(_ int, column Column) string {
		if column.style == number {
			return "--:"
		}
		return "---"
	})
	for _, row := range s.Rows {
		writeRow(func(c int, column Column) string {
			if column.style == name && row[c] != "" {
				return markdownName(row[c])
			}
			return markdownText(row[c])
		})
	}
	out.WriteString("\n")
}

// markdownName sets text as code, where GitHub makes no links or mentions.
// Parsers disagree on a pipe or a backtick inside backticks, so text with such
// characters is spelled out in entities.
func markdownName(text string) string {
	if !strings.ContainsAny(text, "`|\\<>&") {
		return "`" + text + "`"
	}
	return "<code>" + entities(text, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }) + "</code>"
}

func markdownText(text string) string {
	return entities(text, func(r rune) bool { return strings.ContainsRune("`|\\<>&*_[]~$#@!", r) })
}

func entities(text string, special func(rune) bool) string {
	var out strings.Builder
	for _, r := range text {
		if special(r) {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
