package scaffold

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/tool/check"
	"github.com/mapek-project/mapek/internal/tool/testfile"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/rules/ruletest"
)

func eachCluster(t *testing.T, test func(t *testing.T, scheduler, folder string)) {
	t.Helper()
	for _, scheduler := range Clusters() {
		t.Run(scheduler, func(t *testing.T) {
			folder := t.TempDir()
			starter, err := ForCluster(scheduler)
			require.NoError(t, err)
			require.NoError(t, starter.Write(folder))
			test(t, scheduler, folder)
		})
	}
}

func read(t *testing.T, folder, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, name))
	require.NoError(t, err)
	return string(text)
}

func loadText(t *testing.T, text string) (*config.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mapek.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return config.Load(path)
}

func TestAClustersStarterPassesItsChecksAndTests(t *testing.T) {
	validRules, validTests := validator(t, rules.Schema()), validator(t, testfile.Schema())
	eachCluster(t, func(t *testing.T, scheduler, folder string) {
		report, err := check.Run([]string{folder}, nil)
		require.NoError(t, err)
		assert.Empty(t, append(report.Mistakes, report.Warnings...))
		assert.Equal(t, [3]int{1, 1, 1}, [3]int{report.RuleFiles, report.TestFiles, report.ConfigFiles})
		_, err = rules.Load(folder)
		require.NoError(t, err)
		ruletest.Run(t, folder)
		require.NoError(t, validRules(read(t, folder, scheduler+".yaml")))
		require.NoError(t, validTests(read(t, folder, scheduler+"_test.yaml")))
	})
}

func TestAClustersStarterCannotActUntilItHasPowerControl(t *testing.T) {
	eachCluster(t, func(t *testing.T, scheduler, folder string) {
		text := read(t, folder, configPath)
		settings, err := loadText(t, text)
		require.NoError(t, err)
		assert.Equal(t, knowledge.ModeObserve, settings.Mode)
		assert.Equal(t, config.DefaultSafety(), settings.Safety)

		for _, mode := range []string{"approve", "act"} {
			_, err = loadText(t, strings.Replace(text, "mode: observe", "mode: "+mode, 1))
			require.ErrorContains(t, err, `effector "no-power-control" can only observe, and the mode is `+mode)
		}
		_, err = loadText(t, strings.Replace(text, "observe_only: true", "observe_only: true\n    command: {run: [x]}", 1))
		require.ErrorContains(t, err, "observe_only stands in place of a means")

		// As its comments say: the effector goes, and every example is taken up.
		text = regexp.MustCompile(`(?s)\neffectors:.*?observe_only: true\n`).ReplaceAllString(text, "")
		text = regexp.MustCompile(`#   (`+scheduler+`: .*)\n.*`).ReplaceAllString(text, "$1")
		text = regexp.MustCompile(`(?m)^( *)# (- |  |\w+:$)`).ReplaceAllString(text, "$1$2")
		settings, err = loadText(t, strings.Replace(text, "mode: observe", "mode: act", 1))
		require.NoError(t, err)
		assert.Equal(t, [3]int{2, 1, 1}, [3]int{len(settings.Connectors), len(settings.PowerModels), len(settings.Safety.Protected)})
	})
}
