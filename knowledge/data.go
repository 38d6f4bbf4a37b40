package knowledge

import (
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// Field is a named value.
type Field struct {
	Name  string
	Value Value
}

// Data is an event's payload or an action's arguments. It is a JSON object held as a list,
// because most have two or three fields, and a map would cost more than every rule together.
type Data []Field

// Get returns the named field's value, or unknown.
func (d Data) Get(name string) Value {
	for i := range d {
		if d[i].Name == name {
			return d[i].Value
		}
	}
	return Value{}
}

// String returns the fields as name=value pairs, with text quoted.
func (d Data) String() string {
	pairs := make([]string, len(d))
	for i, field := range d {
		shown := field.Value.String()
		if field.Value.kind == TypeString {
			shown = strconv.Quote(shown)
		}
		pairs[i] = field.Name + "=" + shown
	}
	return strings.Join(pairs, " ")
}

// MarshalJSON writes an object with the fields in order.
func (d Data) MarshalJSON() ([]byte, error) {
	var e jx.Encoder
	e.ObjStart()
	for _, field := range d {
		e.FieldStart(field.Name)
		field.Value.encode(&e)
	}
	e.ObjEnd()
	return e.Bytes(), nil
}

// UnmarshalJSON reads an object, keeping the order of its fields.
func (d *Data) UnmarshalJSON(text []byte) error { return d.decode(jx.DecodeBytes(text), nil) }

// decode shares the names that it has in common with other data, in the same places.
func (d *Data) decode(decoder *jx.Decoder, like Data) error {
	*d = nil
	if decoder.Next() == jx.Null {
		return decoder.Null()
	}
	return decoder.ObjBytes(func(decoder *jx.Decoder, text []byte) error {
		var likely string
		if len(*d) < len(like) {
			likely = like[len(*d)].Name
		}
		name := stringLike(text, likely)
		value, err := decodeValue(decoder)
		*d = append(*d, Field{name, value})
		return err
	})
}

// Object returns the fields as one JSON value, or unknown if there are none.
func (d Data) Object() Value {
	if len(d) == 0 {
		return Value{}
	}
	return nested(d)
}
