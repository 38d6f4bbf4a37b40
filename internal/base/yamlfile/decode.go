package yamlfile

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/suggest"
)

// decode fills a value from a node, and reports whether the node had the right shape.
// Messages call the value what.
func decode(node *Node, into reflect.Value, what string) bool {
	switch target := into.Addr().Interface().(type) {
	case interface{ decodeFrom(*Node, string) bool }:
		return target.decodeFrom(node, what)
	case *time.Duration:
		return decode(node, reflect.ValueOf((*Duration)(target)).Elem(), what)
	case encoding.TextUnmarshaler:
		return node.is(Scalar, what) && accept(node, what, target.UnmarshalText([]byte(node.Text)))
	}
	switch into.Kind() {
	case reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		return decode(node, into.Elem(), what)
	case reflect.Struct:
		return decodeStruct(node, into, what)
	case reflect.Slice:
		return decodeSlice(node, into, what)
	case reflect.Map:
		return decodeMap(node, into, what)
	default:
		return node.is(Scalar, what) && accept(node, what, setScalar(node.Text, into))
	}
}

func accept(node *Node, what string, err error) bool {
	if err != nil {
		node.Place.Report("%s: %v", what, err)
	}
	return err == nil
}

func decodeSlice(node *Node, into reflect.Value, what string) bool {
	if !node.is(List, what) {
		return false
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Items), len(node.Items)))
	for i, item := range node.Items {
		decode(item, into.Index(i), "an item of "+what)
	}
	return true
}

func decodeMap(node *Node, into reflect.Value, what string) bool {
	if !node.is(Mapping, what) {
		return false
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, entry := range node.Entries {
		value := reflect.New(into.Type().Elem()).Elem()
		decode(entry.Value, value, entry.Key)
		into.SetMapIndex(reflect.ValueOf(entry.Key).Convert(into.Type().Key()), value)
	}
	return true
}

// fields are the keys that a struct takes, in the order of its declaration.
type fields struct {
	keys     []string
	values   []reflect.Value
	tags     []reflect.StructTag
	required []string
}

func (f *fields) collect(of reflect.Value) {
	for field, value := range of.Fields() {
		tag := strings.Split(cmp.Or(field.Tag.Get("yaml"), field.Tag.Get("json")), ",")
		key, options := tag[0], tag[1:]
		if key == "" && (field.Anonymous || slices.Contains(options, "inline")) {
			f.collect(value)
		} else if key != "" && key != "-" {
			f.keys = append(f.keys, key)
			f.values = append(f.values, value)
			f.tags = append(f.tags, field.Tag)
			if slices.Contains(options, "required") {
				f.required = append(f.required, key)
			}
		}
	}
}

func decodeStruct(node *Node, into reflect.Value, what string) bool {
	var known fields
	known.collect(into)
	for _, value := range known.values {
		leftOut(value, node.Place)
	}
	if !node.is(Mapping, what) {
		return false
	}
	given := map[string]bool{}
	for _, entry := range node.Entries {
		given[entry.Key] = true
	}
	for _, entry := range node.Entries {
		key := entry.Key
		if !slices.Contains(known.keys, key) {
			entry.Place.Report("unknown key %q%s", key, suggest.For(key, known.keys))
			// Reading it as the key that was meant saves a second mistake about a missing one.
			key = suggest.Nearest(key, known.keys)
			if key == "" || given[key] {
				continue
			}
			given[key] = true
		}
		decode(entry.Value, known.values[slices.Index(known.keys, key)], key)
	}
	for _, key := range known.required {
		if !given[key] {
			node.Place.Report("%s needs the key %q", what, key)
		}
	}
	return true
}

// leftOut gives every [At] within a value the place to report to if its key is not in the file.
func leftOut(value reflect.Value, parent Place) {
	if at, ok := value.Addr().Interface().(interface{ leftOutOf(Place) }); ok {
		at.leftOutOf(parent)
	} else if node, ok := value.Addr().Interface().(*Node); ok {
		node.Place = parent
	} else if value.Kind() == reflect.Struct {
		var inner fields
		inner.collect(value)
		for _, field := range inner.values {
			leftOut(field, parent)
		}
	}
}

var (
	wholeNumber = regexp.MustCompile(`^[-+]?[0-9]+$`)
	decimal     = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
	truths      = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

func setScalar(text string, into reflect.Value) error {
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		truth, ok := truths[strings.ToLower(text)]
		if !ok {
			return fmt.Errorf("%.60q is neither true nor false", text)
		}
		into.SetBool(truth)
	case into.CanInt():
		number, err := strconv.ParseInt(text, 10, into.Type().Bits())
		into.SetInt(number)
		return numberError(text, err, "a whole number")
	case into.CanUint():
		number, err := strconv.ParseUint(text, 10, into.Type().Bits())
		into.SetUint(number)
		return numberError(text, err, "a whole number of 0 or more")
	case into.CanFloat():
		number, err := strconv.ParseFloat(text, into.Type().Bits())
		if err != nil || !decimal.MatchString(text) { // which keeps out NaN and the infinities
			return numberError(text, cmp.Or(err, strconv.ErrSyntax), "a number such as 12.5")
		}
		into.SetFloat(number)
	default:
		panic("yamlfile: cannot decode into " + into.Type().String())
	}
	return nil
}

func numberError(text string, err error, wanted string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%.60s is too large", text)
	default:
		return fmt.Errorf("%.60q is not %s", text, wanted)
	}
}
