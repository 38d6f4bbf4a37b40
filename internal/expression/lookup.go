package expression

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/hint"
	"github.com/mapek-project/mapek/knowledge"
)

// entry is a param's value, with its parts by key or index if it is a mapping or a list.
type entry struct {
	value knowledge.Value
	parts map[string]*entry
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
	return list, value.Type() == knowledge.TypeJSON && json.Unmarshal([]byte(value.String()), &list) == nil
}

// lookup compiles a path into a constant, such as params.limits[labels.model].hot. A key that is
// written out must exist. One that is computed and not there makes the lookup unknown.
func (c *compiler) lookup(node ast.Node, root knowledge.Value, path []ast.Node) term {
	c.constants = append(c.constants, root)
	if len(path) == 0 {
		return constant(root)
	}
	top, keys, fixed := newEntry(root), make([]evaluator, len(path)), true
	reachable := []*entry{top}
	for i, step := range path {
		key := c.term(step)
		keys[i], fixed = key.eval, fixed && key.constant.Known()
		var names []string
		if reachable, names = descend(reachable, key.constant); len(reachable) == 0 {
			if !key.constant.Known() || len(names) == 0 {
				return c.mistake(step, "there is nothing to look up in this value")
			}
			return c.mistake(step, "no key %.60q%s", key.constant.String(), hint.For(key.constant.String(), names))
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
			if found = found.parts[value.String()]; found == nil || !value.Known() {
				return knowledge.Value{}
			}
		}
		return found.value
	}})
}

// descend returns the parts under a key, or all parts for an unknown key, and the keys that there are.
func descend(from []*entry, key knowledge.Value) (parts []*entry, names []string) {
	seen := map[string]bool{}
	for _, e := range from {
		for name, part := range e.parts {
			if seen[name] = true; !key.Known() || name == key.String() {
				parts = append(parts, part)
			}
		}
	}
	return parts, slices.Sorted(maps.Keys(seen))
}

// membership compiles in. A range is the whole interval: expr would say that 95.5 is not in 90..100.
func (c *compiler) membership(node *ast.BinaryNode) term {
	if span, ok := node.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		item := c.typed(node.Left, knowledge.TypeNumber, "only a number can be in a range")
		low, high := c.operands(span, knowledge.TypeNumber)
		return term{kind: knowledge.TypeBool, eval: func(env *Env) knowledge.Value {
			if n, a, b := item.eval(env), low.eval(env), high.eval(env); n.Known() && a.Known() && b.Known() {
				return knowledge.Bool(number(a) <= number(n) && number(n) <= number(b))
			}
			return knowledge.Value{}
		}}
	}
	members, ok := c.fixedMembers(node.Right)
	if !ok {
		return c.delegate(node)
	}
	item, set, kind := c.term(node.Left), map[knowledge.Value]bool{}, dynamic
	for _, member := range members {
		if set[member] = true; kind != item.kind {
			kind = member.Type()
		}
	}
	if cmp.Or(kind, item.kind) != cmp.Or(item.kind, kind) {
		return c.mistake(node, "a %v is never in a list of %vs", item.kind, kind)
	}
	return transform(knowledge.TypeBool, item, func(v knowledge.Value) knowledge.Value { return knowledge.Bool(set[v]) })
}

// fixedMembers returns the items of a list, or the keys of a mapping, if they are known already.
func (c *compiler) fixedMembers(node ast.Node) (members []knowledge.Value, ok bool) {
	if array, ok := node.(*ast.ArrayNode); ok {
		for _, item := range array.Nodes {
			switch item.(type) {
			case *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.BoolNode:
				members = append(members, c.term(item).constant)
			default:
				return nil, false
			}
		}
		return members, true
	}
	root, path := splitPath(node)
	if root == nil || root.Value != "params" && root.Value != "tables" || slices.ContainsFunc(path, func(key ast.Node) bool { return nameOf(key) == "" }) {
		return nil, false
	}
	value := c.term(node).constant
	if members, ok = listOf(value); ok || value.Type() != knowledge.TypeJSON {
		return members, ok
	}
	for key := range partsOf(value) {
		members = append(members, knowledge.String(key))
	}
	return members, true
}
