package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

const pricedRules = `events: {press: {want: string}, pad: {text: string}}
symptoms: [{name: down, on: press, when: data.want == "off", one_off: true}]
requests: [{name: down, on: down}]
plans: [{name: sleep, on: down, strategy: headroom, goal: empty}]
`

func TestATrialIsThatOfTheWholeLog(t *testing.T) {
	t.Parallel()
	s := newStory(t, knowledge.ModeApprove, loop.LiveOptions{Retention: loop.Retention{LogBytes: 1 << 20}})
	require.NoError(t, s.live.Reload(t.Context(), parseRules(t, pricedRules)))
	frequencies := []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, 200}}}
	for _, name := range []string{"h1", "h2"} {
		hardware := &knowledge.Hardware{Cores: 8, CoreMIPS: 1000, Frequencies: frequencies}
		s.send(knowledge.HostFact{Name: name, State: knowledge.HostOn, Hardware: hardware}.Event(time.Time{}))
	}
	load := func(name string, watts knowledge.Watts) knowledge.Event {
		return knowledge.LoadFact{Host: name, Watts: watts}.Event(time.Time{})
	}
	s.minute(load("h1", 104), load("h2", 104))
	for range 7 { // so that a snapshot lies between the reading and the plan
		s.minute()
	}
	s.minute(press("h1", "off"))
	plan := s.await(func(status *Status) bool { return len(status.Awaiting) == 1 }).Awaiting[0].ID

	trial := func() *savings.Trial {
		var want savings.Trial
		trials := savings.NewTrials(func(trial savings.Trial) { want = trial })
		for record, err := range s.live.Records(t.Context(), 0) {
			require.NoError(t, err)
			trials.Hear(record)
		}
		account, err := s.Decision(t.Context(), string(plan))
		require.NoError(t, err)
		require.Equal(t, asJSON(t, want), asJSON(t, account.Trial))
		return account.Trial
	}
	assert.Equal(t, "no step has been carried out", trial().Lacking)

	order := knowledge.Command{Order: knowledge.OrderApprove, Plan: plan}
	_, err := s.Order(t.Context(), OrderRequest{Command: order})
	require.NoError(t, err)
	s.await(func(status *Status) bool { return status.Hosts[knowledge.HostOff] == 1 })
	assert.Contains(t, trial().Lacking, "it waits for each host's watts")

	for range 8 {
		s.minutes.Add(9)
		s.minute(load("h1", 4), load("h2", 104))
	}
	require.NotNil(t, trial().Measured)
	assert.InDelta(t, -0.1, *trial().Measured, 1e-9)
}
