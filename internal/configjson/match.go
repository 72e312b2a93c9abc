package configjson

import (
	"slices"
	"strings"
)

// visibleKeys returns the keys that encoding/json would fill from one object,
// those of embedded structs included. Of keys with one name the shallowest
// hides the rest, and a tie hides all but a lone tagged one.
func visibleKeys(keys []Key) []*Key {
	type candidate struct {
		key  *Key
		rank int
	}
	var all []candidate
	var collect func(keys []Key, depth int)
	collect = func(keys []Key, depth int) {
		for i := range keys {
			switch key := &keys[i]; key.JSON {
			case "-":
			case "":
				collect(key.Keys, depth+1)
			case key.Field:
				all = append(all, candidate{key, 2*depth + 1})
			default:
				all = append(all, candidate{key, 2 * depth})
			}
		}
	}
	collect(keys, 0)

	var visible []*Key
	for _, c := range all {
		hides := func(other candidate) bool {
			return other.key != c.key && other.key.JSON == c.key.JSON && other.rank <= c.rank
		}
		if !slices.ContainsFunc(all, hides) {
			visible = append(visible, c.key)
		}
	}
	return visible
}

// keyNamed prefers an exact match to one in another letter case.
func keyNamed(keys []*Key, name string) *Key {
	var folded *Key
	for _, key := range keys {
		if key.JSON == name {
			return key
		}
		if folded == nil && strings.EqualFold(key.JSON, name) {
			folded = key
		}
	}
	return folded
}

// A level is one JSON object, sorted by the keys that describe it.
type level struct {
	visible []*Key
	found   map[*Key]*node
	unknown []member
}

func newLevel(object *node, keys []Key) level {
	l := level{visible: visibleKeys(keys), found: map[*Key]*node{}}
	for _, m := range object.members {
		if key := keyNamed(l.visible, m.name); key != nil {
			l.found[key] = m.value
		} else {
			l.unknown = append(l.unknown, m)
		}
	}
	return l
}

// A stray is a key found below the object where it was expected.
type stray struct {
	path string
	// likely says that the object which holds it looks like the real config:
	// it is a text_config, or has more of the keys than the level itself.
	likely bool
}

// findStray looks for key under the members that no key describes.
func (l level) findStray(key *Key) (best stray, ok bool) {
	bestScore := 0
	var search func(path []string, m member)
	search = func(path []string, m member) {
		if m.value.kind != objectNode {
			return
		}
		path = append(path, m.name)
		known, holds := 0, false
		for _, inner := range m.value.members {
			if match := keyNamed(l.visible, inner.name); match != nil && inner.value.kind != nullNode {
				known++
				holds = holds || match == key
			}
			search(path, inner)
		}
		if m.name == "text_config" {
			known += len(l.visible) + 1
		}
		if holds && known > bestScore {
			bestScore = known
			best = stray{strings.Join(path, ".") + "." + key.JSON, known > len(l.found)}
		}
	}
	for _, m := range l.unknown {
		search(nil, m)
	}
	return best, bestScore > 0
}
