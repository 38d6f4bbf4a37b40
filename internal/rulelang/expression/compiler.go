package expression

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/rulelang/topology"
	"github.com/mapek-project/mapek/knowledge"
)

// compiler turns one expression into closures. It goes on after a mistake, to find the others.
type compiler struct {
	Scope
	source string
	// start is where the source is in the text that the author wrote.
	start  int
	errors []error
	shown  []reading
	// windowed says that a window has been compiled.
	windowed bool
	// readsKnowledge says that something of the knowledge base has been.
	readsKnowledge bool
	// constants are the params read so far. Two expressions that agree in text and in these mean the same.
	constants []knowledge.Value
	// varUses counts the named values that are worked out for the expression.
	varUses  int
	evidence *evidence
	// series has the series of each window, by where its call is in the source.
	series map[int]int
	// shared is set while guards are compiled.
	shared *operands
}

func newCompiler(source string, start int, scope Scope) *compiler {
	scope.Topology = cmp.Or(scope.Topology, new(topology.Topology))
	if scope.Index == nil {
		scope.Index = Index{}
	}
	return &compiler{Scope: scope, source: source, start: start, evidence: new(evidence), series: map[int]int{}}
}

// dynamic is the type of a term whose type is known only as it runs.
const dynamic = knowledge.TypeUnknown

// term is a compiled part of an expression.
type term struct {
	kind knowledge.Type
	eval evaluator
	// calculate may be set for a number. It gives what eval does.
	calculate calculation
	// constant is the value of a literal or param, and otherwise unknown.
	constant knowledge.Value
	// safe says that it never fails, unless it reads a window that has overflowed.
	safe bool
	// quantile is set for a call of quantile.
	quantile *quantileInput
}

func constant(value knowledge.Value) term {
	return term{kind: value.Type(), constant: value, safe: true, eval: func(*Env) knowledge.Value { return value }}
}

// evaluatedBy returns the term with another evaluator, which wraps its own.
func (t term) evaluatedBy(eval evaluator) term {
	t.eval = eval
	t.calculate = nil
	return t
}

func areSafe(terms ...term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !t.safe })
}

// broken stands in for a term with a mistake. Being dynamic, it causes no further ones.
var broken = constant(knowledge.Value{})

func (c *compiler) compile() term {
	tree := c.parse()
	if tree == nil {
		return broken
	}
	return c.withEvidence(c.term(tree))
}

func (c *compiler) term(node ast.Node) term {
	if c.shared != nil && isWorthSharing(node) {
		compiled, _ := c.asOperand(node)
		return compiled
	}
	return c.unshared(node)
}

func (c *compiler) unshared(node ast.Node) term {
	if compiled, ok := c.input(node); ok {
		return compiled
	}
	switch node := node.(type) {
	case *ast.IntegerNode:
		return constant(knowledge.Number(float64(node.Value)))
	case *ast.FloatNode:
		return constant(knowledge.Number(node.Value))
	case *ast.StringNode:
		return constant(knowledge.String(node.Value))
	case *ast.BoolNode:
		return constant(knowledge.Bool(node.Value))
	case *ast.NilNode:
		return c.mistake(node, "missing data is unknown, not nil: test for it with has(...), or give a default with ??")
	case *ast.UnaryNode:
		return c.unary(node)
	case *ast.BinaryNode:
		return c.binary(node)
	case *ast.ConditionalNode:
		return c.conditional(node)
	default:
		return c.delegate(node)
	}
}

// typed compiles a node that must have a type.
func (c *compiler) typed(node ast.Node, want knowledge.Type, rule string) term {
	return c.expect(c.term(node), want, c.offsetOf(node), rule)
}

// expect checks a term's type now if it can, and otherwise as it runs.
func (c *compiler) expect(given term, want knowledge.Type, offset int, rule string) term {
	switch given.kind {
	case want:
		return given
	case dynamic:
		return term{kind: want, eval: func(env *Env) knowledge.Value {
			value := given.eval(env)
			if value.Known() && value.Type() != want {
				return env.fail(fmt.Errorf("%s, but this is a %v", rule, value.Type()))
			}
			return value
		}}
	default:
		c.mistakeAt(offset, "%s, but this is a %v", rule, given.kind)
		return term{kind: want, eval: broken.eval}
	}
}

// show adds an input to those that a decision records.
func (c *compiler) show(node ast.Node, input term) term {
	c.showReading(reading{node.String(), input.eval})
	return input
}

// showKnown is show for an input from the knowledge base.
func (c *compiler) showKnown(node ast.Node, input term) term {
	c.readsKnowledge = true
	return c.show(node, input)
}

func (c *compiler) showReading(input reading) {
	if !slices.ContainsFunc(c.shown, func(r reading) bool { return r.text == input.text }) {
		c.shown = append(c.shown, input)
	}
}
