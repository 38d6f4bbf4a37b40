package expression

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// operand is a part of some guards, which a [Sieve] works out at most once for an event.
type operand struct {
	// Two operands that agree in their syntax and their constants have the same value.
	constants []knowledge.Value
	compute   evaluator
	// slot is its place among the sieve's results.
	slot int
	// screen is set for a quantile that a test compares with a limit.
	screen *screen
}

// operands are those of one event type's guards.
type operands struct {
	bySyntax map[string][]*operand
	count    int
}

// result is the value of an operand, or its error.
type result struct {
	// round is that of the event which it is for.
	round uint64
	value knowledge.Value
	err   error
}

// isWorthSharing reports a node that may take long: a call, or a named value.
func isWorthSharing(node ast.Node) bool {
	_, isCall := callOf(node)
	root, _ := splitPath(node)
	return isCall || root != nil && root.Value == "vars"
}

// asOperand compiles a node as an operand, or as one that an earlier guard has too.
func (c *compiler) asOperand(node ast.Node) (term, *operand) {
	before := len(c.constants)
	compiled := c.unshared(node)
	shared := c.shared.find(syntaxOf(node), slices.Clone(c.constants[before:]), compiled.eval)
	return compiled.evaluatedBy(shared.eval), shared
}

// syntaxOf returns a node's text and the kinds of its parts. The text alone would not do, since expr
// leaves out some brackets: it prints (a ? b : c)[0] as a ? b : c[0].
func syntaxOf(node ast.Node) string {
	syntax := []byte(node.String())
	ast.Find(node, func(part ast.Node) bool {
		syntax = fmt.Appendf(syntax, " %T", part)
		return false
	})
	return string(syntax)
}

func (o *operands) find(syntax string, constants []knowledge.Value, compute evaluator) *operand {
	for _, known := range o.bySyntax[syntax] {
		if slices.Equal(known.constants, constants) {
			return known
		}
	}
	if o.bySyntax == nil {
		o.bySyntax = map[string][]*operand{}
	}
	added := &operand{constants: constants, compute: compute, slot: o.count}
	o.bySyntax[syntax] = append(o.bySyntax[syntax], added)
	o.count++
	return added
}

// eval is the operand's evaluator within another.
func (o *operand) eval(env *Env) knowledge.Value {
	found := env.sieve.resultOf(o, env)
	if found.err != nil {
		return env.fail(found.err)
	}
	return found.value
}

// resultOf works an operand out, unless that has been done for the event in hand.
func (s *Sieve) resultOf(o *operand, env *Env) *result {
	found := &s.results[o.slot]
	if found.round != s.round {
		outer := env.err
		env.err = nil
		found.value = o.compute(env)
		found.round = s.round
		found.err = env.err
		env.err = outer
	}
	return found
}
