package inventory

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/knowledge"
)

func TestACalibrationOutlivesARestart(t *testing.T) {
	r := newRoom(t, "n2")
	r.start(noRules(t))
	r.await("its meter corrects it", func(view *knowledge.View) bool {
		return view.Host("n2") != nil && view.Host("n2").Labels[powermodel.Label] == powermodel.Measured
	})
	require.NoError(t, r.live.Close())

	r.onRead = func(ctx context.Context, _ string) { <-ctx.Done() } // so that it cannot be learnt again
	r.nodes["n2"].Memory = 9000
	r.start(noRules(t))
	r.await("it is described again", func(view *knowledge.View) bool { return view.Host("n2").Hardware.Memory == 9000 })
	r.live.Inspect(func(view *knowledge.View) {
		assert.Equal(t, knowledge.Curve{120, 215}, view.Host("n2").Hardware.Frequencies[0].Curve)
		assert.Equal(t, powermodel.Measured, view.Host("n2").Labels[powermodel.Label])
	})
}

// A BMC shows power within seconds, which is no boot time.
func TestWithoutASchedulerAHostThatIsOnMayOnlyHavePower(t *testing.T) {
	r := newRoom(t, "n1")
	r.settings.Connectors = r.settings.Connectors[1:]
	r.settings.Connectors[0].Hosts.Names = []string{"n1"}
	var told []knowledge.Event
	meter := r.inventory().Join(func(context.Context, func(*knowledge.View)) error { return nil })[0]
	require.NoError(t, meter.Turn(t.Context(), func(events []knowledge.Event) error {
		told = slices.Concat(told, events)
		return nil
	}))
	require.NotEmpty(t, told)
	assert.Equal(t, knowledge.Bool(true), told[0].Data.Get("power_only"))
}
