package sensors_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/knowledge"
)

func TestASensorsPastHasTheEventsThatItGivesLive(t *testing.T) {
	t.Parallel()
	const polls = 600
	now := time.Now().Truncate(time.Minute)
	since := now.Add(-polls * time.Minute)
	var past promtest.Past
	for i, labels := range []string{`instance="b:9100",mount="/"`, `instance="a:9100",value="x"`, `job="nameless"`} {
		past.Add("free{"+labels+"}", since, time.Minute, polls+1, func(int) float64 { return float64(i) })
	}
	text := fmt.Sprintf("sensors: [{name: s, prometheus: {url: %q, query: free, type: disk, field: gb, every: 1m}}]",
		past.Serve(t))
	loaded, err := config.Parse("mapek.yaml", []byte(text))
	require.NoError(t, err)

	collector, err := sensors.New(loaded.Sensors, sensors.Options{})
	require.NoError(t, err)
	var live []knowledge.Event
	liveProblem := collector.Turn(t.Context(), 0, func(_ context.Context, batch ...knowledge.Event) error {
		live = append(live, batch...)
		return nil
	})
	require.Len(t, live, 2)

	var want, got []knowledge.Event
	for at := since; at.Before(now); at = at.Add(time.Minute) {
		for _, event := range live {
			event.Time = at.UTC()
			want = append(want, event)
		}
	}
	problem, err := sensors.Past(t.Context(), loaded.Sensors[0], since, now, func(event knowledge.Event) error {
		got = append(got, event)
		return nil
	})
	require.NoError(t, err)
	require.EqualError(t, problem, liveProblem.Error())
	assert.Equal(t, want, got)
}
