package expression

import (
	"cmp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
)

// reference is a name with what follows it, such as data.value or tables.limits[labels.model].
type reference struct {
	ast.Node
	root *ast.IdentifierNode
	path []ast.Node
}

// root is a word that names start with.
type root struct {
	name string
	// compile is given a path whose first key is written out.
	compile func(*compiler, reference) term
}

// rootsOfTheEvent are those that do not read the knowledge base.
var rootsOfTheEvent = []string{"data", "latest", "vars", "params", "tables"}

// roots is a function because its entries compile expressions, and so refer back to it.
func roots() []root {
	return []root{
		{"data", (*compiler).dataField},
		{"latest", (*compiler).latest},
		{"vars", (*compiler).variable},
		{"params", (*compiler).param},
		{"tables", (*compiler).table},
		{"labels", (*compiler).subjectLabel},
		{"host", (*compiler).hostProperty},
		{"task", (*compiler).taskProperty},
		{"job", (*compiler).jobProperty},
		{"queue", (*compiler).queueProperty},
		{"queues", (*compiler).namedQueueProperty},
		{"last", (*compiler).lastEnd},
		{"steps", (*compiler).earlierStep},
		{"failure", (*compiler).failure},
	}
}

// rootNames lists the roots, and subject, which stands alone.
func rootNames() []string {
	var names []string
	for _, known := range roots() {
		names = append(names, known.name)
	}
	return slices.Insert(names, 1, "subject")
}

// input compiles a name or a function that is this package's and not expr's.
func (c *compiler) input(node ast.Node) (term, bool) {
	if root, path := splitPath(node); root != nil {
		return c.name(reference{node, root, path}), true
	}
	return c.function(node)
}

// splitPath takes a.b[c] apart. The root is nil if the node is anything else.
func splitPath(node ast.Node) (root *ast.IdentifierNode, path []ast.Node) {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return node, nil
	case *ast.ChainNode:
		return splitPath(node.Node)
	case *ast.MemberNode:
		root, path = splitPath(node.Node)
		return root, append(path, node.Property)
	default:
		return nil, nil
	}
}

// nameOf returns a key that is written out, or "".
func nameOf(key ast.Node) string {
	if text, ok := key.(*ast.StringNode); ok {
		return text.Value
	}
	return ""
}

func (c *compiler) name(ref reference) term {
	word := ref.root.Value
	known := roots()
	index := slices.IndexFunc(known, func(r root) bool { return r.name == word })
	switch {
	case word == "subject" && len(ref.path) == 0:
		eval := func(env *Env) knowledge.Value { return knowledge.String(env.Subject) }
		return term{kind: knowledge.TypeString, eval: eval, safe: true}
	case word == "subject":
		return c.mistake(ref.path[0], "subject is a string, and has no fields")
	case index < 0:
		return c.mistake(ref.root, "no name %.60q%s", word, c.hintForBare(word))
	case len(ref.path) == 0 || nameOf(ref.path[0]) == "":
		const message = `%s must be followed by a name that is written out, as in %[1]s.NAME or %[1]s["NAME"]`
		return c.mistake(ref.root, message, word)
	default:
		c.readsKnowledge = c.readsKnowledge || !slices.Contains(rootsOfTheEvent, word)
		return known[index].compile(c, ref)
	}
}

// hasDepth reports a reference that goes on after some number of keys, as a mistake.
func (c *compiler) hasDepth(ref reference, keys int) bool {
	if len(ref.path) <= keys {
		return true
	}
	name := strings.Join(append([]string{ref.root.Value}, keysOfPath(ref.path[:keys])...), ".")
	c.mistake(ref.path[keys], "%s has no fields that a rule can read", name)
	return false
}

// writtenOut returns the keys of a reference. One that is computed is a mistake.
func (c *compiler) writtenOut(ref reference) (keys []string, ok bool) {
	keys = keysOfPath(ref.path)
	if computed := slices.Index(keys, ""); computed >= 0 {
		c.mistake(ref.path[computed], "the name of a field must be written out")
		return nil, false
	}
	return keys, true
}

func keysOfPath(path []ast.Node) []string {
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = nameOf(key)
	}
	return keys
}

func (c *compiler) dataField(ref reference) term {
	keys, ok := c.writtenOut(ref)
	if !ok {
		return broken
	}
	return c.show(ref.Node, c.field(ref.path[len(ref.path)-1], strings.Join(keys, ".")))
}

func (c *compiler) param(ref reference) term {
	return c.constantAt(ref.Node, "param", c.Params, ref.path)
}

func (c *compiler) table(ref reference) term {
	return c.constantAt(ref.Node, "table", c.Tables, ref.path)
}

func (c *compiler) subjectLabel(ref reference) term {
	if !c.hasDepth(ref, 1) {
		return broken
	}
	return c.show(ref.Node, c.label(nameOf(ref.path[0])))
}

func (c *compiler) hostProperty(ref reference) term {
	if !c.hasDepth(ref, 1) {
		return broken
	}
	if nameOf(ref.path[0]) == "load" && c.Catalog != nil && !c.AfterMonitor {
		c.Catalog.MonitorReadsLoad = true
	}
	return c.show(ref.Node, fact(c, ref.root, ref.path[0], hostFacts, (*Env).host))
}

func (c *compiler) taskProperty(ref reference) term {
	if !c.hasDepth(ref, 1) {
		return broken
	}
	return c.show(ref.Node, fact(c, ref.root, ref.path[0], taskFacts, (*Env).task))
}

func (c *compiler) constantAt(node ast.Node, kind string, declared knowledge.Data, path []ast.Node) term {
	name := nameOf(path[0])
	if !slices.Contains(namesOf(declared), name) {
		return c.mistake(path[0], "no %s %.60q%s", kind, name, suggest.For(name, namesOf(declared)))
	}
	return c.lookup(node, declared.Get(name), path[1:])
}

func namesOf(data knowledge.Data) []string {
	names := make([]string, len(data))
	for i, field := range data {
		names[i] = field.Name
	}
	return names
}

func (c *compiler) fieldNames() []string {
	names := make([]string, len(c.Fields))
	for i, field := range c.Fields {
		names[i] = field.Name
	}
	return names
}

// hintForBare helps with a name that may have lost its root.
func (c *compiler) hintForBare(name string) string {
	if field := suggest.Nearest(name, c.fieldNames()); field != "" {
		return ` (try "data.` + field + `")`
	}
	if value := suggest.Nearest(name, c.Vars.names()); value != "" {
		return ` (try "vars.` + value + `")`
	}
	if param := suggest.Nearest(name, namesOf(c.Params)); param != "" {
		return ` (try "params.` + param + `")`
	}
	if nearest := suggest.Nearest(name, append([]string{"true", "false"}, rootNames()...)); nearest != "" {
		return ` (try "` + nearest + `")`
	}
	return ": text goes in quotes, and names start with " + strings.Join(rootNames(), ", ")
}

func fieldIndex(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(field Field) bool { return field.Name == name })
}

// noField reports a name that is not among the fields which follow some root, such as data.
func (c *compiler) noField(at ast.Node, root, name string, fields []Field) term {
	var names []string
	for _, field := range fields {
		switch {
		case strings.HasPrefix(field.Name, name+"."):
			return c.mistake(at, "%s.%s holds other fields: name one, such as %[1]s.%[3]s", root, name, field.Name)
		case strings.HasPrefix(name, field.Name+".") && field.Type != knowledge.TypeJSON:
			return c.mistake(at, "%s.%s has no fields that a rule can read", root, field.Name)
		}
		names = append(names, field.Name)
	}
	return c.mistake(at, "no field %.60q%s", name, cmp.Or(suggest.For(name, names), ": declare it under events"))
}

func (c *compiler) field(at ast.Node, name string) term {
	index := fieldIndex(c.Fields, name)
	if index < 0 {
		return c.noField(at, "data", name, c.Fields)
	}
	c.evidence.addField(index, c.Fields[index])
	read := term{kind: c.Fields[index].Type, safe: true}
	read.eval = func(env *Env) knowledge.Value { return env.Fields[index] }
	if read.kind == knowledge.TypeNumber {
		read.calculate = func(env *Env) float64 { return numberOrNaN(env.Fields[index]) }
	}
	return read
}

// splitName reports data.cpu-usage, which parses as a subtraction, if cpu-usage is a field.
func (c *compiler) splitName(node *ast.BinaryNode) bool {
	at := c.offsetOf(node)
	for _, name := range c.fieldNames() {
		dash := strings.LastIndex(name, "-")
		if dash > 0 && strings.HasSuffix(c.source[:at], "data."+name[:dash]) && strings.HasPrefix(c.source[at:], name[dash:]) {
			c.mistakeAt(at-dash, "this reads as a subtraction: write data[%q]", name)
			return true
		}
	}
	return false
}
