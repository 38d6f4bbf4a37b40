package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/rules/ruletest"
)

// The file's name does not end in _test.yaml, since `mapek test` would find it and lacks the strategy.
func TestRules(t *testing.T) { ruletest.RunWith(t, strategies, "cases.yaml") }

func TestTheCheaperHostOfTheRackIsChosen(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	assert.Regexp(t, `^chosen +put index on new, .*\nrunner-up +put index on old, .*\n$`, out.String())
}
