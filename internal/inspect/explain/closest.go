package explain

import (
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/mapek-project/mapek/knowledge"
)

// closest finds the verdict at which a false condition came nearest to holding. It knows one
// shape of condition: a single number compared with a limit.
type closest struct {
	best *sighting
	// sign is 1 if a higher number is closer, -1 if a lower, and 0 for any other condition.
	sign   float64
	parsed bool
}

func (c *closest) consider(seen sighting) {
	if len(seen.Values) != 1 {
		return
	}
	if !c.parsed {
		c.sign = direction(seen.Condition, seen.Values[0].Name)
		c.parsed = true
	}
	n, isNumber := seen.Values[0].Value.Number()
	if !isNumber || c.sign == 0 {
		return
	}
	if c.best == nil || c.sign*n > c.sign*number(c.best.Values[0].Value) {
		c.best = &seen
	}
}

func number(value knowledge.Value) float64 {
	n, _ := value.Number()
	return n
}

func direction(condition, reading string) float64 {
	whole, err := parser.Parse(condition)
	if err != nil {
		return 0
	}
	comparison, isBinary := whole.Node.(*ast.BinaryNode)
	part, err := parser.Parse(reading)
	if err != nil || !isBinary {
		return 0
	}
	sign := map[string]float64{">": 1, ">=": 1, "<": -1, "<=": -1}[comparison.Operator]
	switch part.Node.String() {
	case comparison.Left.String():
		return sign
	case comparison.Right.String():
		return -sign
	default:
		return 0
	}
}
