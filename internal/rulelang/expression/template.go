package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

// Template is text with ${...} expressions in it. $${ stands for ${.
type Template struct {
	eval evaluator
	kind knowledge.Type
}

// Constant returns a template that is always one value.
func Constant(value knowledge.Value) *Template {
	return &Template{constant(value).eval, value.Type()}
}

// CompileTemplate checks and compiles a template. Its error is an [*Error], or several joined.
func CompileTemplate(source string, scope Scope) (*Template, error) {
	var parts []term
	var mistakes []error
	for at := 0; at < len(source); {
		before, rest, found := strings.Cut(source[at:], "${")
		at += len(before) + len("${")
		if escaped, ok := strings.CutSuffix(before, "$"); ok && found {
			before, found = escaped+"${", false
		}
		if before != "" {
			parts = append(parts, constant(knowledge.String(before)))
		}
		if !found {
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return nil, errors.Join(append(mistakes, &Error{at - len("${"), "this ${ has no closing }"})...)
		}
		c := newCompiler(rest[:end], at, scope)
		parts = append(parts, c.compile())
		mistakes = append(mistakes, c.errors...)
		at += end + 1
	}
	switch {
	case len(mistakes) > 0:
		return nil, errors.Join(mistakes...)
	case len(parts) == 1:
		return &Template{parts[0].eval, parts[0].kind}, nil
	default:
		return &Template{joined(parts), knowledge.TypeString}, nil
	}
}

// FixedText returns a template with each byte of its ${...} replaced by an underscore, so that the
// rest stays at the same offsets.
func FixedText(source string) string {
	var fixed strings.Builder
	for {
		before, rest, found := strings.Cut(source, "${")
		fixed.WriteString(before)
		if !found {
			return fixed.String()
		}
		length := closingBrace(rest) + 1
		if strings.HasSuffix(before, "$") {
			length = 0 // $${ is text
		}
		fixed.WriteString(strings.Repeat("_", len("${")+length))
		source = rest[length:]
	}
}

// closingBrace returns the index of the } that ends an expression, or -1.
func closingBrace(source string) int {
	depth := 0
	for at := 0; at < len(source); at++ {
		switch source[at] {
		case '"', '\'', '`':
			literal := quoted.FindStringIndex(source[at:])
			if literal == nil || literal[0] != 0 {
				return -1
			}
			at += literal[1] - 1
		case '{':
			depth++
		case '}':
			depth--
			if depth < 0 {
				return at
			}
		}
	}
	return -1
}

func joined(parts []term) evaluator {
	return func(env *Env) knowledge.Value {
		var filled strings.Builder
		for _, part := range parts {
			value := part.eval(env)
			if !value.Known() {
				return value
			}
			filled.WriteString(value.String())
			if filled.Len() > maxText {
				return env.fail(fmt.Errorf("the text would be longer than %d bytes", maxText))
			}
		}
		return knowledge.String(filled.String())
	}
}

// Eval fills the template in. One that is a single expression keeps its type. It is unknown if
// any expression is.
func (t *Template) Eval(env *Env) (knowledge.Value, error) { return t.eval.run(env) }

// Type returns the type of the template's values, or unknown if that shows only as it runs.
func (t *Template) Type() knowledge.Type { return t.kind }
