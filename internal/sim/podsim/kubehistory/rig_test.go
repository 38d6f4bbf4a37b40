package kubehistory_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// node has 8 cores. Its other fields are members of JSON objects, or empty.
type node struct{ name, labels, spec, ready string }

func (n node) String() string {
	const room = `{"cpu": "8", "memory": "32Gi", "pods": "110"}`
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": %q, "labels": {%s}}, "spec": {%s},
		"status": {"capacity": %s, "allocatable": %[4]s, "conditions": [{"type": "Ready", "status": %q}]}}`,
		n.name, n.labels, n.spec, room, cmp.Or(n.ready, "True"))
}

// pod requests a core, and has a ReplicaSet of its own unless it says otherwise. Meta and spec end in a comma.
type pod struct{ name, node, owner, meta, spec, phase string }

func (p pod) String() string {
	owners := ""
	if p.owner != "none" {
		kind, name, _ := strings.Cut(cmp.Or(p.owner, "ReplicaSet/"+p.name), "/")
		owners = fmt.Sprintf(`{"kind": %q, "name": %q, "uid": %[2]q, "controller": true}`, kind, name)
	}
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod",
		"metadata": {%s "name": %q, "namespace": "shop", "ownerReferences": [%s]},
		"spec": {%s "nodeName": %q, "containers": [{"name": "main", "resources": {"requests": {"cpu": "1"}}}]},
		"status": {"phase": %q}}`, p.meta, p.name, owners, p.spec, p.node, cmp.Or(p.phase, "Running"))
}

// list is as kubectl prints it.
func list(objects ...any) string {
	items := make([]string, len(objects))
	for i, object := range objects {
		items[i] = fmt.Sprint(object)
	}
	return `{"apiVersion": "v1", "items": [` + strings.Join(items, ",\n") + `], "kind": "List", "metadata": {}}`
}

func write(tb testing.TB, texts ...string) (paths []string) {
	tb.Helper()
	folder := tb.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(folder, fmt.Sprint(i, ".json")))
		require.NoError(tb, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return paths
}

func load(t *testing.T, texts ...string) *kubehistory.History {
	t.Helper()
	paths := write(t, texts...)
	for _, path := range paths {
		require.True(t, kubehistory.Holds(path))
	}
	history, err := kubehistory.Load(paths, false)
	require.NoError(t, err)
	return history
}

// These are rule files: the built-in one, and one that leaves the cluster as it really ran.
const (
	builtInRules = ""
	noRules      = "testdata/none.yaml"
)

// simulate returns the totals of a run, and its actions as CSV.
func simulate(t *testing.T, rules string, texts ...string) (podsim.Totals, string) {
	t.Helper()
	return simulateFiles(t, rules, write(t, texts...), simulation.Settings{})
}

func simulateFiles(t *testing.T, rules string, paths []string, settings simulation.Settings) (podsim.Totals, string) {
	t.Helper()
	scenario, err := simulation.LoadHistory(paths, settings)
	require.NoError(t, err)
	strategy, err := scenario.Kind.Choose("", rules)
	require.NoError(t, err)
	var actions strings.Builder
	run, err := scenario.Prepare(strategy, &actions)
	require.NoError(t, err)
	result, err := run.Finish(t.Context(), nil)
	require.NoError(t, err)
	totals, ok := result.Totals.(podsim.Totals)
	require.True(t, ok)
	return totals, actions.String()
}
