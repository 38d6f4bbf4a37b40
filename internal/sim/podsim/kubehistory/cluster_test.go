package kubehistory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

func writeAs(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAFileOfNodesIsAClusterForACSV(t *testing.T) {
	nodes := write(t, list(node{name: "a", spec: `"taints": [{"key": "db", "effect": "NoSchedule"}]`}, node{name: "b"}))
	pods := writeAs(t, "pods.csv", "pod,cpu,start_s,end_s\nweb,1,0,600\n")
	_, actions := simulateFiles(t, noRules, []string{pods}, simulation.Settings{Cluster: nodes[0]})
	assert.Contains(t, actions, "place,web,b")
}

func TestAClusterFileOverridesTheSizeOfANode(t *testing.T) {
	const cluster = "scheduler: kubernetes\ntypes: {t: {cores: %d, core_mips: 1000, watts: [100, 200]}}\n" +
		"hosts: [{prefix: n, first: 1, count: 1, types: [t]}]\n"
	objects := []any{node{name: "n1"}, pod{name: "logs", node: "n1", owner: "DaemonSet/logs"}}
	for i := range 9 {
		objects = append(objects, pod{name: fmt.Sprint("p", i), node: "elsewhere"})
	}
	for cores, unbound := range map[int]int{8: 2, 16: 0} { // of the real node's 8 cores, the DaemonSet takes one
		settings := simulation.Settings{Cluster: writeAs(t, "cluster.yaml", fmt.Sprintf(cluster, cores))}
		totals, _ := simulateFiles(t, noRules, write(t, list(objects...)), settings)
		assert.Equal(t, unbound, totals.NeverBound)
	}
}
