package rules

import (
	"errors"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
)

// scope returns the names that a rule's expressions may use. It is nil when the rule's event
// type is unknown: that is already reported, and every field would only seem wrong as well.
func (r *ruleCompiler) scope(event *program.Event) *expression.Scope {
	if event == nil {
		return nil
	}
	r.means("event", event.Type)
	for _, field := range event.Fields {
		if field.Key || field.Counter { // state that was kept without them no longer fits
			r.means(field.TypeName(), field.Name)
		}
	}
	return &expression.Scope{
		Fields: event.Fields, Params: r.program.Params, Tables: r.program.Tables, Topology: r.program.Topology,
		Index: r.index, Catalog: r.program.Catalog, Library: r.program.Library, Outputs: r.program.Outputs,
	}
}

// symptomScope returns the names for a rule that answers a symptom: its event's fields, and its values.
func (r *ruleCompiler) symptomScope(symptom *program.Symptom) *expression.Scope {
	if symptom == nil {
		return nil
	}
	scope := r.scope(symptom.On)
	if scope != nil {
		scope.Vars = symptom.Vars.Recorded()
		scope.AfterMonitor = true
	}
	return scope
}

// requestScope returns the names for a plan, which are those of its request.
func (r *ruleCompiler) requestScope(request *program.Request) *expression.Scope {
	if request == nil {
		return nil
	}
	return r.symptomScope(request.On)
}

// condition returns nil for a key that is left out or wrong.
func (r *ruleCompiler) condition(key string, source text, scope *expression.Scope) *expression.Condition {
	if !source.OK || scope == nil || !r.fits(len(source.Value), source.Place) {
		return nil
	}
	condition, err := expression.CompileCondition(source.Value, *scope)
	if err != nil {
		r.reportInside(source.Place, err)
		return nil
	}
	r.meansSource(key, canonical(source.Value))
	return condition
}

// template returns nil for a key that is left out or wrong.
func (r *ruleCompiler) template(key string, source text, scope *expression.Scope) *expression.Template {
	if !source.OK || scope == nil || !r.fits(len(source.Value), source.Place) {
		return nil
	}
	template, err := expression.CompileTemplate(source.Value, *scope)
	if err != nil {
		r.reportInside(source.Place, err)
		return nil
	}
	r.meansSource(key, source.Value)
	return template
}

// reportInside reports each of an expression's errors at its own place in the scalar.
func (r *ruleCompiler) reportInside(place yamlfile.Place, err error) {
	if joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err); ok {
		for _, one := range joined.Unwrap() {
			r.reportInside(place, one)
		}
	} else if located, ok := errors.AsType[*expression.Error](err); ok {
		r.report(place.Inside(located.Offset), "%s", located.Message)
	} else {
		r.report(place, "%v", err)
	}
}
