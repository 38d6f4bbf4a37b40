package rules

import (
	"regexp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

// Some values are fixed as the rules are loaded, before there is any event: durations and a
// strategy's settings. They may hold params, and no more.

var paramReference = regexp.MustCompile(`^\$\{\s*params\.([\pL\pN_]+)\s*\}`)

// fixed returns a value of any shape with its params filled in.
func (r *ruleCompiler) fixed(node *yamlfile.Node) knowledge.Value {
	return node.ValueWith(func(scalar *yamlfile.Node) knowledge.Value {
		if value := scalar.Value(); value.Type() != knowledge.TypeString {
			return value
		}
		return r.fill(scalar.Text, scalar.Place)
	})
}

// fixedText returns text with its params filled in.
func (r *ruleCompiler) fixedText(given text) text {
	if given.OK {
		value := r.fill(given.Value, given.Place)
		given.Value = value.String()
		given.OK = value.Known()
	}
	return given
}

// fill replaces each ${params.x}. As in a template, text that is only that keeps the param's
// type, and $${ stands for ${. After a mistake the value is unknown.
func (r *ruleCompiler) fill(source string, place yamlfile.Place) knowledge.Value {
	var filled strings.Builder
	for rest := source; ; {
		before, after, found := strings.Cut(rest, "${")
		filled.WriteString(before)
		if !found {
			return knowledge.String(filled.String())
		}
		if strings.HasSuffix(before, "$") {
			filled.WriteByte('{')
			rest = after
			continue
		}
		rest = rest[len(before):]
		value, length := r.param(rest, place.Inside(len(source)-len(rest)))
		if !value.Known() || length == len(source) {
			return value
		}
		filled.WriteString(value.String())
		rest = rest[length:]
	}
}

// param returns the value and length of the reference that source starts with.
func (r *ruleCompiler) param(source string, place yamlfile.Place) (knowledge.Value, int) {
	match := paramReference.FindStringSubmatch(source)
	if match == nil {
		r.report(place, "only ${params.NAME} can stand here: durations and a strategy's settings are fixed when the rules are loaded")
		return knowledge.Value{}, 0
	}
	param := r.params.items[match[1]]
	if param == nil {
		r.report(place, "no param %q%s", match[1], r.params.hint(match[1]))
		return knowledge.Value{}, 0
	}
	if !r.fits(len(param.value.String()), place) {
		return knowledge.Value{}, 0
	}
	return param.value, len(match[0])
}

// fits counts text that params or aliases may have multiplied, and reports whether there is room for it.
func (r *ruleCompiler) fits(bytes int, place yamlfile.Place) bool {
	before := r.written
	r.written += bytes
	if before <= maxBytes && r.written > maxBytes {
		r.report(place, "with its params and aliases written out, the rule set is larger than the limit of %d bytes", maxBytes)
	}
	return r.written <= maxBytes
}

// duration returns 0 for a key that is left out or wrong.
func (r *ruleCompiler) duration(key string, given span, least time.Duration) time.Duration {
	return r.fixedDuration(key, r.fixedText(given), least)
}

func (r *ruleCompiler) fixedDuration(key string, given span, least time.Duration) time.Duration {
	if !given.OK {
		return 0
	}
	length, err := duration.Parse(given.Value)
	switch {
	case err != nil:
		r.report(given.Place, "%s: %v", key, err)
	case length < 0:
		r.report(given.Place, "%s cannot be negative", key)
	case length == 0 && least > 0:
		r.report(given.Place, "%s must be longer than 0", key)
	case length < least:
		r.report(given.Place, "%s must be at least %v", key, least)
	case length > 0:
		r.means(key, length)
		return length
	}
	return 0
}
