package expression

import (
	"errors"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Aggregate is a function of one value from each member of a group, such as avg(data.celsius).
type Aggregate struct {
	sample evaluator
	reduce func(values []float64) float64
}

func sumOf(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

func meanOf(values []float64) float64 { return sumOf(values) / float64(len(values)) }

var reducers = map[string]func([]float64) float64{
	"avg": meanOf, "mean": meanOf, "sum": sumOf, "min": slices.Min[[]float64], "max": slices.Max[[]float64],
	"count":    func(values []float64) float64 { return float64(len(values)) },
	"quantile": nil, // it depends on its argument
}

// CompileAggregate checks and compiles an aggregate. Its error is an [*Error], or several joined.
func CompileAggregate(source string, scope Scope) (*Aggregate, error) {
	c := newCompiler(source, 0, scope)
	aggregate := new(Aggregate)
	if tree := c.parse(); tree != nil {
		call, _ := callOf(tree)
		if _, ok := reducers[call.name]; ok {
			aggregate = c.aggregate(call)
		} else {
			c.mistakeAt(0, "a group's field is avg, min, max, sum, count or quantile of its members' values, as in avg(data.value)")
		}
	}
	return aggregate, errors.Join(c.errors...)
}

func (c *compiler) aggregate(call call) *Aggregate {
	arguments, example := 1, call.name+"(data.value), which takes each member's latest"
	if call.name == "quantile" {
		arguments, example = 2, "quantile(data.value, 0.9)"
	}
	if !c.arity(call, arguments, arguments, example) {
		return nil
	}
	operand, counts := c.summand(call)
	aggregate := &Aggregate{operand.eval, reducers[call.name]}
	switch {
	case counts && call.name == "count":
		aggregate.reduce = sumOf
	case call.name == "quantile":
		share := c.share(call.arguments[1])
		aggregate.reduce = func(values []float64) float64 {
			slices.Sort(values)
			return interpolate(len(values), share, func(rank int) float64 { return values[rank] })
		}
	}
	return aggregate
}

// Sample returns one member's value, or NaN if it has none.
func (a *Aggregate) Sample(env *Env) (float64, error) {
	value, err := a.sample.run(env)
	if !value.Known() {
		return math.NaN(), err
	}
	return number(value), nil
}

// Of returns the aggregate of samples, which it may reorder. With no value among them it is unknown.
func (a *Aggregate) Of(samples []float64) knowledge.Value {
	samples = slices.DeleteFunc(samples, math.IsNaN)
	if len(samples) == 0 {
		return knowledge.Value{}
	}
	return knowledge.Number(a.reduce(samples))
}
