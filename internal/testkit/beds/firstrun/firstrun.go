//go:build bed

// Package firstrun follows docs/learn/getting-started.md on a bed, as a new user would.
package firstrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/knowledge"
)

// Observe runs init, doctor and the loop, until that shows a whole plan to switch a node off.
// It returns what doctor said. Only the starter's waiting times are changed.
func Observe(t *testing.T, o *rig.Operator, scheduler string) (diagnosis string) {
	t.Helper()
	flags := []string{"--config", "mapek/config/mapek.yaml", "--rules", "mapek"}
	assert.Contains(t, o.Mapek(0, "init", "--for", scheduler), "mapek doctor "+strings.Join(flags, " "))
	diagnosis = o.Mapek(0, append([]string{"doctor", "--data", "data"}, flags...)...)
	t.Log("\n", diagnosis)
	assert.Contains(t, diagnosis, "ready to observe")
	assert.Contains(t, diagnosis, "warn  a power model for each node")

	hasten := strings.NewReplacer("wait_like: 15m", "wait_like: 1s", "idle_for: 5m", "idle_for: 1s",
		"name: cluster", "name: cluster\n    every: 500ms")
	for _, name := range []string{flags[1], "mapek/" + scheduler + ".yaml"} {
		text, err := os.ReadFile(filepath.Join(o.Folder, name))
		require.NoError(t, err)
		o.Write(name, hasten.Replace(string(text)))
	}
	o.Start(flags...)
	rig.Await(t, "a power_off is observed", func() bool { return len(o.Actions(knowledge.DoPowerOff, knowledge.Observed)) > 0 })
	assert.NotEmpty(t, o.Actions(knowledge.DoCordon, knowledge.Observed))
	for _, decision := range o.Decisions() {
		assert.NotContains(t, []knowledge.State{knowledge.Started, knowledge.Refused}, decision.State, decision)
	}
	status := o.Mapek(0, "status", "--data", "data")
	t.Log("\n", status)
	assert.Contains(t, status, "dry run")
	return diagnosis
}
