package expression

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
)

// entry is a param's value, with its parts by key or index if it is a mapping or a list.
type entry struct {
	value knowledge.Value
	parts map[string]*entry
	// members are what in finds in it, once that has been asked.
	members *members
	// held is the value as expr's machine takes it, likewise.
	held any
}

func (e *entry) plain() any {
	if e.held == nil {
		e.held = plain(e.value)
	}
	return e.held
}

// Index holds the params and tables that expressions look into, taken apart.
type Index map[knowledge.Value]*entry

func (x Index) of(value knowledge.Value) *entry {
	if x[value] == nil {
		x[value] = newEntry(value)
	}
	return x[value]
}

func newEntry(value knowledge.Value) *entry {
	e := &entry{value: value}
	for key, part := range partsOf(value) {
		if e.parts == nil {
			e.parts = map[string]*entry{}
		}
		e.parts[key] = newEntry(part)
	}
	return e
}

func partsOf(value knowledge.Value) (parts map[string]knowledge.Value) {
	if list, ok := listOf(value); ok {
		parts = make(map[string]knowledge.Value, len(list))
		for i, item := range list {
			parts[strconv.Itoa(i)] = item
		}
	} else if value.Type() == knowledge.TypeJSON {
		_ = json.Unmarshal([]byte(value.String()), &parts) // what is not a list is an object
	}
	return parts
}

func listOf(value knowledge.Value) (list []knowledge.Value, ok bool) {
	if value.Type() != knowledge.TypeJSON {
		return nil, false
	}
	err := json.Unmarshal([]byte(value.String()), &list)
	return list, err == nil
}

// lookup compiles a path into a constant, such as params.limits[labels.model].hot. A key that is
// written out must exist. One that is computed and not there makes the lookup unknown.
func (c *compiler) lookup(node ast.Node, root knowledge.Value, path []ast.Node) term {
	c.constants = append(c.constants, root)
	if len(path) == 0 {
		return constant(root)
	}
	top := c.Index.of(root)
	keys := make([]evaluator, len(path))
	fixed := true
	reachable := []*entry{top}
	for i, step := range path {
		key := c.term(step)
		keys[i] = key.eval
		fixed = fixed && key.constant.Known()
		from := reachable
		reachable = descend(from, key.constant)
		if len(reachable) == 0 {
			names := keysOf(from)
			if !key.constant.Known() || len(names) == 0 {
				return c.mistake(step, "there is nothing to look up in this value")
			}
			return c.mistake(step, "no key %.60q%s", key.constant.String(), suggest.For(key.constant.String(), names))
		}
	}
	if fixed {
		return constant(reachable[0].value)
	}
	kind := reachable[0].value.Type()
	if slices.ContainsFunc(reachable, func(e *entry) bool { return e.value.Type() != kind }) {
		kind = dynamic
	}
	return c.show(node, term{kind: kind, eval: func(env *Env) knowledge.Value {
		found := top
		for _, key := range keys {
			value := key(env)
			found = found.parts[value.String()]
			if found == nil || !value.Known() {
				return knowledge.Value{}
			}
		}
		return found.value
	}})
}

// descend returns the parts under a key, or all parts for an unknown key.
func descend(from []*entry, key knowledge.Value) (parts []*entry) {
	for _, e := range from {
		if !key.Known() {
			parts = slices.AppendSeq(parts, maps.Values(e.parts))
		} else if part := e.parts[key.String()]; part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

func keysOf(entries []*entry) (keys []string) {
	for _, e := range entries {
		keys = slices.AppendSeq(keys, maps.Keys(e.parts))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
