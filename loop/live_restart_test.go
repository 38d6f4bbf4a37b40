package loop_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func TestARestartWithOtherRulesKeepsThePastAndUnchangedRules(t *testing.T) {
	const onlyHot = "version: 1\nevents: {heat: {value: number}}\nsymptoms:\n  - {name: hot, on: heat, when: data.value > 80}\n"
	folder := t.TempDir()
	var past []knowledge.Decision
	for _, run := range []struct {
		rules string
		event knowledge.Event
		adds  []string
	}{
		{onlyHot, heat("h1", 85), []string{"hot h1 firing"}},
		{onlyHot, heat("h1", 85), nil},
		{onlyHot + "  - {name: mild, on: heat, when: data.value > 50}\n", heat("h1", 85), []string{"mild h1 firing"}},
		{onlyHot + "  - {name: mild, on: heat, when: data.value > 50}\n", heat("h1", 0), []string{"hot h1 inactive", "mild h1 inactive"}},
		{strings.Replace(onlyHot, "80", "90", 1), heat("h1", 85), nil},
		{onlyHot, heat("h1", 85), []string{"hot h1 firing"}},
	} {
		options := liveOptions(t, run.rules)
		options.DataDir = folder
		live := startLive(t, options)
		require.Equal(t, past, settled(t, live, knowledge.KindSymptom))
		require.NoError(t, live.Submit(t.Context(), run.event))
		all := settled(t, live, knowledge.KindSymptom)
		require.Equal(t, run.adds, inBrief(all[len(past):]))
		past = all
		require.NoError(t, live.Close())
	}
}

// leaveUnanswered stops a loop while an effector has an action, and returns options to restart it.
func leaveUnanswered(t *testing.T) (loop.LiveOptions, *knowledge.Action) {
	t.Helper()
	sent := make(chan *knowledge.Action, 1)
	options := liveOptions(t, heatRules)
	options.DataDir, options.Effectors = t.TempDir(), pager(knowledge.ModeAct, neverAnswers(sent))
	live := startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h1", 99)))
	action := nextAction(t, sent)
	require.NoError(t, live.Close())
	return options, action
}

func TestARestartRepeatsOnlyUnansweredActions(t *testing.T) {
	options, first := leaveUnanswered(t)
	sent := make(chan *knowledge.Action, 4)
	options.Effectors = pager(knowledge.ModeAct, dispatchFunc(func(_ context.Context, action *knowledge.Action) error {
		sent <- action
		return nil
	}))
	live := startLive(t, options)
	assert.Equal(t, first, nextAction(t, sent))
	assert.Equal(t, []string{"notify h1 started", "notify h1 done"}, inBrief(awaitDecisions(t, live, knowledge.KindAction, 2)))
	require.NoError(t, live.Close())

	live = startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h2", 99)))
	awaitDecisions(t, live, knowledge.KindAction, 4)
	require.NoError(t, live.Close())
	require.Len(t, sent, 1)
	assert.Equal(t, "h2", nextAction(t, sent).Subject)
}

func TestARestartInObserveModeSendsNothing(t *testing.T) {
	options, _ := leaveUnanswered(t)
	sent := make(chan *knowledge.Action, 1)
	options.Effectors = pager(knowledge.ModeObserve, neverAnswers(sent))
	actions := awaitDecisions(t, startLive(t, options), knowledge.KindAction, 2)
	assert.Equal(t, knowledge.Failed, actions[1].State)
	assert.Contains(t, actions[1].Reason, "may no longer perform it")
	assert.Empty(t, sent)
}

func TestARestartShowsAProgramWhatItHasYetToAnswer(t *testing.T) {
	options, first := leaveUnanswered(t)
	seen := make(chan *knowledge.Action, 4)
	options.Effectors = pager(knowledge.ModeAct, nil)
	options.OnRecord = func(record knowledge.Record) error {
		if action, ok := record.Body.(*knowledge.Action); ok {
			seen <- action
		}
		return nil
	}
	live := startLive(t, options)
	assert.Equal(t, first, nextAction(t, seen))
	require.NoError(t, live.Report(t.Context(), knowledge.Result{Action: first.ID}))
	assert.Equal(t, knowledge.Done, nextAction(t, seen).State)
}

func TestADataFolderServesOneLoopAtATime(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.DataDir = t.TempDir()
	first := startLive(t, options)
	_, err := loop.Start(t.Context(), options)
	require.EqualError(t, err, "data folder "+options.DataDir+" is in use by another mapek")
	require.NoError(t, first.Submit(t.Context(), heat("h1", 99)))
}
