package expression

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
)

// maxVarUses bounds the values that one expression works out. A value is worked out wherever it is
// read, so a chain of values that each read the one before twice would double the work at each link.
const maxVarUses = 1000

// Var is a value that a symptom names under let.
type Var struct {
	Name  string
	value term
	// shown are its inputs, which a decision records beside it.
	shown    []reading
	evidence evidence
	// meaning is the same for two values only if they are worked out alike.
	meaning knowledge.Value
	// uses counts the other values that are worked out for it.
	uses              int
	windowed, counter bool
	readsKnowledge    bool
}

// Vars are a symptom's values, in the order of its let.
type Vars []*Var

// CompileVar checks and compiles a value. Its error is an [*Error], or several joined. Even then it
// returns a Var, so that the expressions which read it can be checked.
func CompileVar(name, source string, scope Scope) (*Var, error) {
	c := newCompiler(source, 0, scope)
	compiled := &Var{Name: name, value: broken}
	tree := c.parse()
	if tree == nil {
		return compiled, errors.Join(c.errors...)
	}
	value := c.term(tree)
	if len(c.errors) > 0 {
		return compiled, errors.Join(c.errors...)
	}
	meaning := sha256.Sum256(fmt.Appendf(nil, "%q %#v", tree.String(), c.constants))
	compiled.value = value
	compiled.shown = c.shown
	compiled.evidence = *c.evidence
	compiled.meaning = knowledge.String(fmt.Sprintf("%x", meaning))
	compiled.uses = c.varUses
	compiled.windowed = c.windowed
	compiled.readsKnowledge = c.readsKnowledge
	compiled.counter = c.isCounter(tree)
	return compiled, nil
}

// Eval works out every value, for a record. One that is unknown or fails is left out, and the
// error is that of the first to fail.
func (vars Vars) Eval(env *Env) (values knowledge.Data, failure error) {
	env.evidence = anyEvent
	defer func() { env.evidence = nil }()
	for _, v := range vars {
		value, err := v.value.eval.run(env)
		if err != nil && failure == nil {
			failure = fmt.Errorf("vars.%s: %w", v.Name, err)
		}
		if value.Known() {
			values = append(values, knowledge.Field{Name: v.Name, Value: value})
		}
	}
	return values, failure
}

// Recorded returns the values as requests and plans read them, which is from [Env.Vars].
func (vars Vars) Recorded() Vars {
	recorded := make(Vars, len(vars))
	for i, v := range vars {
		name, kind := v.Name, v.value.kind
		recorded[i] = &Var{Name: name, value: term{kind: kind, eval: func(env *Env) knowledge.Value {
			value := env.Vars.Get(name)
			if kind != dynamic && value.Type() != kind {
				return knowledge.Value{} // it was recorded under other rules
			}
			return value
		}}}
	}
	return recorded
}

func (vars Vars) named(name string) *Var {
	index := slices.IndexFunc(vars, func(v *Var) bool { return v.Name == name })
	if index < 0 {
		return nil
	}
	return vars[index]
}

func (vars Vars) names() []string {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i] = v.Name
	}
	return names
}

// variable compiles vars.NAME.
func (c *compiler) variable(ref reference) term {
	if !c.hasDepth(ref, 1) {
		return broken
	}
	name := nameOf(ref.path[0])
	v := c.Vars.named(name)
	if v == nil {
		const advice = ": a symptom names its values under let, each before it is read"
		hint := cmp.Or(suggest.For(name, c.Vars.names()), advice)
		return c.mistake(ref.path[0], "no value %.60q%s", name, hint)
	}
	c.varUses += 1 + v.uses
	if c.varUses > maxVarUses {
		return c.mistake(ref, "this reads values more than %d times, counting those that they read", maxVarUses)
	}
	c.constants = append(c.constants, v.meaning)
	c.windowed = c.windowed || v.windowed
	c.readsKnowledge = c.readsKnowledge || v.readsKnowledge
	c.evidence.add(&v.evidence)
	c.show(ref.Node, v.value)
	for _, input := range v.shown {
		c.showReading(input)
	}
	return v.value
}

// namesCounter reports whether a name, such as data.total, only rises until it restarts.
func (c *compiler) namesCounter(root *ast.IdentifierNode, path []ast.Node) bool {
	keys := keysOfPath(path)
	name := strings.Join(keys, ".")
	switch {
	case root.Value == "vars":
		v := c.Vars.named(name)
		return v != nil && v.counter
	case root.Value == "latest" && c.Latest != nil:
		_, _, field := c.Latest.resolve(keys)
		return field != nil && field.Counter
	default:
		index := fieldIndex(c.Fields, name)
		return root.Value == "data" && index >= 0 && c.Fields[index].Counter
	}
}
