package yamlfile

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/knowledge"
)

// Kind is the shape of a [Node].
type Kind uint8

// The shapes of YAML.
const (
	Empty Kind = iota // nothing, null or ~
	Scalar
	List
	Mapping
)

// Node is a value of any shape, with aliases and merge keys resolved.
type Node struct {
	Kind    Kind
	Place   Place
	Text    string
	Items   []*Node
	Entries Map[*Node]

	// size counts the nodes and depth the levels from here down, as if no alias were shared.
	size, depth int
	// comment is what follows a # on the line of an empty value or a plain scalar.
	comment string
}

var (
	// A leading zero marks a name such as 007, not a number.
	plainNumber = regexp.MustCompile(`^[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
	// In `text: job #5 failed`, the author hardly meant a comment.
	cutText = regexp.MustCompile(`^[\pL$].* #([0-9]|\$\{)`)
)

// Get returns the value of a mapping's key. For one that is not there, it is empty and has the
// mapping's place.
func (n *Node) Get(key string) *Node {
	for _, entry := range n.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return &Node{Place: n.Place}
}

// KeyPlace returns where a mapping's key stands or, if it is not there, the mapping does.
func (n *Node) KeyPlace(key string) Place {
	for _, entry := range n.Entries {
		if entry.Key == key {
			return entry.Place
		}
	}
	return n.Place
}

// Value returns the node as rules see it. An unquoted decimal is a number, an unquoted true or
// false is a bool, any other scalar is text, and a list or mapping is JSON. Empty is unknown.
func (n *Node) Value() knowledge.Value { return n.ValueWith((*Node).scalar) }

// ValueWith is like Value, but has the caller say what each scalar means.
func (n *Node) ValueWith(scalar func(*Node) knowledge.Value) knowledge.Value {
	switch n.Kind {
	case Empty:
		return knowledge.Value{}
	case Scalar:
		return scalar(n)
	default:
		var e jx.Encoder
		n.encode(&e, scalar)
		return knowledge.JSON(e.String())
	}
}

func (n *Node) encode(e *jx.Encoder, scalar func(*Node) knowledge.Value) {
	switch n.Kind {
	case List:
		e.ArrStart()
		for _, item := range n.Items {
			item.encode(e, scalar)
		}
		e.ArrEnd()
	case Mapping:
		e.ObjStart()
		for _, entry := range n.Entries {
			e.FieldStart(entry.Key)
			entry.Value.encode(e, scalar)
		}
		e.ObjEnd()
	default:
		text, _ := n.ValueWith(scalar).MarshalJSON() // it cannot fail
		e.Raw(text)
	}
}

func (n *Node) scalar() knowledge.Value {
	if n.Place.style != plain {
		return knowledge.String(n.Text)
	}
	switch n.Text {
	case "true", "True", "TRUE":
		return knowledge.Bool(true)
	case "false", "False", "FALSE":
		return knowledge.Bool(false)
	}
	// Digits past a float's precision are an id, which rounding would turn into another.
	const exactBelow = 1 << 53
	if number, err := strconv.ParseFloat(n.Text, 64); err == nil && plainNumber.MatchString(n.Text) {
		if max(number, -number) < exactBelow || !wholeNumber.MatchString(n.Text) {
			return knowledge.Number(number)
		}
	}
	return knowledge.String(n.Text)
}

// Decode fills what into points to, for a key that may have one of several shapes. Messages call the value what.
func (n *Node) Decode(what string, into any) { decode(n, reflect.ValueOf(into).Elem(), what) }

func (n *Node) decodeFrom(node *Node, what string) bool {
	*n = *node
	if n.Kind == Empty && n.Text == "" {
		return n.is(Scalar, what)
	}
	if n.Kind == Scalar && cutText.MatchString(n.Text+n.comment) && n.comment != "" {
		n.Place.Report("%s", adviceHash)
		return false
	}
	return true
}

// is reports a mistake unless the node has the wanted shape. Nothing passes for an empty list
// or mapping, so that all of their items can be commented out.
func (n *Node) is(want Kind, what string) bool {
	switch {
	case n.Kind == want:
		return true
	case n.Kind == Empty && want != Scalar:
		return !n.Place.document.muted[n.Place.Line] && n.Place.document.Readable()
	case n.Kind == Empty && n.comment != "":
		n.Place.Report("%s has no value: # starts a comment, so put a value that starts with it in quotes", what)
	case n.Kind == Empty:
		n.Place.Report("%s has no value", what)
	default:
		wanted := [...]string{Scalar: "a single value", List: `a list, with "- " before each item`, Mapping: `"key: value" pairs`}
		n.Place.Report("%s must be %s, not %s", what, wanted[want], n.describe())
	}
	return false
}

func (n *Node) describe() string {
	switch n.Kind {
	case List:
		return "a list"
	case Mapping:
		return "a mapping"
	default:
		return fmt.Sprintf("%.60q", n.Text)
	}
}
