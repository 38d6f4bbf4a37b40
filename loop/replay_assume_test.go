package loop_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

func TestOnlyFindingsCanBeAssumed(t *testing.T) {
	replay, err := loop.NewReplay(loop.Options{Rules: rules.Energy()})
	require.NoError(t, err)
	now := time.Unix(1000, 0)
	require.NoError(t, replay.Assume(now, &knowledge.Facts{}))
	require.ErrorContains(t, replay.Assume(now, &knowledge.Action{}), "not a *knowledge.Action")
	assert.ErrorContains(t, replay.Assume(now.Add(-time.Second), &knowledge.Facts{}), "time runs backwards")
}
