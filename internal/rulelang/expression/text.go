package expression

import (
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// textFunction is one of expr's functions, as it is for a single string. These are common in
// conditions, and cost far less than a start of expr's machine.
type textFunction struct {
	gives knowledge.Type
	apply func(knowledge.Value) knowledge.Value
}

var textFunctions = map[string]textFunction{
	"lower": ofText(strings.ToLower),
	"upper": ofText(strings.ToUpper),
	"trim":  ofText(strings.TrimSpace),
	"len": {knowledge.TypeNumber, func(value knowledge.Value) knowledge.Value {
		return whole(utf8.RuneCountInString(value.String()))
	}},
}

func ofText(convert func(string) string) textFunction {
	return textFunction{knowledge.TypeString, func(value knowledge.Value) knowledge.Value {
		return knowledge.String(convert(value.String()))
	}}
}

// isTextCall reports a call of a [textFunction] on what is plainly a string. Any other is left to expr.
func (c *compiler) isTextCall(call call) bool {
	_, listed := textFunctions[call.name]
	return listed && len(call.arguments) == 1 && c.isPlainlyText(call.arguments[0])
}

// isPlainlyText reports the subject, a text field, a label, or what a [textFunction] makes of one.
func (c *compiler) isPlainlyText(node ast.Node) bool {
	if inner, isCall := callOf(node); isCall {
		return textFunctions[inner.name].gives == knowledge.TypeString && c.isTextCall(inner)
	}
	root, path := splitPath(node)
	switch {
	case root == nil:
		return false
	case root.Value == "data":
		index := fieldIndex(c.Fields, strings.Join(keysOfPath(path), "."))
		return index >= 0 && c.Fields[index].Type == knowledge.TypeString
	default:
		return root.Value == "subject" || root.Value == "labels"
	}
}

func (c *compiler) textCall(call call) term {
	function := textFunctions[call.name]
	text := c.typed(call.arguments[0], knowledge.TypeString, call.name+" needs a string")
	return transform(function.gives, text, function.apply)
}
