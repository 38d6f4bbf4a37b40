// Package expression compiles the conditions and templates of rule files.
//
// The syntax is expr's. This package adds what rules need and expr lacks: declared names, windows,
// and a third truth value, unknown. Common operators become Go closures; expr's own machine runs
// whatever else there is, once its inputs are known.
package expression

import (
	"errors"
	"strings"
	"time"

	"github.com/expr-lang/expr/vm"

	"github.com/mapek-project/mapek/internal/rulelang/topology"
	"github.com/mapek-project/mapek/knowledge"
)

// Field is a declared field of an event.
type Field struct {
	Name string
	Type knowledge.Type
	// Key marks text that tells a subject's series apart.
	Key bool
	// Counter marks a number that only rises, until it restarts from 0.
	Counter bool
}

// TypeName returns the field's type as rule files declare it.
func (f Field) TypeName() string {
	switch {
	case f.Key:
		return "key"
	case f.Counter:
		return "counter"
	default:
		return f.Type.String()
	}
}

// Read returns what the field holds when an event gives it a value. One of another type is unknown,
// but a key that came as a number or a bool, such as a GPU's index, becomes text.
func (f Field) Read(value knowledge.Value) knowledge.Value {
	switch given := value.Type(); {
	case given == f.Type:
		return value
	case f.Key && (given == knowledge.TypeNumber || given == knowledge.TypeBool):
		return knowledge.String(value.String())
	default:
		return knowledge.Value{}
	}
}

// Scope is the names that an expression may use.
type Scope struct {
	Fields []Field
	Vars   Vars
	// Latest is nil where other event types cannot be read.
	Latest *LatestScope
	Params knowledge.Data
	Tables knowledge.Data
	// Topology may be nil.
	Topology *topology.Topology
	// Catalog may be nil.
	Catalog *Catalog
	// AfterMonitor is set for requests and plans.
	AfterMonitor bool
	// Windows gathers the windows that expressions use. It is nil where they are not allowed.
	Windows *Windows
	// Index may be nil. Scopes that share one do not each hold a copy of a large table.
	Index Index
	// Library may be nil.
	Library *Library
	// Steps is nil outside the steps of a plan.
	Steps *Steps
	// Outputs, if set, gathers what is read of past actions' output.
	Outputs Outputs
}

// Env is what an expression is evaluated on. It is for one goroutine, and is meant to be reused.
type Env struct {
	Subject string
	// Fields are in the order of the scope's.
	Fields []knowledge.Value
	// Latest are the values of other event types, in the order of [LatestScope.Read].
	Latest []knowledge.Value
	// Vars are the values that a symptom recorded, for its requests and plans.
	Vars knowledge.Data
	View *knowledge.View
	// Now is the log's time, by which a sample in the view is fresh or stale.
	Now time.Time
	// History holds the subject's windows, with the current event already observed.
	History History
	// Run is set for an expression that reads other steps of its plan.
	Run *Run

	err      error
	meter    meter
	evidence *evidence
	sieve    *Sieve // while it sifts
	machine  vm.VM
	inputs   map[string]any
}

// fail notes the first run-time error, and returns unknown.
func (e *Env) fail(err error) knowledge.Value {
	if e.err == nil {
		e.err = err
	}
	return knowledge.Value{}
}

type evaluator func(*Env) knowledge.Value

func (eval evaluator) run(env *Env) (knowledge.Value, error) {
	env.err = nil
	env.meter = meter{}
	value := eval(env)
	if env.err == nil {
		return value, nil
	}
	return knowledge.Value{}, env.err
}

// Condition is a compiled expression that is true, false or unknown.
type Condition struct {
	source string
	scope  Scope
	eval   evaluator
	shown  []reading
	// series is the compiler's.
	series map[int]int
	// windowed says that it reads a window.
	windowed bool
}

// reading is an input of a condition, under the text that names it there.
type reading struct {
	text string
	eval evaluator
}

// CompileCondition checks and compiles a condition. Its error is an [*Error], or several joined.
func CompileCondition(source string, scope Scope) (*Condition, error) {
	c := newCompiler(source, 0, scope)
	root := c.compile()
	root = c.expect(root, knowledge.TypeBool, 0, "a condition must be true or false")
	if len(c.errors) > 0 {
		return nil, errors.Join(c.errors...)
	}
	return &Condition{
		source: source, scope: scope, eval: root.eval, shown: c.shown, series: c.series, windowed: c.windowed,
	}, nil
}

// ReadsWindow reports whether the condition depends on earlier events too.
func (c *Condition) ReadsWindow() bool { return c.windowed }

// Eval returns a bool, or unknown if data that the answer depends on is missing.
func (c *Condition) Eval(env *Env) (knowledge.Value, error) { return c.eval.run(env) }

// Values returns the fields, windows and facts that the condition reads, by their text in it.
func (c *Condition) Values(env *Env) knowledge.Data {
	if len(c.shown) == 0 {
		return nil
	}
	values := make(knowledge.Data, len(c.shown))
	for i, input := range c.shown {
		values[i] = knowledge.Field{Name: input.text, Value: input.eval(env)}
	}
	return values
}

// Missing names the fields, windows and facts that the condition reads and that are unknown.
func (c *Condition) Missing(env *Env) string {
	var names []string
	for _, input := range c.shown {
		if !input.eval(env).Known() {
			names = append(names, input.text)
		}
	}
	return strings.Join(names, ", ")
}

// Verdict completes a verdict with what the condition gives, and why.
func (c *Condition) Verdict(env *Env, verdict knowledge.Verdict) knowledge.Verdict {
	result, err := c.Eval(env)
	if err != nil {
		verdict.Note = err.Error()
	}
	verdict.Subject = env.Subject
	verdict.Condition = c.source
	verdict.Result = result
	verdict.Values = c.Values(env)
	return verdict
}

// String returns the condition as written.
func (c *Condition) String() string { return c.source }
