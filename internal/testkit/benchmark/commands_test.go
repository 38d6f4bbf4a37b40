package main

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// notCalled says why a command or a route is in none of the calls of commands.go.
var notCalled = map[string]string{
	"run":               "it has rows of its own, which are measured while it runs",
	"agent":             "it reads one machine's counters, however large the cluster is",
	"hand-back":         "it needs a Kubernetes cluster, and takes as long as the nodes take to boot",
	"GET /v1/recording": "`record` is timed, with the loop's part",
	"GET /v1/events":    "`record --events` is timed, with the loop's part",
	"GET /v1/backup":    "`backup` is timed, with the loop's part",
}

func readFromRoot(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	require.NoError(t, err)
	return text
}

// allCommands reads the record that the tests of cmd/mapek keep complete.
func allCommands(t *testing.T) (names []string) {
	t.Helper()
	for line := range strings.Lines(string(readFromRoot(t, "cmd/mapek/testdata/commands.golden"))) {
		if words := strings.Fields(line); len(words) == 2 {
			names = append(names, words[1])
		}
	}
	require.Contains(t, names, "status")
	return names
}

// allRoutes reads the description that the tests of the API keep complete.
func allRoutes(t *testing.T) (routes []string) {
	t.Helper()
	var description struct{ Paths map[string]map[string]any }
	require.NoError(t, yaml.Unmarshal(readFromRoot(t, "internal/server/api/openapi.yaml"), &description))
	for pattern, methods := range description.Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+pattern)
		}
	}
	require.Contains(t, routes, "GET /v1/status")
	return routes
}

// isTimed reports whether a row calls a command, or a route.
func isTimed(name string) bool {
	pattern := strings.ReplaceAll(name, "{file}", "*")
	calls := func(call string) bool {
		end := " "
		if isRoute(call) {
			end = "?"
		}
		called, _, _ := strings.Cut(call, end)
		fits, _ := path.Match(pattern, called) // a pattern that is malformed fits nothing
		return fits
	}
	return slices.ContainsFunc(slices.Concat(fileRows, runningRows, stoppedRows), func(r timedRow) bool {
		return slices.ContainsFunc(r.calls, calls)
	})
}

func TestEveryCommandAndRouteIsTimedOrHasAReason(t *testing.T) {
	notTimed := slices.DeleteFunc(append(allCommands(t), allRoutes(t)...), isTimed)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(notCalled)), notTimed,
		"give it a row in commands.go, or a reason in notCalled")
}
