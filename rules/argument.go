package rules

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

func (r *ruleCompiler) arguments(with arguments, scope *expression.Scope) (compiled []program.Argument) {
	for _, argument := range with.Value {
		before := stepReads(scope)
		value := r.argument(argument, scope)
		compiled = append(compiled, program.Argument{
			Name: argument.Key, Value: value, Late: stepReads(scope) > before, Written: asWritten(&argument.Value),
		})
	}
	return compiled
}

// stepReads counts the uses of other steps that have been compiled in a scope.
func stepReads(scope *expression.Scope) int {
	if scope == nil || scope.Steps == nil {
		return 0
	}
	return scope.Steps.Reads
}

// asWritten returns a value with its ${...} left in.
func asWritten(node *yamlfile.Node) string {
	if node.Kind == yamlfile.Scalar {
		return node.Text
	}
	return node.Value().String()
}

func (r *ruleCompiler) argument(argument yamlfile.Entry[yamlfile.Node], scope *expression.Scope) *expression.Template {
	return r.value("with."+argument.Key, &argument.Value, scope)
}

// value compiles YAML of any shape, in whose text there may be ${...}.
func (r *ruleCompiler) value(key string, node *yamlfile.Node, scope *expression.Scope) *expression.Template {
	if node.Kind == yamlfile.Scalar || node.Kind == yamlfile.Empty {
		if node.Value().Type() == knowledge.TypeString {
			return r.template(key, text{Value: node.Text, Place: node.Place, OK: true}, scope)
		}
		r.means(key, node.Value())
		return expression.Constant(node.Value())
	}
	var keys []string
	items := slices.Clone(node.Items)
	for _, entry := range node.Entries {
		keys = append(keys, entry.Key)
		items = append(items, entry.Value)
	}
	r.means(key, fmt.Sprintf("%d %d %q", node.Kind, len(items), keys))
	parts := make([]*expression.Template, len(items))
	for i, item := range items {
		if part := r.value(key, item, scope); item.Kind != yamlfile.Empty {
			parts[i] = part
		}
	}
	if node.Kind == yamlfile.List {
		return expression.List(parts)
	}
	return expression.Object(keys, parts)
}
