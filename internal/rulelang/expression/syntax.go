package expression

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// Limits on one expression.
const (
	maxLength = 16 << 10 // bytes
	maxDepth  = 200
	// maxNodes counts a node each time that it is evaluated: in a < b < c, b has two parents.
	maxNodes = 2000
)

// Error is a mistake in an expression.
type Error struct {
	// Offset is in bytes, from the start of the condition or template.
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func (c *compiler) mistakeAt(offset int, format string, args ...any) {
	found := &Error{c.start + offset, fmt.Sprintf(format, args...)}
	for _, earlier := range c.errors {
		if same, _ := errors.AsType[*Error](earlier); *same == *found {
			return
		}
	}
	c.errors = append(c.errors, found)
}

func (c *compiler) mistake(node ast.Node, format string, args ...any) term {
	c.mistakeAt(c.offsetOf(node), format, args...)
	return broken
}

// mistakeOfExpr reports an error from expr, without the copy of the source that it holds.
func (c *compiler) mistakeOfExpr(err error) {
	if located, ok := errors.AsType[*file.Error](err); ok {
		c.mistakeAt(c.byteOffset(located.From), "%s", located.Message)
	} else {
		c.mistakeAt(0, "%v", err)
	}
}

func (c *compiler) offsetOf(node ast.Node) int { return c.byteOffset(node.Location().From) }

// byteOffset converts one of expr's places, which count characters.
func (c *compiler) byteOffset(characters int) int {
	for offset := range c.source {
		characters--
		if characters < 0 {
			return offset
		}
	}
	return len(c.source)
}

// parse returns nil after a mistake.
func (c *compiler) parse() ast.Node {
	if strings.TrimSpace(c.source) == "" || len(c.source) > maxLength {
		c.mistakeAt(0, "an expression must have from 1 to %d bytes", maxLength)
		return nil
	}
	tree, err := parser.ParseWithConfig(c.source, conf.CreateNew())
	if err != nil {
		explained := c.explainSlip()
		if !explained {
			c.mistakeOfExpr(err)
		}
		return nil
	}
	budget := maxNodes
	fits := within(tree.Node, maxDepth, &budget)
	if !fits {
		c.mistakeAt(0, "an expression is limited to %d parts, nested %d deep", maxNodes, maxDepth)
		return nil
	}
	return tree.Node
}

func within(node ast.Node, depth int, budget *int) bool {
	*budget--
	if *budget < 0 || depth == 0 {
		return false
	}
	for _, child := range children(node) {
		if !within(*child, depth-1, budget) {
			return false
		}
	}
	return true
}

// children returns the places of a node's operands. expr's own walk goes from the leaves up,
// which is too late to see that a name is part of a window or a lookup.
func children(node ast.Node) (places []*ast.Node) {
	for _, field := range reflect.ValueOf(node).Elem().Fields() {
		if !field.CanInterface() {
			continue
		}
		switch place := field.Addr().Interface().(type) {
		case *ast.Node:
			places = append(places, place)
		case *[]ast.Node:
			for j := range *place {
				places = append(places, &(*place)[j])
			}
		}
	}
	return slices.DeleteFunc(places, func(place *ast.Node) bool { return *place == nil })
}

var quoted = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'|`[^`]*`")

// slips are what people type from habit, and what to say instead of the parser's complaint.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`([“”‘’])`), "%s is a curly quote: use a straight one"},
	{regexp.MustCompile(`\b(\d[\d.]*(?:ms|s|m|h|d)(?:\d+[ms])*)\b`), `a length of time goes in quotes, as "%s"`},
	{regexp.MustCompile(`\b(\d[\d.]*)\s*%\s*(?:$|[)&|]|and\b|or\b)`), "write the number %s without a percent sign"},
	{regexp.MustCompile(`(=>|=<|<>|===|!==)`), "there is no operator %s: use >=, <=, != or =="},
	{regexp.MustCompile(`\b(AND|OR|NOT|And|Or|Not)\b`), "write %s in small letters"},
	{regexp.MustCompile(`^[^;]*?[^=!<>;](=)[^=;][^;]*$`), "%s does not compare: use =="},
	{regexp.MustCompile(`[<>=]\s*(\d+,\d+)\s*(?:$|&|\||and\b|or\b)`), "write %s with a decimal point"},
	{regexp.MustCompile(`(\$\{)`), "%s...} belongs in text: inside an expression, write the name alone"},
}

func (c *compiler) explainSlip() bool {
	code := quoted.ReplaceAllStringFunc(c.source, func(text string) string { return strings.Repeat("_", len(text)) })
	for _, slip := range slips {
		if at := slip.pattern.FindStringSubmatchIndex(code); at != nil {
			c.mistakeAt(at[2], slip.advice, code[at[2]:at[3]])
			return true
		}
	}
	return false
}
