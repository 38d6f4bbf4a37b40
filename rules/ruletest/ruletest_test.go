package ruletest_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/rules/ruletest"
)

// A failure can be seen only from outside, so the test runs itself again.
func TestFailuresFailTheGoTest(t *testing.T) {
	if path := os.Getenv("RULETEST_PATH"); path != "" {
		ruletest.Run(t, path)
		return
	}
	for path, want := range map[string]string{
		"testdata/strategy_test.yaml": `no strategy "ours"`,
		"testdata/strategy.yaml":      "this is not a test file",
		"testdata/absent":             "testdata/absent:",
	} {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), "RULETEST_PATH="+path)
		out, err := again.CombinedOutput()
		require.Error(t, err, path)
		assert.Contains(t, string(out), want)
	}
}
