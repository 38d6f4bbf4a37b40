package planner_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/rules"
)

func parkForAnHour(round *planner.Round) error {
	round.Revisit(round.Goals[0], round.Now.Add(time.Hour))
	return nil
}

func TestAGoalWhoseStrategyIsGoneIsDeclined(t *testing.T) {
	r := newRig(t, byStrategy, parkForAnHour)
	require.Empty(t, r.request())
	plain, err := rules.Parse(knowledge.RuleFile{Name: "r.yaml", Text: "events: {cpu: {value: number}}"})
	require.NoError(t, err)
	r.step(plain.Record())
	snapshot, err := r.planner.Snapshot()
	require.NoError(t, err)

	r.planner, err = planner.New(r.view, plain, nil)
	require.NoError(t, err)
	require.NoError(t, r.planner.Restore(snapshot))
	r.now = r.now.Add(time.Hour)
	plans := r.step(&knowledge.Tick{})
	require.Len(t, plans, 1)
	assert.Equal(t, `this program no longer has the strategy "scripted"`, plans[0].Reason)
}

// restless is a waker of a type that Go cannot compare.
type restless struct{ scripted }

func (restless) Wake() []string { return []string{"n1"} }

func TestAWakerBringsItsGoalBackEarly(t *testing.T) {
	r := newRig(t, byStrategy, parkForAnHour)
	set, err := rules.Parse(knowledge.RuleFile{Name: "r.yaml", Text: `events: {cpu: {value: number}}
symptoms: [{name: s, on: cpu, when: "true"}]
requests: [{name: r, on: s}]
plans: [{name: p, on: r, ` + byStrategy + `}]`})
	require.NoError(t, err)
	r.planner, err = planner.New(r.view, set, map[string]planner.Strategy{"scripted": restless{parkForAnHour}})
	require.NoError(t, err)
	r.request()
	r.step(&knowledge.Facts{})
	due, _ := r.planner.Due()
	assert.Equal(t, r.now, due)
}
