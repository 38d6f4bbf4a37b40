package mapek_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestTheGoReferenceQuotesTheExamples(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var examples strings.Builder
	for _, path := range []string{"embed/main.go", "strategy/main.go", "strategy/main_test.go", "examples_test.go"} {
		examples.WriteString(words(readFile(t, filepath.Join("examples", path))))
	}
	blocks := regexp.MustCompile("(?s)```go(.*?)```").FindAllStringSubmatch(readFile(t, "docs/go.md"), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		assert.True(t, strings.Contains(examples.String(), words(block[1])), "no example has this:%s", block[1]) //nolint:testifylint // Contains would print all the examples
	}
}

func TestPagesForDevelopersPointAtWhatIsThere(t *testing.T) {
	for _, page := range []string{"CONTRIBUTING.md", "docs/go.md", "docs/compatibility.md"} {
		links := regexp.MustCompile(`\]\(([^)#]+)`).FindAllStringSubmatch(readFile(t, page), -1)
		require.NotEmpty(t, links)
		for _, link := range links {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
			assert.NoError(t, err, page)
		}
	}
}
