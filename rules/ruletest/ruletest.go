// Package ruletest runs rule tests from go test, as `mapek test --strict` does from a shell.
// Their format is in docs/reference/testing.md.
//
//	func TestRules(t *testing.T) { ruletest.Run(t, "rules") }
package ruletest

import (
	"path/filepath"
	"testing"

	"github.com/mapek-project/mapek/internal/tool/testfile"
	"github.com/mapek-project/mapek/internal/tool/testrun"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/rules"
)

// Run runs test files, and the *_test.yaml files in and below folders, with a subtest for each
// file and each test. A warning fails its test, since go test would not show it otherwise.
func Run(t *testing.T, paths ...string) {
	t.Helper()
	RunWith(t, nil, paths...)
}

// RunWith is [Run] for rules that name the program's own strategies, given as for the loop.
func RunWith(t *testing.T, strategies map[string]func() planner.Strategy, paths ...string) {
	t.Helper()
	Options{Strategies: strategies}.Run(t, paths...)
}

// Options are what a program adds to the rule language.
type Options struct {
	Strategies map[string]func() planner.Strategy
	Functions  rules.Functions
}

// Run is [Run] for rules that use what the options add.
func (o Options) Run(t *testing.T, paths ...string) {
	t.Helper()
	if len(paths) == 0 {
		t.Fatal("name the test files or folders to run")
	}
	files, err := testfile.Find(paths...)
	if err != nil {
		t.Fatal(err)
	}
	loader := testfile.Loader{Functions: o.Functions}
	runner := testrun.Runner{Strict: true, Strategies: o.Strategies}
	for _, path := range files {
		t.Run(filepath.ToSlash(path), func(t *testing.T) {
			file, err := loader.Load(path)
			if err != nil {
				t.Fatalf("\n%v", err)
			}
			for _, test := range file.Tests {
				t.Run(test.Name, func(t *testing.T) {
					if result := runner.Run(t.Context(), file, test); !result.Passed {
						t.Errorf("\n%s", result.Details())
					}
				})
			}
		})
	}
}
