package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Count returns n with its thousands apart: 8,030,261,248.
func Count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Share returns part as a percentage of whole, and nothing if whole is zero.
func Share(part, whole int64) string {
	if whole == 0 {
		return ""
	}
	percent := 100 * float64(part) / float64(whole)
	if 0 < percent && percent < 0.05 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", percent)
}

// Bar draws part against whole. It is full only when no room is left.
func Bar(part, whole int64) string {
	const width = 20
	filled := width
	if part < whole {
		filled = min(int(math.Round(width*float64(part)/float64(whole))), width-1)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

// Printable returns text on one line, with nothing in it that a terminal or a
// CI runner would take for a command.
func Printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) ||
		strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strconv.QuoteToGraphic(text)
	}
	return strings.ReplaceAll(text, "##[", `##\x5b`)
}
