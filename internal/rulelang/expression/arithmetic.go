package expression

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// Every number is a float64, so none wraps. One that is not finite, as after a division by zero, is unknown.

// calculation is an evaluator of a number, with NaN for unknown. The steps of a formula pass their
// results on in this form, which is much cheaper than a [knowledge.Value].
type calculation func(*Env) float64

// calculated returns the term that a calculation works out.
func calculated(calculate calculation, safe bool) term {
	eval := func(env *Env) knowledge.Value { return knowledge.Number(calculate(env)) }
	return term{kind: knowledge.TypeNumber, eval: eval, calculate: calculate, safe: safe}
}

// calculation returns how to work out a term whose type is number.
func (t term) calculation() calculation {
	if t.calculate != nil {
		return t.calculate
	}
	if t.constant.Known() {
		n := number(t.constant)
		return func(*Env) float64 { return n }
	}
	eval := t.eval
	return func(env *Env) float64 { return numberOrNaN(eval(env)) }
}

func numberOrNaN(value knowledge.Value) float64 {
	if n, known := value.Number(); known {
		return n
	}
	return math.NaN()
}

// finite turns an infinity into NaN, so that no later step can make a number of it again.
func finite(n float64) float64 {
	if math.IsInf(n, 0) {
		return math.NaN()
	}
	return n
}

// arithmetic has the operators that take only numbers.
var arithmetic = map[string]func(a, b calculation) calculation{
	"-": difference, "*": product, "/": quotient, "%": remainder, "**": power, "^": power,
}

func addition(a, b calculation) calculation {
	return func(env *Env) float64 { return finite(a(env) + b(env)) }
}

func difference(a, b calculation) calculation {
	return func(env *Env) float64 { return finite(a(env) - b(env)) }
}

func product(a, b calculation) calculation {
	return func(env *Env) float64 { return finite(a(env) * b(env)) }
}

func quotient(a, b calculation) calculation {
	return func(env *Env) float64 { return finite(a(env) / b(env)) }
}

func remainder(a, b calculation) calculation {
	return func(env *Env) float64 { return math.Mod(a(env), b(env)) }
}

func power(a, b calculation) calculation {
	return func(env *Env) float64 {
		base, exponent := a(env), b(env)
		if math.IsNaN(base) || math.IsNaN(exponent) {
			return math.NaN() // math.Pow gives 1 for some of these
		}
		return finite(math.Pow(base, exponent))
	}
}

// calculatedFrom returns the term for an operator on two numbers.
func calculatedFrom(operator func(a, b calculation) calculation, left, right term) term {
	return calculated(operator(left.calculation(), right.calculation()), areSafe(left, right))
}
