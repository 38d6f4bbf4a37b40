package expression

import (
	"fmt"
	"math"
	"reflect"

	"github.com/expr-lang/expr/builtin"

	"github.com/mapek-project/mapek/knowledge"
)

// pureFunction is a function whose result depends on its arguments alone: one of mathematics, or
// one that a program has added. It is unknown if an argument is.
type pureFunction struct {
	name, example string
	takes         []knowledge.Type
	gives         knowledge.Type
	// Either formula or apply is set. A formula takes up to three numbers, and allocates nothing.
	formula func(x, y, z float64) float64
	apply   func(arguments []knowledge.Value) (knowledge.Value, error)
}

// pure returns nil for a name that is not a pure function's.
func (c *compiler) pure(name string) *pureFunction {
	if function := mathematics[name]; function != nil || c.Library == nil {
		return function
	}
	return c.Library.functions[name]
}

// needs says what an argument must be.
func (f *pureFunction) needs(argument int) string {
	if len(f.takes) == 1 {
		return fmt.Sprintf("%s needs a %v", f.name, f.takes[argument])
	}
	return fmt.Sprintf("%s needs a %v as argument %d", f.name, f.takes[argument], argument+1)
}

func (c *compiler) pureCall(call call) term {
	function := c.pure(call.name)
	if !c.arity(call, len(function.takes), len(function.takes), function.example) {
		return broken
	}
	arguments := make([]term, len(call.arguments))
	for i, argument := range call.arguments {
		arguments[i] = c.typed(argument, function.takes[i], function.needs(i))
	}
	if function.formula != nil {
		return formulaOf(function.formula, arguments)
	}
	return c.show(call.Node, term{kind: function.gives, eval: func(env *Env) knowledge.Value {
		values := make([]knowledge.Value, len(arguments))
		for i := range arguments {
			values[i] = arguments[i].eval(env)
			if !values[i].Known() {
				return knowledge.Value{}
			}
		}
		result, err := function.apply(values)
		if err != nil {
			return env.fail(err)
		}
		return result
	}})
}

func formulaOf(formula func(x, y, z float64) float64, arguments []term) term {
	calculations := make([]calculation, len(arguments))
	for i, argument := range arguments {
		calculations[i] = argument.calculation()
	}
	return calculated(func(env *Env) float64 {
		var numbers [3]float64
		for i, calculate := range calculations {
			numbers[i] = calculate(env)
			if math.IsNaN(numbers[i]) {
				return math.NaN()
			}
		}
		return finite(formula(numbers[0], numbers[1], numbers[2]))
	}, areSafe(arguments...))
}

// goTypes are the Go types of the values that a function may take and give.
var goTypes = map[knowledge.Type]reflect.Type{
	knowledge.TypeNumber: reflect.TypeFor[float64](),
	knowledge.TypeString: reflect.TypeFor[string](),
	knowledge.TypeBool:   reflect.TypeFor[bool](),
}

// forMachine returns the function as expr's machine calls it, inside a loop or a let.
func (f *pureFunction) forMachine() *builtin.Function {
	return &builtin.Function{
		Name: f.name,
		Validate: func(arguments []reflect.Type) (reflect.Type, error) {
			for i, argument := range arguments {
				if kind := typeOf(argument); kind != dynamic && kind != f.takes[i] {
					return nil, fmt.Errorf("%s, but this is a %v", f.needs(i), kind)
				}
			}
			return goTypes[f.gives], nil
		},
		Func: func(arguments ...any) (any, error) {
			result, err := f.callWith(arguments)
			switch {
			case err != nil:
				return nil, err
			case !result.Known():
				return nil, errUnknown
			default:
				return plain(result), nil
			}
		},
	}
}

func (f *pureFunction) callWith(arguments []any) (knowledge.Value, error) {
	values := make([]knowledge.Value, len(arguments))
	for i, argument := range arguments {
		values[i] = valueOf(argument)
		if values[i].Type() != f.takes[i] {
			return knowledge.Value{}, fmt.Errorf("%s, but this is a %v", f.needs(i), values[i].Type())
		}
	}
	if f.formula == nil {
		return f.apply(values)
	}
	var numbers [3]float64
	for i, value := range values {
		numbers[i] = number(value)
	}
	return knowledge.Number(f.formula(numbers[0], numbers[1], numbers[2])), nil
}
