package config

import (
	"path"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/manual"
)

func TestEveryKeyIsInTheReferenceOrAPageThatItLinksTo(t *testing.T) {
	shown := map[string]bool{}
	for _, link := range append(manual.Read(t, "docs/reference/config.md").Links, "config.md") {
		name, _, _ := strings.Cut(link, "#")
		page := manual.Read(t, path.Join("docs/reference", name))
		for _, word := range regexp.MustCompile(`\w+`).FindAllString(strings.Join(append(page.Examples("yaml"), page.Quoted...), " "), -1) {
			shown[word] = true
		}
	}
	keys := keysOf(reflect.TypeFor[file](), map[reflect.Type]bool{})
	require.Contains(t, keys, "cipher_suite")
	for _, key := range keys {
		assert.True(t, shown[key], "no page shows the key %s", key)
	}
}

func keysOf(entry reflect.Type, seen map[reflect.Type]bool) []string {
	if seen[entry] {
		return nil
	}
	seen[entry] = true
	if kind := entry.Kind(); kind == reflect.Slice || kind == reflect.Map || kind == reflect.Pointer {
		return keysOf(entry.Elem(), seen)
	} else if kind != reflect.Struct {
		return nil
	}
	var keys []string
	for field := range entry.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
		keys = append(keys, keysOf(field.Type, seen)...)
	}
	return keys
}
