package knowledge

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-faster/jx"
)

// Type is the type of a [Value].
type Type uint8

// The types of value. Rules compute with numbers, strings and bools; JSON is a list or an
// object that they can only pass along.
const (
	TypeUnknown Type = iota
	TypeNumber
	TypeString
	TypeBool
	TypeJSON
)

// String returns the type's name in rule files.
func (t Type) String() string {
	return [...]string{"unknown", "number", "string", "bool", "json"}[t]
}

// Value is one field's value. The zero Value is unknown, which is neither 0 nor false.
// Values are comparable, and making one does not allocate.
type Value struct {
	text   string
	number float64
	kind   Type
}

// Number returns a numeric value. NaN and the infinities measure nothing, so they are unknown.
func Number(n float64) Value {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return Value{}
	}
	return Value{kind: TypeNumber, number: n}
}

// String returns a text value.
func String(s string) Value { return Value{kind: TypeString, text: s} }

// Bool returns a truth value.
func Bool(b bool) Value {
	if b {
		return Value{kind: TypeBool, number: 1}
	}
	return Value{kind: TypeBool}
}

// JSON returns a list or an object, given as valid JSON text.
func JSON(text string) Value { return Value{kind: TypeJSON, text: text} }

// Type returns the value's type.
func (v Value) Type() Type { return v.kind }

// Known reports whether there is a value at all.
func (v Value) Known() bool { return v.kind != TypeUnknown }

// Number returns the value if it is a number.
func (v Value) Number() (n float64, ok bool) { return v.number, v.kind == TypeNumber }

// Text returns the value if it is a string.
func (v Value) Text() (s string, ok bool) { return v.text, v.kind == TypeString }

// Bool returns the value if it is a bool.
func (v Value) Bool() (b, ok bool) { return v.number != 0, v.kind == TypeBool }

// String returns the value as it reads inside a sentence: text has no quotes.
func (v Value) String() string {
	switch v.kind {
	case TypeNumber:
		return strconv.FormatFloat(v.number, 'f', -1, 64)
	case TypeBool:
		return strconv.FormatBool(v.number != 0)
	case TypeString, TypeJSON:
		return v.text
	default:
		return "unknown"
	}
}

// MarshalJSON writes the value as itself, and unknown as null.
func (v Value) MarshalJSON() ([]byte, error) {
	var e jx.Encoder
	v.encode(&e)
	return e.Bytes(), nil
}

// UnmarshalJSON reads any JSON value, and null as unknown.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	*v, err = decodeValue(jx.DecodeBytes(text))
	return err
}

func (v Value) encode(e *jx.Encoder) {
	switch v.kind {
	case TypeNumber:
		e.Float64(v.number)
	case TypeBool:
		e.Bool(v.number != 0)
	case TypeString:
		e.Str(v.text)
	case TypeJSON:
		e.RawStr(v.text)
	default:
		e.Null()
	}
}

func decodeValue(d *jx.Decoder) (Value, error) {
	switch d.Next() {
	case jx.Number:
		n, err := decodeNumber[float64](d)
		return Number(n), err
	case jx.String:
		s, err := d.Str()
		return String(s), err
	case jx.Bool:
		b, err := d.Bool()
		return Bool(b), err
	case jx.Null:
		return Value{}, d.Null()
	case jx.Array, jx.Object:
		raw, err := d.Raw()
		if err != nil {
			return Value{}, fmt.Errorf("nested value: %w", err)
		}
		return JSON(string(raw)), nil
	default:
		return Value{}, errors.New("not a JSON value")
	}
}
