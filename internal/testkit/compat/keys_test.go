package compat_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

var kindConstant = regexp.MustCompile(`^knowledge\.\w+ const Kind = (".*")$`)

// Go names may change, but a key that a log can hold must be read for good.
func TestTheKeysOfLoggedRecordsAreKept(t *testing.T) {
	var keys []string
	for _, line := range publicAPI(t).exported {
		match := kindConstant.FindStringSubmatch(line)
		if match == nil || match[1] == `"order"` { // that is only the timeline's name for a command
			continue
		}
		var record knowledge.Record
		require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{"kind":%s,"body":{}}`, match[1]), &record))
		keys = append(keys, jsonKeys(string(record.Body.Kind()), reflect.TypeOf(record.Body), nil)...)
	}
	require.Contains(t, keys, "plan.steps.do string")
	checkRecord(t, "testdata/keys.txt", keys, keys)
}

// jsonKeys lists the path of each value below a type, with the kind of that value. within holds
// the structs on the way there, since a step holds a step to undo it.
func jsonKeys(path string, of reflect.Type, within []reflect.Type) (keys []string) {
	switch kind := of.Kind(); {
	case slices.Contains(within, of):
		return []string{path + " recursive"}
	case kind == reflect.Pointer:
		return jsonKeys(path, of.Elem(), within)
	case reflect.PointerTo(of).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return []string{path + " custom"}
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		return jsonKeys(path, of.Elem(), within)
	case kind != reflect.Struct:
		return []string{path + " " + kind.String()}
	}
	for field := range of.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && key == "":
			keys = append(keys, jsonKeys(path, field.Type, within)...)
		case field.IsExported() && key != "-":
			keys = append(keys, jsonKeys(path+"."+key, field.Type, append(within, of))...)
		}
	}
	return keys
}
