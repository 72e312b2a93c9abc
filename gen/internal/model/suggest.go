package model

import (
	"strings"

	"github.com/memgen-go/memgen/gen/internal/typo"
)

// suggest returns advice for a name that is not among the known ones.
func suggest(name string, known []string) string {
	if guess := closest(name, known); guess != "" {
		return "did you mean " + guess + "?"
	}
	return "use one of " + strings.Join(known, ", ")
}

// closest returns the known name that name is most likely a typo of, or "".
func closest(name string, known []string) string {
	best, limit := "", len(name)/3+1
	for _, candidate := range known {
		if d := typo.Distance(strings.ToLower(name), strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	return best
}
