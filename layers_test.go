package mapek_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/mapek-project/mapek/"

// layers gives the height of each top-level package, and of one that stands apart from its parent.
// One may depend only on lower ones and on itself.
var layers = map[string]int{
	"knowledge": 1,
	"rules":     2, "simbridge": 2,
	"monitor": 3, "analyzer": 3, "planner": 3, "executor": 3,
	"loop":           4,
	"rules/ruletest": 5,
	"cmd":            6, "examples": 6,
}

func layerOf(path string) (top string, height int) {
	top, ours := strings.CutPrefix(path, module)
	if !ours {
		return "", 0
	}
	if layers[top] == 0 {
		top, _, _ = strings.Cut(top, "/")
	}
	return top, layers[top]
}

// list returns each package of the module with a field of `go list`.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...").Output()
	require.NoError(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	require.Contains(t, packages, module+"planner")
	return packages
}

// Dependencies are followed all the way, so an internal package cannot serve as a back door.
func TestImportsPointOneWay(t *testing.T) {
	for path, dependencies := range list(t, "Deps") {
		top, height := layerOf(path)
		for _, dependency := range dependencies {
			if otherTop, otherHeight := layerOf(dependency); height > 0 && otherTop != top {
				assert.Less(t, otherHeight, height, "%s depends on %s", path, dependency)
			}
		}
	}
}

func TestComponentsHaveNoWayOut(t *testing.T) {
	for path, imports := range list(t, "Imports") {
		if _, height := layerOf(path); height == layers["planner"] {
			for _, banned := range []string{"os", "os/exec", "net", "net/http", "sync", "crypto/rand", "math/rand"} {
				assert.NotContains(t, imports, banned, path)
			}
		}
	}
}

func TestEveryPackageSaysWhatItIs(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{if and .GoFiles (not .Doc)}}{{.ImportPath}}{{end}}`, "./...").Output()
	require.NoError(t, err)
	assert.Empty(t, strings.Fields(string(out)), "these have no doc comment")
}
