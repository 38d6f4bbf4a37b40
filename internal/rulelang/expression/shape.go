package expression

import (
	"cmp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/knowledge"
)

// Form is what a [Shape] does with its parts.
type Form uint8

// The forms of a shape.
const (
	Compared Form = iota // a quantity with a constant
	All                  // true when it has no parts
	Any                  // false when it has no parts
	Not
)

// Shape is the logic of a condition, for reasoning about it without events.
type Shape struct {
	Form  Form
	Parts []Shape

	// A comparison holds when Outcomes has true for the quantity being less than the limit,
	// equal to it, or greater.
	Quantity Quantity
	Outcomes [3]bool
	Limit    knowledge.Value
	// Offset is the limit's, in bytes from the start of the condition.
	Offset int

	// node is what a shape with parts was made from.
	node ast.Node
}

// Quantity is a part of a condition that varies.
type Quantity struct {
	// Text is the same for the same quantity, however it is spaced or quoted.
	Text string
	// Reads are the names that it depends on, such as data.value or subject.
	Reads []string
	// Free marks a bare name or a window over one, which can be expected to take any value.
	Free bool
	// Window is the function's name, if the quantity is a window.
	Window string
	// Bounds are nil unless some numbers are out of the quantity's reach.
	Bounds *Bounds

	node ast.Node
}

// Shape takes the condition apart. What is not a comparison with a constant is kept whole, as a
// quantity that is compared with true.
func (c *Condition) Shape() Shape {
	scope := c.scope
	scope.Windows = new(Windows) // the program's are shared, and must not change
	scope.Library = scope.Library.Copy()
	reader := newCompiler(c.source, 0, scope)
	return reader.shape(reader.parse())
}

var equals = comparisons["=="]

func (c *compiler) shape(node ast.Node) Shape {
	switch node := node.(type) {
	case *ast.BoolNode:
		if node.Value {
			return Shape{Form: All, node: node}
		}
		return Shape{Form: Any, node: node}
	case *ast.UnaryNode:
		return Shape{Form: Not, Parts: []Shape{c.shape(node.Node)}}
	case *ast.BinaryNode:
		if shape, ok := c.binaryShape(node); ok {
			shape.node = node
			return shape
		}
	}
	return Shape{Quantity: c.quantity(node), Outcomes: equals, Limit: knowledge.Bool(true)}
}

func (c *compiler) binaryShape(node *ast.BinaryNode) (Shape, bool) {
	switch node.Operator {
	case "&&", "and":
		return Shape{Form: All, Parts: []Shape{c.shape(node.Left), c.shape(node.Right)}}, true
	case "||", "or":
		return Shape{Form: Any, Parts: []Shape{c.shape(node.Left), c.shape(node.Right)}}, true
	case "in":
		return c.membershipShape(node)
	}
	outcomes, compares := comparisons[node.Operator]
	if !compares {
		return Shape{}, false
	}
	if shape, ok := c.compared(node.Left, outcomes, node.Right); ok {
		return shape, true
	}
	slices.Reverse(outcomes[:])
	return c.compared(node.Right, outcomes, node.Left)
}

func (c *compiler) membershipShape(node *ast.BinaryNode) (Shape, bool) {
	if span, ok := node.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		from, fromOK := c.compared(node.Left, comparisons[">="], span.Left)
		to, toOK := c.compared(node.Left, comparisons["<="], span.Right)
		return Shape{Form: All, Parts: []Shape{from, to}}, fromOK && toOK
	}
	list, ok := node.Right.(*ast.ArrayNode)
	if !ok {
		return Shape{}, false
	}
	shape := Shape{Form: Any, Parts: make([]Shape, len(list.Nodes))}
	for i, item := range list.Nodes {
		shape.Parts[i], ok = c.compared(node.Left, equals, item)
		if !ok {
			return Shape{}, false
		}
	}
	return shape, true
}

// compared fails unless the one side varies and the other does not.
func (c *compiler) compared(varying ast.Node, outcomes [3]bool, fixed ast.Node) (Shape, bool) {
	quantity := c.quantity(varying)
	if len(quantity.Reads) == 0 || len(c.reads(fixed)) > 0 {
		return Shape{}, false
	}
	limit, _ := c.term(fixed).eval.run(&Env{}) // after an error it is unknown
	shape := Shape{Quantity: quantity, Outcomes: outcomes, Limit: limit, Offset: c.offsetOf(fixed)}
	return shape, limit.Known() && limit.Type() != knowledge.TypeJSON
}

func (c *compiler) quantity(node ast.Node) Quantity {
	quantity := Quantity{Text: node.String(), Reads: c.reads(node), Bounds: c.bounds(node), node: node}
	if call, ok := c.windowOf(node); ok {
		quantity.Window = call.name
		node = call.arguments[0]
	}
	root, _ := splitPath(node)
	quantity.Free = root != nil && !isConstant(root)
	return quantity
}

func (c *compiler) windowOf(node ast.Node) (call, bool) {
	call, ok := callOf(node)
	return call, ok && statistics[call.name].example != "" && !c.isForExpr(call)
}

func isConstant(root *ast.IdentifierNode) bool {
	return root.Value == "params" || root.Value == "tables"
}

// readsOnlyArguments tells a function such as sqrt from one such as hour.
func (c *compiler) readsOnlyArguments(function string) bool {
	return function == "seconds" || statistics[function].example != "" || c.pure(function) != nil
}

// reads lists what a node depends on, other than constants.
func (c *compiler) reads(node ast.Node) (names []string) {
	if root, path := splitPath(node); root != nil && !isConstant(root) {
		if len(path) == 0 {
			return []string{root.Value}
		}
		return []string{root.Value + "." + cmp.Or(strings.Join(keysOfPath(path), "."), "*")}
	}
	for _, child := range children(node) {
		if name, bare := (*child).(*ast.IdentifierNode); !bare || !c.readsOnlyArguments(name.Value) {
			names = append(names, c.reads(*child)...)
		}
	}
	if _, ok := c.windowOf(node); ok && len(names) == 0 {
		return []string{"events"}
	}
	return names
}
