package expression

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// mathematics are the functions of numbers. Outside its domain each gives NaN or an infinity,
// which is unknown.
var mathematics = byName(
	ofOne("abs", math.Abs),
	ofOne("ceil", math.Ceil),
	ofOne("floor", math.Floor),
	ofOne("round", math.Round),
	ofOne("trunc", math.Trunc),
	ofOne("sign", func(x float64) float64 { return float64(cmp.Compare(x, 0)) }),
	ofOne("sqrt", math.Sqrt),
	ofOne("exp", math.Exp),
	ofOne("log", math.Log),
	ofOne("log2", math.Log2),
	ofOne("log10", log10),
	ofOne("sin", math.Sin),
	ofOne("cos", math.Cos),
	ofOne("tanh", math.Tanh),
	ofNumbers("pow", "pow(data.value, 2)", 2, func(x, y, _ float64) float64 { return math.Pow(x, y) }),
	ofNumbers("clamp", "clamp(data.value, 0, 100)", 3, clamp),
)

func byName(functions ...*pureFunction) map[string]*pureFunction {
	named := make(map[string]*pureFunction, len(functions))
	for _, function := range functions {
		named[function.name] = function
	}
	return named
}

func ofOne(name string, formula func(float64) float64) *pureFunction {
	return ofNumbers(name, name+"(data.value)", 1, func(x, _, _ float64) float64 { return formula(x) })
}

func ofNumbers(name, example string, count int, formula func(x, y, z float64) float64) *pureFunction {
	takes := slices.Repeat([]knowledge.Type{knowledge.TypeNumber}, count)
	return &pureFunction{name: name, example: example, takes: takes, gives: knowledge.TypeNumber, formula: formula}
}

// log10 is exact at the powers of ten, where math.Log10 may fall just short, and floor then by one.
func log10(x float64) float64 {
	rough := math.Log10(x)
	if whole := math.Round(rough); math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return rough
}

func clamp(x, low, high float64) float64 {
	if low > high {
		return math.NaN()
	}
	return min(max(x, low), high)
}

// isExtremeOfSeveral tells max(a, b) from the max of a list or of a window.
func (c *compiler) isExtremeOfSeveral(call call) bool {
	return (call.name == "min" || call.name == "max") && len(call.arguments) > 1 && c.isForExpr(call)
}

// extreme compiles min and max of several arguments, each a number or a list of them.
func (c *compiler) extreme(call call) term {
	pick, start := lesser, math.Inf(1)
	if call.name == "max" {
		pick, start = greater, math.Inf(-1)
	}
	arguments := make([]evaluator, len(call.arguments))
	safe := true
	for i, node := range call.arguments {
		argument := c.term(node)
		if argument.kind == knowledge.TypeString || argument.kind == knowledge.TypeBool {
			c.mistake(node, "%s needs numbers, but this is a %v", call.name, argument.kind)
		}
		arguments[i] = argument.eval
		safe = safe && argument.safe && argument.kind == knowledge.TypeNumber
	}
	search := extremeSearch{name: call.name, pick: pick}
	return calculated(func(env *Env) float64 {
		best := start
		for _, argument := range arguments {
			best = search.through(env, best, argument(env))
			if math.IsNaN(best) {
				break
			}
		}
		return finite(best)
	}, safe)
}

func lesser(a, b float64) float64  { return min(a, b) }
func greater(a, b float64) float64 { return max(a, b) }

type extremeSearch struct {
	name string
	pick func(a, b float64) float64
}

// through returns the extreme of the best so far and all the numbers in a value. NaN stands for unknown.
func (s extremeSearch) through(env *Env, best float64, value knowledge.Value) float64 {
	switch {
	case value.Type() == knowledge.TypeNumber:
		return s.pick(best, number(value))
	case !value.Known():
		return math.NaN()
	case !env.meter.readText(value.String(), decodingWeight):
		env.fail(errTooMuchWork)
		return math.NaN()
	default:
		return s.throughList(env, best, plain(value))
	}
}

func (s extremeSearch) throughList(env *Env, best float64, item any) float64 {
	switch item := item.(type) {
	case float64:
		return s.pick(best, item)
	case []any:
		for _, inner := range item {
			best = s.throughList(env, best, inner)
		}
		return best
	default:
		env.fail(fmt.Errorf("%s needs numbers, but this is a %v", s.name, valueOf(item).Type()))
		return math.NaN()
	}
}
