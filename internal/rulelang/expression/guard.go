package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// maxWays bounds the ways of one condition, which multiply when alternatives are joined by &&.
const maxWays = 16

// Guard is a condition taken apart into comparisons, so that a [Sieve] can make those of many
// conditions at once. The zero Guard rules nothing out.
type Guard struct {
	// The condition is false if each of its ways has a test that is.
	ways           []way
	readsKnowledge bool
}

// way is tests that must all hold, in the order in which the condition makes them.
type way []test

// test compares an operand with a constant. Its outcomes are those of a [Shape].
type test struct {
	operand  *operand
	outcomes [3]bool
	limit    knowledge.Value
}

// operand is a compiled [Quantity].
type operand struct {
	node ast.Node
	// Two operands that agree in their syntax and their constants have the same value.
	syntax    string
	constants []knowledge.Value
	eval      evaluator
}

// Guard takes the condition apart. It must be called while the rule set is compiled, as it uses the scope.
func (c *Condition) Guard() Guard {
	reader := newCompiler(c.source, 0, c.scope)
	ways := waysTo(true, reader.shape(reader.parse()))
	for _, tests := range ways {
		for _, each := range tests {
			reader.compileOperand(each.operand)
		}
	}
	return Guard{ways: ways, readsKnowledge: reader.readsKnowledge}
}

// ReadsKnowledge reports whether the condition reads the knowledge base, which a symptom may change.
func (g *Guard) ReadsKnowledge() bool { return g.readsKnowledge }

// waysTo returns the ways in which a shape can be true, or those in which it can be false.
func waysTo(result bool, shape Shape) []way {
	var ways []way
	switch {
	case shape.Form == Compared:
		return []way{{newTest(shape.Quantity.node, shape.Outcomes, shape.Limit, result)}}
	case shape.Form == Not:
		return waysTo(!result, shape.Parts[0])
	case (shape.Form == All) == result:
		ways = waysThroughAll(result, shape.Parts)
	default:
		ways = waysThroughAny(result, shape.Parts)
	}
	if ways == nil {
		return []way{{newTest(shape.node, equals, knowledge.Bool(true), result)}} // it stays in one piece
	}
	return ways
}

// waysThroughAll returns the ways in which every part has a result, or nil if they are too many.
func waysThroughAll(result bool, parts []Shape) (ways []way) {
	for i, part := range parts {
		endings := waysTo(result, part)
		if i == 0 {
			ways = endings
			continue
		}
		if len(ways)*len(endings) > maxWays {
			return nil
		}
		var longer []way
		for _, start := range ways {
			for _, ending := range endings {
				longer = append(longer, slices.Concat(start, ending))
			}
		}
		ways = longer
	}
	return ways
}

// waysThroughAny returns the ways in which some part has a result, or nil if they are too many.
func waysThroughAny(result bool, parts []Shape) (ways []way) {
	for _, part := range parts {
		ways = append(ways, waysTo(result, part)...)
		if len(ways) > maxWays {
			return nil
		}
	}
	return ways
}

// newTest returns the test that a comparison has a result.
func newTest(node ast.Node, outcomes [3]bool, limit knowledge.Value, result bool) test {
	for i := range outcomes {
		outcomes[i] = outcomes[i] == result
	}
	return test{operand: &operand{node: node}, outcomes: outcomes, limit: limit}
}

// compileOperand completes an operand, unless an earlier way has it too.
func (c *compiler) compileOperand(o *operand) {
	if o.eval != nil {
		return
	}
	c.constants, c.varUses = nil, 0
	o.eval = c.term(o.node).eval
	o.syntax, o.constants = ast.Dump(o.node), c.constants
}
