package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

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
	among := c.fixedMembers(node.Right)
	if among == nil {
		return c.delegate(node)
	}
	item := c.term(node.Left)
	if item.kind != dynamic && len(among.kinds) > 0 && !slices.Contains(among.kinds, item.kind) {
		return c.mistake(node, "a %v is never in a list of %vs", item.kind, among.kinds[0])
	}
	return transform(knowledge.TypeBool, item, func(v knowledge.Value) knowledge.Value { return knowledge.Bool(among.values[v]) })
}

// members are the items of a list, or the keys of a mapping.
type members struct {
	values map[knowledge.Value]bool
	kinds  []knowledge.Type
}

func newMembers(values []knowledge.Value) *members {
	m := &members{values: make(map[knowledge.Value]bool, len(values))}
	for _, value := range values {
		m.values[value] = true
		if value.Known() && !slices.Contains(m.kinds, value.Type()) {
			m.kinds = append(m.kinds, value.Type())
		}
	}
	return m
}

// fixedMembers returns nil unless the members are known already.
func (c *compiler) fixedMembers(node ast.Node) *members {
	if array, ok := node.(*ast.ArrayNode); ok {
		if hasComputedItem(array) {
			return nil
		}
		var values []knowledge.Value
		for _, item := range array.Nodes {
			values = append(values, c.term(item).constant)
		}
		return newMembers(values)
	}
	root, path := splitPath(node)
	if root == nil || !isConstant(root) || slices.ContainsFunc(path, func(key ast.Node) bool { return nameOf(key) == "" }) {
		return nil
	}
	value := c.term(node).constant
	if value.Type() != knowledge.TypeJSON {
		return nil
	}
	indexed := c.Index.of(value)
	if indexed.members == nil {
		values, isList := listOf(value)
		if !isList {
			for key := range indexed.parts {
				values = append(values, knowledge.String(key))
			}
		}
		indexed.members = newMembers(values)
	}
	return indexed.members
}

func hasComputedItem(array *ast.ArrayNode) bool {
	return slices.ContainsFunc(array.Nodes, func(item ast.Node) bool {
		switch item.(type) {
		case *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.BoolNode:
			return false
		default:
			return true
		}
	})
}

// searchesComputedList reports an in that expr's machine runs, which is unknown if any of its inputs is.
func searchesComputedList(node ast.Node) bool {
	search, ok := node.(*ast.BinaryNode)
	if !ok || search.Operator != "in" {
		return false
	}
	array, ok := search.Right.(*ast.ArrayNode)
	return ok && hasComputedItem(array)
}
