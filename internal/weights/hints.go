package weights

import (
	"fmt"
	"strings"
)

// hints finds, for a missing name, an unclaimed one that differs only in
// letter case, or by one more or one less leading part such as "model.".
type hints map[string]string

func newHints(unclaimed []string) hints {
	h := hints{}
	for _, name := range unclaimed {
		if _, rest, ok := strings.Cut(name, "."); ok {
			h[strings.ToLower(rest)] = name
		}
	}
	for _, name := range unclaimed {
		h[strings.ToLower(name)] = name
	}
	return h
}

func (h hints) similar(missing string) string {
	missing = strings.ToLower(missing)
	name, ok := h[missing]
	if _, rest, hasParts := strings.Cut(missing, "."); !ok && hasParts {
		name = h[rest]
		ok = strings.EqualFold(name, rest)
	}
	if !ok {
		return ""
	}
	return fmt.Sprintf(" (the file has %q)", name)
}
