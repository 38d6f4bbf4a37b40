package rules

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
)

// compiler builds a program from all the files of a set. It goes on after a mistake, keeping
// what it can of a faulty rule, so that the rules which name that one are still checked.
type compiler struct {
	program  *program.Program
	params   namespace[param]
	events   namespace[program.Event]
	symptoms namespace[program.Symptom]
	requests namespace[program.Request]
	plans    namespace[program.Plan]
	logs     namespace[program.Log]
	actions  actionTable
	// stages are the rules that events pass before the symptoms. Drops are counted under their names.
	stages namespace[program.Rule]
	// allParams is the digest of every param.
	allParams digest
	// fields holds where each field is first declared, by event type and name.
	fields map[[2]string]yamlfile.Place
	// fieldsOf holds the fields of each event type.
	fieldsOf map[string][]expression.Field
	index    expression.Index
	// written counts the bytes of expressions and templates, and those that params add to fixed values.
	written int
	// partial says that a file could not be read, so a name that seems unknown may be in it.
	partial bool
}

// part is one YAML document of a file.
type part struct {
	fileFormat
	file string
}

// compile also returns the sources, with the built-in files that they include.
func compile(sources []source, library *expression.Library) (*program.Program, []source, yamlfile.Mistakes) {
	c := &compiler{
		program:  &program.Program{RequestsOn: map[string][]*program.Request{}, PlansOn: map[string][]*program.Plan{}},
		params:   newNamespace[param]("param"),
		events:   newNamespace[program.Event]("event type"),
		symptoms: newNamespace[program.Symptom]("symptom"),
		requests: newNamespace[program.Request]("request"),
		plans:    newNamespace[program.Plan]("plan"),
		logs:     newNamespace[program.Log]("log"),
		stages:   newNamespace[program.Rule]("monitor rule"),
		index:    expression.Index{},
		fields:   map[[2]string]yamlfile.Place{},
		fieldsOf: map[string][]expression.Field{},
	}
	c.program.Library = library
	c.program.Outputs = expression.Outputs{}
	var parts []part
	var documents []*yamlfile.Document
	for len(documents) < len(sources) {
		document, found := c.read(sources[len(documents)])
		documents = append(documents, document)
		parts = append(parts, found...)
		sources = withIncluded(sources, found)
	}
	if len(parts) == 0 && !c.partial {
		documents[0].Start().Report("the file is empty: a rule file has version, events, symptoms, requests and plans")
	}

	// Each kind refers only to kinds before it, in whichever file.
	c.program.Catalog = c.catalog(parts)
	c.declare(parts)
	for _, kind := range []func(p *part){
		func(p *part) { eachRule(p.file, p.Normalize, c.normalizer) },
		func(p *part) { eachRule(p.file, p.Groups, c.group) },
		func(p *part) { eachRule(p.file, p.Logs, c.log) },
		func(p *part) { eachRule(p.file, p.Filters, c.filter) },
		func(p *part) { eachRule(p.file, p.Merges, c.merge) },
		func(p *part) { eachRule(p.file, p.Symptoms, c.symptom) },
		func(p *part) { eachRule(p.file, p.Masks, c.mask) },
		func(p *part) { eachRule(p.file, p.Requests, c.request) },
		func(p *part) { eachRule(p.file, p.Requests, c.conflicts) },
		func(p *part) { c.actions.declare(c, p.Actions) },
		func(p *part) { eachRule(p.file, p.Plans, c.plan) },
	} {
		for i := range parts {
			kind(&parts[i])
		}
	}
	c.noteResultOutput(sources)

	var mistakes yamlfile.Mistakes
	for _, document := range documents {
		mistakes = append(mistakes, document.Mistakes()...)
	}
	return c.program, sources, mistakes
}

func (c *compiler) read(file source) (*yamlfile.Document, []part) {
	document, formats := yamlfile.DecodeAll[fileFormat](file.path, []byte(file.Text))
	var parts []part
	for _, format := range formats {
		if version := format.Version; version.OK && !slices.Contains([]string{"1", "1.0"}, version.Value) {
			version.Place.Refuse("version %.20q is not supported: this mapek reads rule files of version 1", version.Value)
		}
		parts = append(parts, part{format, file.Name})
	}
	if !document.Readable() {
		c.partial = true
		return document, nil
	}
	return document, parts
}

// origin is where a rule starts.
type origin struct {
	place yamlfile.Place
	file  string
}

func eachRule[F any](file string, rules []yamlfile.At[F], compile func(origin, *F)) {
	for i := range rules {
		if rules[i].OK {
			compile(origin{rules[i].Place, file}, &rules[i].Value)
		}
	}
}

// namespace holds the things of one kind by name.
type namespace[T any] struct {
	kind   string
	names  []string
	items  map[string]*T
	places map[string]yamlfile.Place
	misses int
}

func newNamespace[T any](kind string) namespace[T] {
	return namespace[T]{kind: kind, items: map[string]*T{}, places: map[string]yamlfile.Place{}}
}

func (n *namespace[T]) add(name text, item *T) {
	if first, taken := n.places[name.Value]; taken {
		name.Place.Report("there is already a %s named %q, at %s", n.kind, name.Value, fileAndLine(first))
	} else if name.OK {
		n.names = append(n.names, name.Value)
		n.items[name.Value], n.places[name.Value] = item, name.Place
	}
}

// find returns what a rule's `on` names, or nil.
func (n *namespace[T]) find(r *ruleCompiler, on text) *T {
	item := n.items[on.Value]
	if item != nil || !on.OK || r.partial {
		return item
	}
	if actual := r.kindOf(on.Value); actual != "" {
		r.report(on.Place, "%q is %s, but a %s is on %s", on.Value, withArticle(actual), r.kind, withArticle(n.kind))
	} else {
		r.report(on.Place, "no %s %q is declared%s", n.kind, on.Value, n.hint(on.Value))
	}
	return nil
}

// maxHints bounds the guesses among one kind of name, each of which is a search of them all.
const maxHints = 100

func (n *namespace[T]) hint(unknown string) string {
	n.misses++
	if n.misses > maxHints {
		return ""
	}
	if builtIn := "mapek." + unknown; n.items[builtIn] != nil {
		return fmt.Sprintf(" (try %q)", builtIn)
	}
	return suggest.For(unknown, n.names)
}

// kindOf says what else a name stands for, if anything.
func (c *compiler) kindOf(name string) string {
	switch {
	case c.events.items[name] != nil:
		return c.events.kind
	case c.symptoms.items[name] != nil:
		return c.symptoms.kind
	case c.requests.items[name] != nil:
		return c.requests.kind
	default:
		return ""
	}
}

func withArticle(kind string) string {
	if kind[0] == 'e' {
		return "an " + kind
	}
	return "a " + kind
}

func fileAndLine(place yamlfile.Place) string { return fmt.Sprintf("%s:%d", place.File(), place.Line) }
