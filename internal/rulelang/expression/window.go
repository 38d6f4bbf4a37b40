package expression

import (
	"fmt"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// statistic is a function of a window. It is read only when the series has a sample.
type statistic struct {
	example string
	needs   needs
	read    func(*series, parameters) float64
}

// parameters are the fixed arguments of a window function.
type parameters struct {
	length time.Duration
	// extra is a quantile's share, or the seconds that a forecast looks ahead.
	extra float64
}

var average = statistic{`avg(data.value, "10m")`, needsFold, (*series).mean}

var statistics = map[string]statistic{
	"avg":      average,
	"mean":     average,
	"sum":      {`sum(data.value, "10m")`, needsFold, (*series).total},
	"min":      {`min(data.value, "10m")`, 0, (*series).lowest},
	"max":      {`max(data.value, "10m")`, 0, (*series).highest},
	"count":    {`count("10m")`, 0, (*series).count},
	"rate":     {`rate(data.value, "10m")`, needsBefore, (*series).rate},
	"increase": {`increase(data.total, "10m")`, needsFold | needsBefore, (*series).increase},
	"quantile": {`quantile(data.value, 0.9, "10m")`, 0, (*series).quantile},
	"forecast": {`forecast(data.value, "5m", "30m")`, needsFold | needsBefore, (*series).forecast},
	"stddev":   {`stddev(data.value, "10m")`, needsFold, (*series).deviation},
	"changes":  {`changes(data.state, "10m")`, needsFold | needsSequence | needsBefore, (*series).changeCount},
	"full":     {`full("10m")`, needsBefore, (*series).full},
	"previous": {`previous(data.value)`, needsLastTwo, nil}, // its value may be of any type
}

// These stand in for the functions above when the argument is a truth or a counter.
var (
	eventRate       = statistic{needs: needsFold, read: (*series).eventRate}
	counterRate     = statistic{needs: needsFold | needsBefore, read: (*series).counterRate}
	counterForecast = statistic{needs: needsFold | needsBefore, read: (*series).counterForecast}
)

func (c *compiler) window(call call) term {
	function := statistics[call.name]
	least, most := 2, 2
	switch call.name {
	case "count", "rate", "full", "previous":
		least = 1
	case "quantile", "forecast":
		least, most = 3, 3
	}
	if c.Windows == nil {
		return c.mistake(call, "a window can be used only in a symptom's condition, and not inside another window")
	}
	if !c.arity(call, least, most, function.example) {
		return broken
	}
	before := len(c.errors)
	over := c.sampled(call)
	given := parameters{length: over.spec.length, extra: c.extraArgument(call)}
	if len(c.errors) > before {
		return broken
	}
	function = c.statisticFor(call, over.kind)
	over.spec.needs = function.needs
	input := windowInput{series: c.seriesFor(call, over.spec), length: given.length, fields: over.fields}
	c.evidence.addWindow(input)
	c.windowed = true
	var compiled term
	switch call.name {
	case "previous":
		compiled = term{kind: over.kind, eval: func(env *Env) knowledge.Value {
			if s := env.window(&input); s != nil {
				return s.previous(given.length)
			}
			return knowledge.Value{}
		}}
	case "full":
		compiled = term{kind: knowledge.TypeBool, eval: func(env *Env) knowledge.Value {
			if s := env.window(&input); s != nil {
				return knowledge.Bool(s.size() > 0 && function.read(s, given) == 1)
			}
			return knowledge.Value{}
		}}
	default:
		compiled = term{kind: knowledge.TypeNumber, eval: func(env *Env) knowledge.Value {
			if s := env.window(&input); s != nil && s.size() > 0 {
				return knowledge.Number(function.read(s, given))
			}
			return knowledge.Value{}
		}}
	}
	compiled.safe = over.safe
	if call.name == "quantile" {
		compiled.quantile = &quantileInput{window: &input, share: given.extra}
	}
	return compiled
}

// seriesFor returns the place of a window's series in a [History]. A guard reads the very series that
// its condition does, and adds none: snapshots hold them by their places.
func (c *compiler) seriesFor(call call, spec *seriesSpec) int {
	at := call.Location().From
	if c.shared == nil {
		c.series[at] = c.Windows.share(spec)
	} else {
		c.constants = append(c.constants, knowledge.Number(float64(c.series[at])))
	}
	return c.series[at]
}

// window returns a window's series, or nil if it is unknown. Older samples alone do not make an event evidence.
func (e *Env) window(input *windowInput) *series {
	s := e.History.read(input.series)
	switch err := s.failure(); {
	case err != nil:
		e.fail(err)
	case s.trail.current:
		return s
	case e.sieve != nil:
		e.fail(errNeedsCondition)
	case e.isForOthers(*input):
		return s
	}
	return nil
}

// statisticFor returns the function that a call means, for samples of some type.
func (c *compiler) statisticFor(call call, kind knowledge.Type) statistic {
	switch {
	case call.name == "count" && kind == knowledge.TypeBool:
		return statistics["sum"]
	case call.name == "rate" && kind == knowledge.TypeBool:
		return eventRate
	case call.name == "rate" && c.isCounter(call.arguments[0]):
		return counterRate
	case call.name == "forecast" && c.isCounter(call.arguments[0]):
		return counterForecast
	default:
		return statistics[call.name]
	}
}

// isCounter reports whether a node only rises until it restarts: a field of the type counter, a
// multiple of one, or a sum of such.
func (c *compiler) isCounter(node ast.Node) bool {
	if root, path := splitPath(node); root != nil {
		return c.namesCounter(root, path)
	}
	binary, ok := node.(*ast.BinaryNode)
	if !ok {
		return false
	}
	left, right := binary.Left, binary.Right
	switch binary.Operator {
	case "+":
		return c.isCounter(left) && c.isCounter(right)
	case "*":
		return c.isCounter(left) && c.isScale(right) || c.isScale(left) && c.isCounter(right)
	case "/":
		return c.isCounter(left) && c.isScale(right)
	default:
		return false
	}
}

// isScale reports whether a node is a positive number that no event changes.
func (c *compiler) isScale(node ast.Node) bool {
	if len(c.reads(node)) > 0 {
		return false
	}
	apart := newCompiler(c.source, c.start, c.Scope) // it must not add to this compiler's constants
	value, _ := apart.term(node).eval.run(&Env{})    // after an error it is unknown
	return number(value) > 0
}

// sampling is what a window is over.
type sampling struct {
	spec *seriesSpec
	// kind is the type of the samples. A truth counts as 1 or 0.
	kind   knowledge.Type
	fields []int
	// safe says that taking a sample never fails.
	safe bool
}

// sampled compiles what a window is over. With no operand, that is the events themselves.
func (c *compiler) sampled(call call) sampling {
	length := defaultLookBack
	if call.name != "previous" || len(call.arguments) > 1 {
		length = c.length(call.arguments[len(call.arguments)-1])
		if len(call.arguments) == 1 {
			spec := &seriesSpec{seriesKey: seriesKey{length: length}, sample: constant(knowledge.Bool(true)).eval}
			return sampling{spec: spec, kind: knowledge.TypeBool, safe: true}
		}
	}
	// The operand is compiled apart. It may hold no window, and has its own evidence. It shares nothing with the
	// guards, since samples are taken before the sieve runs.
	outer := *c
	c.Windows = nil
	c.evidence = new(evidence)
	c.shared = nil
	operand, _ := c.summand(call)
	operand = operand.evaluatedBy(c.evidence.around(operand.eval))
	fields := c.evidence.fields
	c.Windows = outer.Windows
	c.shown = slices.Clip(outer.shown)
	c.evidence = outer.evidence
	c.shared = outer.shared

	key := fmt.Sprintf("%q %#v", call.arguments[0].String(), c.constants[len(outer.constants):])
	switch {
	case call.name == "previous":
		key = "previous " + key
	case call.name == "changes" && operand.kind != knowledge.TypeNumber && operand.kind != knowledge.TypeBool:
		key = "hashed " + key
		operand = transform(knowledge.TypeNumber, operand, asNumber)
	}
	spec := &seriesSpec{seriesKey: seriesKey{key, length}, sample: operand.eval}
	return sampling{spec: spec, kind: operand.kind, fields: fields, safe: operand.safe}
}

// ofAnyType are the functions whose samples need not be numbers.
var ofAnyType = []string{"count", "full", "previous", "changes"}

// summand compiles a call's first argument, and reports whether it is a truth.
func (c *compiler) summand(call call) (operand term, counts bool) {
	operand = c.term(call.arguments[0])
	counts = operand.kind == knowledge.TypeBool
	if !counts && !slices.Contains(ofAnyType, call.name) {
		operand = c.expect(operand, knowledge.TypeNumber, c.offsetOf(call.arguments[0]), call.name+" needs a number")
	}
	return operand, counts
}

func (c *compiler) extraArgument(call call) float64 {
	switch call.name {
	case "forecast":
		return c.length(call.arguments[1]).Seconds()
	case "quantile":
		return c.share(call.arguments[1])
	default:
		return 0
	}
}

func (c *compiler) share(node ast.Node) float64 {
	value, ok := c.fixed(node, knowledge.TypeNumber, "a number from 0 to 1")
	if ok && (number(value) < 0 || number(value) > 1) {
		c.mistake(node, "a quantile is from 0 to 1: 0.9 is the 90th percentile")
	}
	return number(value)
}
