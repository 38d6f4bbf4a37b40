package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// maxWays bounds the ways of one condition, which multiply when alternatives are joined by &&.
const maxWays = 16

// Guards are the conditions on one event type, taken apart into comparisons, so that a [Sieve] can
// make those of many at once. The zero value has none.
type Guards struct {
	// A condition is false if each of its ways has a test that is.
	ways []way
	// conditions has the index of each way's condition.
	conditions     []int
	readsKnowledge []bool
	operands       operands
	// windows are those of the event type. It is nil if no condition has been added.
	windows *Windows
}

// way is one way for a condition to be true: tests that must all hold. A condition's ways are the terms of its
// disjunctive normal form.
type way []test

// test compares an operand with a constant. Its outcomes are those of a [Shape].
type test struct {
	node     ast.Node
	operand  *operand
	outcomes [3]bool
	limit    knowledge.Value
	// safe is that of the operand's term, if that is of the limit's type.
	safe bool
}

// Add takes the next condition, while its rule set is being compiled. Nil stands for one that always holds.
func (g *Guards) Add(condition *Condition) {
	ways := []way{nil}
	readsKnowledge := false
	if condition != nil {
		c := newCompiler(condition.source, 0, condition.scope)
		ways = waysTo(true, c.shape(c.parse()))
		c.shared = &g.operands
		c.series = condition.series
		for _, tests := range ways {
			for i := range tests {
				c.varUses = 0 // a test that is in several ways counts once
				c.compileTest(&tests[i])
			}
			tests.putFieldsFirst()
		}
		readsKnowledge = c.readsKnowledge
		g.windows = c.Windows
	}
	g.ways = append(g.ways, ways...)
	g.conditions = append(g.conditions, slices.Repeat([]int{len(g.readsKnowledge)}, len(ways))...)
	g.readsKnowledge = append(g.readsKnowledge, readsKnowledge)
}

// compileTest gives a test its operand.
func (c *compiler) compileTest(t *test) {
	var compiled term
	compiled, t.operand = c.asOperand(t.node)
	t.safe = compiled.safe && compiled.kind == t.limit.Type()
	if limit, isNumber := t.limit.Number(); isNumber && compiled.quantile != nil {
		t.operand = c.shared.screened(t.operand, *compiled.quantile, limit)
	}
}

// putFieldsFirst moves the tests of bare fields forward, since they cost next to nothing and may spare
// the others. None passes a test that could fail, because the condition would have to report that.
func (w way) putFieldsFirst() {
	for i := range w {
		for at := i; at > 0 && w[at].readsField() && w[at-1].safe && !w[at-1].readsField(); at-- {
			w[at-1], w[at] = w[at], w[at-1]
		}
	}
}

func (t *test) readsField() bool {
	root, _ := splitPath(t.node)
	return root != nil && (root.Value == "data" || root.Value == "subject")
}

// ReadsKnowledge reports whether a condition reads the knowledge base, which a symptom may change.
func (g *Guards) ReadsKnowledge(condition int) bool { return g.readsKnowledge[condition] }

// waysTo returns the ways in which a shape can be true, or those in which it can be false.
func waysTo(result bool, shape Shape) []way {
	var ways []way
	switch {
	case shape.Form == Compared:
		return []way{{newTest(shape.Quantity.node, shape.Outcomes, shape.Limit, result)}}
	case shape.Form == Not:
		return waysTo(!result, shape.Parts[0])
	case searchesComputedList(shape.node):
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
	return test{node: node, outcomes: outcomes, limit: limit}
}
