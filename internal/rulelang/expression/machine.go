package expression

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	exprcompiler "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"

	"github.com/mapek-project/mapek/knowledge"
)

// memoryBudget bounds the list items, and the growth of strings, in one evaluation.
const memoryBudget = 5000

// delegation is a part of an expression that expr's machine runs. Its inputs are cut out and
// compiled as terms, so the machine sees plain known values and nothing else.
type delegation struct {
	*compiler
	names  []string
	inputs []term
	// called are the pure functions that the machine must call itself, on a loop's item or a name from let.
	called map[string]*pureFunction
}

var machineTypes = map[knowledge.Type]types.Type{
	knowledge.TypeNumber: types.Float64, knowledge.TypeString: types.String, knowledge.TypeBool: types.Bool,
	knowledge.TypeJSON: types.Any, dynamic: types.Any,
}

func (c *compiler) delegate(node ast.Node) term {
	d := &delegation{compiler: c, called: map[string]*pureFunction{}}
	before := len(c.errors)
	tree := &parser.Tree{Node: d.copyOf(node, bindings{}), Source: file.NewSource(c.source)}
	if len(c.errors) > before {
		return broken
	}
	declared := types.Map{}
	for i, name := range d.names {
		declared[name] = machineTypes[d.inputs[i].kind]
	}
	config := conf.New(declared)
	for name, function := range d.called {
		config.Functions[name] = function.forMachine()
	}
	result, err := checker.Check(tree, config)
	if err != nil {
		c.mistakeOfExpr(err)
		return broken
	}
	config.Functions[meterName] = meterFunction
	tree.Node = d.metered(tree.Node, plainUse)
	if len(c.errors) > before {
		return broken
	}
	program, err := exprcompiler.Compile(tree, config)
	if err != nil {
		c.mistakeOfExpr(err)
		return broken
	}
	names, inputs, kind := d.names, d.inputs, typeOf(result)
	return term{kind: kind, eval: func(env *Env) knowledge.Value {
		loaded := env.load(names, inputs)
		if !loaded {
			return knowledge.Value{}
		}
		env.machine.MemoryBudget = memoryBudget
		output, err := env.machine.Run(program, env.inputs)
		if errors.Is(err, errUnknown) {
			return knowledge.Value{}
		}
		if located, ok := errors.AsType[*file.Error](err); ok {
			err = errors.New(located.Message)
		}
		if err != nil {
			return env.fail(err)
		}
		if value := valueOf(output); kind == dynamic || value.Type() == kind {
			return value
		}
		return knowledge.Value{}
	}}
}

// load sets the machine's inputs, unless one is unknown.
func (e *Env) load(names []string, inputs []term) bool {
	values := make([]knowledge.Value, 0, 8) // an input may use the machine itself, so all come first
	for _, input := range inputs {
		value := input.eval(e)
		values = append(values, value)
		if !value.Known() {
			return false
		}
		if value.Type() == knowledge.TypeJSON && !e.meter.readText(value.String(), decodingWeight) {
			e.fail(errTooMuchWork)
			return false
		}
	}
	if e.inputs == nil {
		e.inputs = map[string]any{meterName: &e.meter}
	}
	for i, name := range names {
		e.inputs[name] = plain(values[i])
	}
	return true
}

// bindings are the names that only the machine can supply at some place in a tree.
type bindings struct {
	variables []string
	inLoop    bool
}

// neededBy reports whether a node may use one of the bindings.
func (b bindings) neededBy(node ast.Node) bool {
	return ast.Find(node, func(part ast.Node) bool {
		name, isName := part.(*ast.IdentifierNode)
		_, isItem := part.(*ast.PointerNode)
		return isItem && b.inLoop || isName && slices.Contains(b.variables, name.Value)
	}) != nil
}

// copyOf returns a node with its operands rewritten. The tree that was parsed stays as it is.
func (d *delegation) copyOf(node ast.Node, bound bindings) ast.Node {
	clone := reflect.New(reflect.TypeOf(node).Elem())
	clone.Elem().Set(reflect.ValueOf(node).Elem())
	for _, field := range clone.Elem().Fields() {
		if field.Type() == reflect.TypeFor[[]ast.Node]() {
			field.Set(reflect.ValueOf(slices.Clone(field.Interface().([]ast.Node))))
		}
	}
	node = clone.Interface().(ast.Node)
	switch node := node.(type) {
	case *ast.VariableDeclaratorNode:
		node.Value = d.rewrite(node.Value, bound)
		node.Expr = d.rewrite(node.Expr, bindings{append(slices.Clone(bound.variables), node.Name), bound.inLoop})
		return node
	case *ast.PredicateNode:
		if bound.inLoop {
			d.mistake(node.Node, "one loop over a list cannot be inside another")
		}
		bound.inLoop = true
	case *ast.CallNode:
		d.mistake(node, "only the built-in functions can be called")
		return node
	case *ast.BinaryNode:
		if node.Operator == ".." {
			d.mistake(node, "a range can only follow in, as in data.code in 500..599")
		}
	}
	for _, child := range children(node) {
		*child = d.rewrite(*child, bound)
	}
	return node
}

func (d *delegation) rewrite(node ast.Node, bound bindings) ast.Node {
	root, _ := splitPath(node)
	call, isCall := callOf(node)
	isOurs := root != nil && !slices.Contains(bound.variables, root.Value) || isCall && !d.isForExpr(call)
	switch needsMachine := bound.neededBy(node); {
	case isOurs && needsMachine && isCall && d.pure(call.name) != nil:
		return d.callInMachine(call, bound)
	case isOurs && needsMachine:
		d.mistake(node, "# and names from let cannot be used in a lookup, a window or has")
		return node
	case isOurs || !needsMachine && differsFromExpr(node):
		return d.cutOut(node)
	default:
		return d.copyOf(node, bound)
	}
}

// callInMachine returns a call of a pure function, with its arguments rewritten.
func (d *delegation) callInMachine(call call, bound bindings) ast.Node {
	function := d.pure(call.name)
	d.arity(call, len(function.takes), len(function.takes), function.example)
	d.called[call.name] = function
	copied := &ast.CallNode{Callee: &ast.IdentifierNode{Value: call.name}}
	copied.SetLocation(call.Location())
	for _, argument := range call.arguments {
		copied.Arguments = append(copied.Arguments, d.rewrite(argument, bound))
	}
	return copied
}

// differsFromExpr reports an operator that this package runs its own way.
func differsFromExpr(node ast.Node) bool {
	binary, ok := node.(*ast.BinaryNode)
	return ok && slices.Contains([]string{"??", "&&", "and", "||", "or", "%", "in"}, binary.Operator)
}

func (d *delegation) cutOut(node ast.Node) (replacement ast.Node) {
	input := d.term(node)
	if n, ok := input.constant.Number(); ok && n == math.Trunc(n) && math.Abs(n) < 1e15 {
		replacement = &ast.IntegerNode{Value: int(n)} // so that a param can be an index or a count
	} else if text, ok := input.constant.Text(); ok {
		replacement = &ast.StringNode{Value: text} // so that a param can be a pattern
	} else if input.constant.Known() {
		replacement = &ast.ConstantNode{Value: d.Index.of(input.constant).plain()}
	} else {
		name := "$" + strconv.Itoa(len(d.names))
		d.names = append(d.names, name)
		d.inputs = append(d.inputs, input)
		replacement = &ast.IdentifierNode{Value: name}
	}
	replacement.SetLocation(node.Location())
	return replacement
}

func typeOf(t reflect.Type) knowledge.Type {
	if t == nil {
		return dynamic
	}
	switch t.Kind() {
	case reflect.Int, reflect.Int64, reflect.Uint8, reflect.Float64:
		return knowledge.TypeNumber
	case reflect.String:
		return knowledge.TypeString
	case reflect.Bool:
		return knowledge.TypeBool
	default:
		return dynamic
	}
}

// plain returns a known value as the machine holds it.
func plain(value knowledge.Value) (held any) {
	switch value.Type() {
	case knowledge.TypeNumber:
		return number(value)
	case knowledge.TypeBool:
		return value == knowledge.Bool(true)
	case knowledge.TypeString:
		return value.String()
	default:
		_ = json.Unmarshal([]byte(value.String()), &held) // a Value holds only valid JSON
		return held
	}
}

// valueOf returns the machine's result. Nil, and whatever JSON cannot hold, is unknown.
func valueOf(output any) (value knowledge.Value) {
	switch output := output.(type) {
	case bool:
		return knowledge.Bool(output)
	case float64:
		return knowledge.Number(output)
	case int:
		return knowledge.Number(float64(output))
	case string:
		return knowledge.String(output)
	}
	if encoded, err := json.Marshal(output); err != nil || value.UnmarshalJSON(encoded) != nil {
		return knowledge.Value{}
	}
	return value
}
