package expression

import (
	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// These operators can have an answer although an operand is unknown.

// connective compiles && and ||. One side that decides is enough, whichever it is.
func (c *compiler) connective(node *ast.BinaryNode, decides bool) term {
	rule := node.Operator + " needs true or false on each side"
	left := c.typed(node.Left, knowledge.TypeBool, rule)
	right := c.typed(node.Right, knowledge.TypeBool, rule)
	decided := knowledge.Bool(decides)
	return term{kind: knowledge.TypeBool, safe: areSafe(left, right), eval: func(env *Env) knowledge.Value {
		a, known := left.eval(env).Bool()
		if known && a == decides {
			return decided
		}
		value := right.eval(env)
		if b, ok := value.Bool(); known || ok && b == decides {
			return value
		}
		return knowledge.Value{}
	}}
}

// fallback compiles ??.
func (c *compiler) fallback(node *ast.BinaryNode) term {
	left, right := c.term(node.Left), c.term(node.Right)
	kind := c.sharedType(node, left, right)
	return term{kind: kind, safe: areSafe(left, right), eval: func(env *Env) knowledge.Value {
		if value := left.eval(env); value.Known() {
			return value
		}
		return right.eval(env)
	}}
}

func (c *compiler) conditional(node *ast.ConditionalNode) term {
	test := c.typed(node.Cond, knowledge.TypeBool, "a choice needs true or false")
	then, otherwise := c.term(node.Exp1), c.term(node.Exp2)
	kind := c.sharedType(node.Exp2, then, otherwise)
	return term{kind: kind, safe: areSafe(test, then, otherwise), eval: func(env *Env) knowledge.Value {
		switch holds, known := test.eval(env).Bool(); {
		case !known:
			return knowledge.Value{}
		case holds:
			return then.eval(env)
		default:
			return otherwise.eval(env)
		}
	}}
}

// sharedType returns the type of a value that may come from either term.
func (c *compiler) sharedType(node ast.Node, a, b term) knowledge.Type {
	if a.kind == b.kind {
		return a.kind
	}
	if a.kind != dynamic && b.kind != dynamic {
		c.mistake(node, "the alternatives must be of one type, not a %v and a %v", a.kind, b.kind)
	}
	return dynamic
}

func (c *compiler) has(call call) term {
	if !c.arity(call, 1, 1, "has(data.value)") {
		return broken
	}
	value := c.term(call.arguments[0]).eval
	return term{kind: knowledge.TypeBool, eval: func(env *Env) knowledge.Value { return knowledge.Bool(value(env).Known()) }}
}
