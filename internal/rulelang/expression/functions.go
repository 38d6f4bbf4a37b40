package expression

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
)

// call is a use of a function, whether or not expr has one of that name.
type call struct {
	ast.Node
	name      string
	arguments []ast.Node
}

func callOf(node ast.Node) (call, bool) {
	switch node := node.(type) {
	case *ast.CallNode:
		if callee, ok := node.Callee.(*ast.IdentifierNode); ok {
			return call{node, callee.Value, node.Arguments}, true
		}
	case *ast.BuiltinNode:
		arguments := slices.Clone(node.Arguments)
		for i, argument := range arguments {
			// The parser takes the second argument of sum and count for a predicate.
			if predicate, ok := argument.(*ast.PredicateNode); ok {
				arguments[i] = predicate.Node
			}
		}
		return call{node, node.Name, arguments}, true
	}
	return call{}, false
}

// exprFunctions are those of expr's that rules may use. The rest read the clock, give a random
// order, or take more than linear time.
var exprFunctions = []string{
	"abs", "all", "any", "ceil", "concat", "count", "filter", "find", "findIndex", "findLast", "findLastIndex", "first", "flatten",
	"float", "floor", "fromBase64", "fromJSON", "get", "hasPrefix", "hasSuffix", "indexOf", "int", "join", "last", "lastIndexOf",
	"len", "log2", "lower", "map", "max", "mean", "median", "min", "none", "one", "repeat", "replace", "reverse", "round", "sort",
	"split", "splitAfter", "string", "sum", "take", "toBase64", "toJSON", "trim", "trimPrefix", "trimSuffix", "upper",
	"bitand", "bitor", "bitxor", "bitnand", "bitshl", "bitshr", "bitushr", "bitnot",
}

// ownFunctions are the cases of [compiler.function] that compile a call.
var ownFunctions = []string{"has", "related", "seconds", "hour", "weekday", "actions", "firing", "hosts", "tasks"}

// builtInNames lists the functions that every rule may call.
func builtInNames() []string {
	windows, formulas := slices.Sorted(maps.Keys(statistics)), slices.Sorted(maps.Keys(mathematics))
	return slices.Concat(ownFunctions, windows, exprFunctions, formulas)
}

// function compiles a call, unless it is one for expr to run.
func (c *compiler) function(node ast.Node) (term, bool) {
	call, ok := callOf(node)
	switch {
	case !ok:
		return term{}, false
	case c.pure(call.name) != nil:
		return c.pureCall(call), true
	case c.isExtremeOfSeveral(call):
		return c.extreme(call), true
	case c.isTextCall(call):
		return c.textCall(call), true
	case c.isForExpr(call):
		return term{}, false
	case statistics[call.name].example != "":
		return c.show(node, c.window(call)), true
	}
	switch call.name {
	case "has":
		return c.has(call), true
	case "related":
		return c.showKnown(node, c.related(call)), true
	case "actions":
		return c.showKnown(node, c.actions(call)), true
	case "firing":
		return c.showKnown(node, c.firing(call)), true
	case "hosts":
		return c.showKnown(node, c.hosts(call)), true
	case "tasks":
		return c.showKnown(node, c.tasks(call)), true
	case "hour", "weekday":
		return c.show(node, c.clock(call)), true
	case "seconds":
		if !c.arity(call, 1, 1, `seconds("10m")`) {
			return broken, true
		}
		return constant(knowledge.Number(c.length(call.arguments[0]).Seconds())), true
	case "now", "date", "timezone":
		return c.mistake(node, "a rule cannot read the clock of its machine, or a replay would differ from the run: "+
			`use hour("UTC"), weekday("UTC"), a window, for or absent`), true
	case "duration":
		return c.mistake(node, `there are no values of time: seconds("10m") gives a number`), true
	default:
		return c.mistake(node, "no function %.60q%s", call.name, c.hintForFunction(call.name)), true
	}
}

// fromPromQL gives this language's names for functions of PromQL.
var fromPromQL = map[string]string{
	"avg_over_time": "avg", "min_over_time": "min", "max_over_time": "max", "sum_over_time": "sum",
	"count_over_time": "count", "quantile_over_time": "quantile", "stddev_over_time": "stddev",
	"predict_linear": "forecast", "deriv": "rate", "irate": "rate", "clamp_min": "max", "clamp_max": "min",
	"ln": "log", "sgn": "sign", "day_of_week": "weekday",
}

func (c *compiler) hintForFunction(name string) string {
	if ours, ok := fromPromQL[name]; ok {
		return fmt.Sprintf(" (try %q)", ours)
	}
	return suggest.For(name, append(builtInNames(), c.Library.names()...))
}

// isForExpr tells max(a, b) and sum(list) from the windows of the same names.
func (c *compiler) isForExpr(call call) bool {
	if !slices.Contains(exprFunctions, call.name) {
		return false
	}
	if statistics[call.name].example == "" || len(call.arguments) == 0 {
		return true
	}
	last := call.arguments[len(call.arguments)-1]
	if root, path := splitPath(last); root != nil && root.Value == "params" && len(path) == 1 {
		return c.Params.Get(nameOf(path[0])).Type() != knowledge.TypeString
	}
	_, isText := last.(*ast.StringNode)
	return !isText
}

func (c *compiler) arity(call call, least, most int, example string) bool {
	if len(call.arguments) < least || len(call.arguments) > most {
		c.mistake(call, "%s is used as in %s", call.name, example)
		return false
	}
	return true
}

// fixed returns the value of an argument that must be known when the rules are loaded.
func (c *compiler) fixed(node ast.Node, want knowledge.Type, what string) (knowledge.Value, bool) {
	before := len(c.errors)
	value := c.term(node).constant
	if value.Type() != want && len(c.errors) == before {
		c.mistake(node, "this must be %s, written out or as a param", what)
	}
	return value, value.Type() == want
}

// length reads a length of time, and is 0 after a mistake.
func (c *compiler) length(node ast.Node) time.Duration {
	value, ok := c.fixed(node, knowledge.TypeString, `a length of time in quotes, such as "10m"`)
	if !ok {
		return 0
	}
	length, err := duration.Parse(value.String())
	if err != nil {
		c.mistake(node, "%v", err)
	} else if length <= 0 {
		c.mistake(node, "a length of time must be longer than 0")
	}
	return length
}
