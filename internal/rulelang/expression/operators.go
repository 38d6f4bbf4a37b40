package expression

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// These operators are unknown when an operand is.

// comparisons say which of less, equal and greater make each true.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "!=": {true, false, true},
}

var textTests = map[string]func(text, part string) bool{
	"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix,
}

// combine applies a function to the values of two terms, if both are known.
func combine(kind knowledge.Type, left, right term, apply func(env *Env, a, b knowledge.Value) knowledge.Value) term {
	return term{kind: kind, eval: func(env *Env) knowledge.Value {
		if a, b := left.eval(env), right.eval(env); a.Known() && b.Known() {
			return apply(env, a, b)
		}
		return knowledge.Value{}
	}}
}

// transform applies a function to a term's value, if it is known.
func transform(kind knowledge.Type, operand term, apply func(knowledge.Value) knowledge.Value) term {
	return term{kind: kind, safe: operand.safe, eval: func(env *Env) knowledge.Value {
		if value := operand.eval(env); value.Known() {
			return apply(value)
		}
		return knowledge.Value{}
	}}
}

// number returns a number, or a truth as 1 or 0.
func number(value knowledge.Value) float64 {
	n, _ := value.Number()
	return n
}

func (c *compiler) unary(node *ast.UnaryNode) term {
	if node.Operator == "!" || node.Operator == "not" {
		operand := c.typed(node.Node, knowledge.TypeBool, node.Operator+" needs true or false (put a comparison in brackets)")
		return transform(knowledge.TypeBool, operand, func(v knowledge.Value) knowledge.Value { return knowledge.Bool(v == knowledge.Bool(false)) })
	}
	operand := c.typed(node.Node, knowledge.TypeNumber, "a sign needs a number")
	switch {
	case node.Operator == "+":
		return operand
	case operand.constant.Known():
		return constant(knowledge.Number(0 - number(operand.constant)))
	default:
		return transform(knowledge.TypeNumber, operand, func(v knowledge.Value) knowledge.Value { return knowledge.Number(0 - number(v)) })
	}
}

func (c *compiler) binary(node *ast.BinaryNode) term {
	if _, ok := comparisons[node.Operator]; ok {
		return c.comparison(node)
	}
	if operator, ok := arithmetic[node.Operator]; ok {
		if c.splitName(node) {
			return broken
		}
		left, right := c.operands(node, knowledge.TypeNumber)
		return calculatedFrom(operator, left, right)
	}
	if test, ok := textTests[node.Operator]; ok {
		left, right := c.operands(node, knowledge.TypeString)
		return textTest(test, left, right)
	}
	switch node.Operator {
	case "&&", "and":
		return c.connective(node, false)
	case "||", "or":
		return c.connective(node, true)
	case "??":
		return c.fallback(node)
	case "+":
		return c.plus(node)
	case "matches":
		return c.matches(node)
	case "in":
		return c.membership(node)
	default:
		return c.mistake(node, "a range can only follow in, as in data.code in 500..599")
	}
}

func textTest(test func(text, part string) bool, left, right term) term {
	textOf, partOf := left.eval, right.eval
	return term{kind: knowledge.TypeBool, safe: areSafe(left, right), eval: func(env *Env) knowledge.Value {
		text, hasText := textOf(env).Text()
		part, hasPart := partOf(env).Text()
		if !hasText || !hasPart {
			return knowledge.Value{}
		}
		return knowledge.Bool(test(text, part))
	}}
}

func (c *compiler) operands(node *ast.BinaryNode, want knowledge.Type) (left, right term) {
	rule := fmt.Sprintf("%s needs a %v on each side", node.Operator, want)
	return c.typed(node.Left, want, rule), c.typed(node.Right, want, rule)
}

// alike compiles two operands that must be of one type, and returns that type if it is known.
func (c *compiler) alike(node *ast.BinaryNode) (left, right term, kind knowledge.Type) {
	left, right = c.term(node.Left), c.term(node.Right)
	if left.kind != right.kind && left.kind != dynamic && right.kind != dynamic {
		c.mistake(node, "%s has a %v on its left and a %v on its right%s", node.Operator, left.kind, right.kind,
			cmp.Or(quotedNumber(left, right), quotedNumber(right, left)))
		return left, right, dynamic
	}
	return left, right, cmp.Or(left.kind, right.kind)
}

// quotedNumber returns advice for a constant such as "15" that meets a number.
func quotedNumber(suspect, other term) string {
	text, _ := suspect.constant.Text()
	if _, err := strconv.ParseFloat(text, 64); err != nil || other.kind != knowledge.TypeNumber {
		return ""
	}
	return fmt.Sprintf(": if %.20q is a number, write it without quotes or a leading zero", text)
}

func mismatch(operator string, a, b knowledge.Value) error {
	return fmt.Errorf("%s cannot take a %v and a %v", operator, a.Type(), b.Type())
}

func ordered(kind knowledge.Type) bool {
	return kind == knowledge.TypeNumber || kind == knowledge.TypeString
}

// maxText bounds a string that + builds.
const maxText = 2 << 20

func (c *compiler) plus(node *ast.BinaryNode) term {
	left, right, kind := c.alike(node)
	if kind != dynamic && !ordered(kind) {
		return c.mistake(node, "+ needs numbers or strings, not a %v", kind)
	}
	if left.kind == knowledge.TypeNumber && right.kind == knowledge.TypeNumber {
		return calculatedFrom(addition, left, right)
	}
	return combine(kind, left, right, func(env *Env, a, b knowledge.Value) knowledge.Value {
		switch {
		case a.Type() != b.Type() || !ordered(a.Type()):
			return env.fail(mismatch("+", a, b))
		case a.Type() == knowledge.TypeNumber:
			return knowledge.Number(number(a) + number(b))
		case len(a.String())+len(b.String()) > maxText:
			return env.fail(fmt.Errorf("+ would build a string of more than %d bytes", maxText))
		default:
			return knowledge.String(a.String() + b.String())
		}
	})
}

func (c *compiler) comparison(node *ast.BinaryNode) term {
	left, right, kind := c.alike(node)
	operator, outcomes := node.Operator, comparisons[node.Operator]
	needsOrder := outcomes[0] != outcomes[2]
	if needsOrder && kind != dynamic && !ordered(kind) {
		return c.mistake(node, "%s needs numbers or strings, not a %v", operator, kind)
	}
	if left.kind == knowledge.TypeNumber && right.kind == knowledge.TypeNumber {
		return compareNumbers(left, outcomes, right)
	}
	compared := combine(knowledge.TypeBool, left, right, func(env *Env, a, b knowledge.Value) knowledge.Value {
		switch {
		case a.Type() != b.Type() || needsOrder && !ordered(a.Type()):
			return env.fail(mismatch(operator, a, b))
		case a.Type() == knowledge.TypeNumber:
			return knowledge.Bool(outcomes[1+cmp.Compare(number(a), number(b))])
		default:
			return knowledge.Bool(outcomes[1+strings.Compare(a.String(), b.String())])
		}
	})
	compared.safe = areSafe(left, right) && left.kind != dynamic && right.kind != dynamic
	return compared
}

// compareNumbers is the comparison that most rules make.
func compareNumbers(left term, outcomes [3]bool, right term) term {
	first, second := left.calculation(), right.calculation()
	return term{kind: knowledge.TypeBool, safe: areSafe(left, right), eval: func(env *Env) knowledge.Value {
		switch a, b := first(env), second(env); {
		case a < b:
			return knowledge.Bool(outcomes[0])
		case a == b:
			return knowledge.Bool(outcomes[1])
		case a > b:
			return knowledge.Bool(outcomes[2])
		default:
			return knowledge.Value{} // one of them is NaN
		}
	}}
}
