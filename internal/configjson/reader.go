package configjson

import (
	"fmt"
	"slices"
)

// A reader walks a document beside its keys, and collects the problems.
type reader struct {
	problems []error
}

// A place is a value's path, as the file and as Go spell it.
type place struct {
	json, field string
	// unread is true below a "-" key, where only defaults apply.
	unread bool
	// zero is true below an absent object that defaults to zero.
	zero bool
}

func (p place) child(key *Key) place {
	if key.JSON == "" {
		return p
	}
	if p.field != "" {
		p.json += "."
		p.field += "."
	}
	return place{p.json + key.JSON, p.field + key.Field, p.unread || key.JSON == "-", p.zero}
}

func (p place) index(i int) place {
	suffix := fmt.Sprintf("[%d]", i)
	return place{p.json + suffix, p.field + suffix, p.unread, p.zero}
}

func (r *reader) fail(at place, problem string) {
	if at.unread {
		r.problems = append(r.problems, fmt.Errorf("field %s %s", at.field, problem))
	} else {
		r.problems = append(r.problems, fmt.Errorf("key %q (field %s) %s", at.json, at.field, problem))
	}
}

// object reads keys from n, and leaves in n one member for each value read, so
// that encoding/json can only come to the same result.
func (r *reader) object(n *node, keys []Key, at place) Value {
	l := newLevel(n, keys)
	n.members = slices.Clone(l.unknown)
	return r.fields(n, l, keys, at)
}

func (r *reader) fields(parent *node, l level, keys []Key, at place) Value {
	fields := make(map[string]Value, len(keys))
	for i := range keys {
		key := &keys[i]
		if key.JSON == "" {
			fields[key.Field] = r.fields(parent, l, key.Keys, at)
			continue
		}
		value, n := r.field(l, key, at.child(key))
		fields[key.Field] = value
		if n != nil && slices.Contains(l.visible, key) {
			parent.members = append(parent.members, member{key.JSON, n})
		}
	}
	return Value{Set: true, Fields: fields}
}

// field returns a key's value, and the JSON that stands for it, if any.
func (r *reader) field(l level, key *Key, at place) (Value, *node) {
	n, mentioned := l.found[key]
	if mentioned && n.kind != nullNode {
		return r.value(n, key, at), n
	}
	if key.Required && !at.unread && !at.zero && !r.mayBeAbsent(l, key, at) {
		return Value{}, nil
	}
	switch {
	case key.Type == Object && !key.List:
		at.zero = at.zero || key.Default != ""
		defaults := &node{kind: objectNode}
		value := r.object(defaults, key.Keys, at)
		if value.Set = len(defaults.members) > 0; value.Set {
			return value, defaults
		}
		return value, n
	case key.Default == "null":
		return Value{Set: true, Defaulted: true}, n
	case key.Default != "":
		n, err := parse([]byte(key.Default))
		if err != nil {
			r.fail(at, fmt.Sprintf("has the default %s, which is not JSON; run go generate", key.Default))
			return Value{}, nil
		}
		value := r.value(n, key, at)
		value.Defaulted = true
		return value, n
	}
	return Value{}, n
}

// mayBeAbsent reports the problem with a required key that has no value, if
// there is one.
func (r *reader) mayBeAbsent(l level, key *Key, at place) bool {
	_, isNull := l.found[key]
	hasFallback := key.Default != "" || key.Optional || key.Type == Object && !key.List
	stray, isStray := l.findStray(key)
	switch {
	case !slices.Contains(l.visible, key):
		r.fail(at, "cannot be read, since another field has the same key; give each its own json tag")
	case isStray && !isNull && (stray.likely || !hasFallback):
		r.fail(at, fmt.Sprintf("is missing, but there is %q deeper down; move it up, or put the field in a nested struct with that json tag", stray.path))
	case hasFallback:
		return true
	case isNull:
		r.fail(at, "is null; give it a value, or give the field a default=")
	default:
		r.fail(at, "is missing; add it, or give the field a default=")
	}
	return false
}

func (r *reader) value(n *node, key *Key, at place) Value {
	if !key.List {
		return r.element(n, key, at)
	}
	switch {
	case n.kind != listNode:
		return r.reject(key, at, fmt.Sprintf("is %s; it must be a list", n.describe()))
	case key.Len > 0 && len(n.members) != key.Len:
		return r.reject(key, at, fmt.Sprintf("has %d items; it must have %d", len(n.members), key.Len))
	}
	list := Value{Set: true, List: make([]Value, len(n.members))}
	for i, item := range n.members {
		list.List[i] = r.element(item.value, key, at.index(i))
		list.Set = list.Set && list.List[i].Set
	}
	return list
}

func (r *reader) element(n *node, key *Key, at place) Value {
	if key.Type == Object && n.kind == objectNode {
		return r.object(n, key.Keys, at)
	}
	value, problem := scalar(n, key)
	if problem != "" {
		return r.reject(key, at, problem)
	}
	value.Set = true
	return value
}

// reject reports a bad value if the plan depends on it.
func (r *reader) reject(key *Key, at place, problem string) Value {
	if used(*key) {
		r.fail(at, problem)
	}
	return Value{}
}

func used(key Key) bool { return key.Required || slices.ContainsFunc(key.Keys, used) }
