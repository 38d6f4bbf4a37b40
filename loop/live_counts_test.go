package loop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALiveLoopCountsARequestRuleThatFails(t *testing.T) {
	live := startLive(t, liveOptions(t, strings.Replace(heatRules, "cooldown: 30m", "when: int(subject) > 1", 1)))
	require.NoError(t, live.Submit(t.Context(), heat("h1", 90)))
	require.NoError(t, live.Settle(t.Context()))
	require.NoError(t, live.Tick(t.Context()))
	require.NoError(t, live.Settle(t.Context()))
	counts := live.Counts()
	assert.EqualValues(t, 1, counts.Accepted)
	require.Len(t, counts.Rules, 1)
	assert.Equal(t, "request tell", counts.Rules[0].Kind+" "+counts.Rules[0].Name)
	assert.Contains(t, counts.Rules[0].FirstError, "int(h1)")
}
