package loop_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func exported(t *testing.T, live *loop.Live) string {
	t.Helper()
	require.NoError(t, live.Settle(t.Context()))
	var recording strings.Builder
	require.NoError(t, live.Export(t.Context(), &recording))
	return recording.String()
}

func reproduced(t *testing.T, recording string) uint64 {
	t.Helper()
	found, err := loop.Verify(t.Context(), loop.Options{}, strings.NewReader(recording))
	require.NoError(t, err)
	require.Nil(t, found.Difference)
	require.Zero(t, found.Unlogged)
	return found.Outputs
}

func keptRecords(t *testing.T, live *loop.Live) (records []knowledge.Record) {
	t.Helper()
	for record, err := range live.Records(t.Context(), 0) {
		require.NoError(t, err)
		records = append(records, record)
	}
	return records
}

// ballast is an event that no rule reads, and that does not compress.
func ballast() knowledge.Event {
	var text strings.Builder
	for text.Len() < 32<<10 {
		fmt.Fprintf(&text, "%x", rand.Uint64())
	}
	return knowledge.Event{Type: "note", Subject: "all", Data: knowledge.Data{{Name: "text", Value: knowledge.String(text.String())}}}
}

func TestTheLogIsTrimmedAndItsDecisionsOutliveIt(t *testing.T) {
	const hosts, limit = 100, 512 << 10
	var clock handClock
	options := liveOptions(t, heatRules)
	options.DataDir, options.Clock, options.Retention.LogBytes = t.TempDir(), clock.now, limit
	live := startLive(t, options)
	var want []string
	for i := range hosts {
		host := fmt.Sprint("h", i)
		require.NoError(t, live.Submit(t.Context(), heat(host, 85), ballast()))
		require.NoError(t, live.Settle(t.Context()))
		want = append(want, "hot "+host+" firing", "warm "+host+" pending")
	}
	var backup bytes.Buffer
	require.NoError(t, live.Close())
	require.NoError(t, bus.Backup(t.Context(), bus.Options{Folder: options.DataDir}, &backup))
	assert.Less(t, backup.Len(), 3*limit, "over 3 MiB came in")

	options.DataDir, options.Retention.LogBytes = t.TempDir(), 0
	_, err := bus.Restore(t.Context(), bus.Options{Folder: options.DataDir}, &backup)
	require.NoError(t, err)
	live = startLive(t, options)
	require.Greater(t, keptRecords(t, live)[0].Position, uint64(hosts))
	require.Equal(t, want, inBrief(settled(t, live, knowledge.KindSymptom)))

	var positions []uint64
	for record, err := range live.Decisions(t.Context(), 0) {
		require.NoError(t, err)
		positions = append(positions, record.Position)
	}
	for i := 0; i+1 < len(positions); i += 17 {
		var next uint64
		for record := range live.Decisions(t.Context(), positions[i]) {
			next = record.Position
			break
		}
		require.Equal(t, positions[i+1], next)
	}

	// The first host's event is long gone, but not what it began.
	clock.set(liveEpoch.Add(6 * time.Minute))
	require.NoError(t, live.Submit(t.Context(), heat("h0", 85)))
	assert.Equal(t, []string{"warm h0 firing"}, inBrief(settled(t, live, knowledge.KindSymptom))[len(want):])
	assert.Positive(t, reproduced(t, exported(t, live)))
}

func TestVerifyFindsTheFirstDifference(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.Effectors = pager(knowledge.ModeAct, dispatchFunc(func(context.Context, *knowledge.Action) error { return nil }))
	live := startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h1", 99)))
	awaitDecisions(t, live, knowledge.KindAction, 2)
	recording := exported(t, live)
	outputs := slices.DeleteFunc(keptRecords(t, live), func(record knowledge.Record) bool { return record.Input == 0 })
	require.EqualValues(t, len(outputs), reproduced(t, recording))

	verify := func(old, changed string) (loop.Verification, error) {
		require.Contains(t, recording, old)
		return loop.Verify(t.Context(), loop.Options{}, strings.NewReader(strings.Replace(recording, old, changed, 1)))
	}
	for component, change := range map[string][2]string{"monitor": {`"value":99`, `"value":9`}, "planner": {"h1 is at 99", "h1 is at 98"}} {
		found, err := verify(change[0], change[1])
		require.NoError(t, err)
		require.NotNil(t, found.Difference)
		assert.Equal(t, component, found.Difference.Component)
	}
	for why, change := range map[string][2]string{
		"cut short":               {`{"end":true}`, ""},
		"a newer mapek":           {`"format":1`, `"format":2`},
		"not a recording":         {"mapek recording", "other"},
		"record 3 should be here": {`"position":3`, `"position":4`},
		"cannot have written":     {`"writer":"analyzer"`, `"writer":"nobody"`},
	} {
		_, err := verify(change[0], change[1])
		require.ErrorContains(t, err, why)
	}
}

func TestWhatAnotherVersionLoggedStands(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.DataDir, options.Clock = t.TempDir(), new(handClock).now
	log, err := bus.Open(t.Context(), bus.Options{Folder: options.DataDir})
	require.NoError(t, err)
	var inputs, outputs bus.Batch
	for _, body := range []knowledge.Body{options.Rules.Record(), &knowledge.Events{Batch: []knowledge.Event{heat("h1", 99)}}} {
		require.NoError(t, inputs.Add(knowledge.Record{Time: liveEpoch, Body: body}))
	}
	theirs := &knowledge.Symptom{Header: knowledge.Header{Name: "hot", Subject: "H1", State: knowledge.Firing, ID: "theirs"}}
	require.NoError(t, outputs.Add(knowledge.Record{Input: 2, Time: liveEpoch, Body: theirs}))
	_, err = log.AppendInputs(t.Context(), "first", &inputs)
	require.NoError(t, err)
	monitor, err := log.Writer(t.Context(), "monitor")
	require.NoError(t, err)
	_, err = monitor.Append(t.Context(), &outputs)
	require.NoError(t, errors.Join(err, log.Close()))

	live := startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h2", 99)))
	assert.Equal(t, []string{"hot H1 firing", "hot h2 firing", "warm h2 pending"}, inBrief(settled(t, live, knowledge.KindSymptom)))
	assert.Equal(t, []string{"tell H1 raised", "tell h2 raised"}, inBrief(settled(t, live, knowledge.KindRequest)))
	require.NoError(t, live.Close())

	log, err = bus.Open(t.Context(), bus.Options{Folder: options.DataDir})
	require.NoError(t, err)
	snapshot, err := log.Latest(t.Context(), "monitor")
	require.NoError(t, errors.Join(err, log.Close()))
	var saved struct{ View json.RawMessage }
	require.NoError(t, json.Unmarshal(snapshot.State, &saved))
	view := string(saved.View)
	assert.Contains(t, view, `"subject":"H1"`)
	assert.NotContains(t, view, `"subject":"h1"`)
}

func TestOneTickMarksAnOutage(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.DataDir, options.Clock = t.TempDir(), func() time.Time { return time.Now().Add(-time.Hour) }
	live := startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h1", 10)))
	require.NoError(t, live.Close())

	options.Clock = nil
	gapsAfterRestart := func() (gaps []float64) {
		live := startLive(t, options)
		require.NoError(t, live.Tick(t.Context()))
		assert.Empty(t, settled(t, live, knowledge.KindSymptom), "the sensor is not to blame for its silence")
		for _, record := range keptRecords(t, live) {
			if tick, ok := record.Body.(*knowledge.Tick); ok && tick.Gap > 0 {
				gaps = append(gaps, tick.Gap.Duration().Round(10*time.Minute).Minutes())
			}
		}
		require.NoError(t, live.Close())
		return gaps
	}
	assert.Equal(t, []float64{60}, gapsAfterRestart())

	// It is the pulse that counts, not the last record.
	stopped := time.Now().Add(-30 * time.Minute)
	require.NoError(t, os.Chtimes(filepath.Join(options.DataDir, "pulse"), stopped, stopped))
	assert.Equal(t, []float64{60, 30}, gapsAfterRestart())
}

func TestAnEventsOwnTimeAndSubjectAreOnlyData(t *testing.T) {
	const awkward = "a.b *>; $(x)"
	sent := make(chan *knowledge.Action, 1)
	options := liveOptions(t, heatRules)
	options.DataDir, options.Clock, options.Effectors = t.TempDir(), new(handClock).now, pager(knowledge.ModeAct, neverAnswers(sent))
	live := startLive(t, options)
	early := heat(awkward, 99)
	early.Time = liveEpoch.AddDate(500, 0, 0)
	require.NoError(t, live.Submit(t.Context(), heat("h1", 10), early))
	require.NoError(t, live.Settle(t.Context()))
	require.NoError(t, live.Tick(t.Context()))
	assert.Equal(t, awkward, nextAction(t, sent).Subject)
	require.NoError(t, live.Close())

	live = startLive(t, options)
	assert.Equal(t, awkward, nextAction(t, sent).Subject)
	for _, record := range keptRecords(t, live) {
		assert.Equal(t, liveEpoch, record.Time)
	}
}

func TestARetryIsSentAgainUnderTheSameID(t *testing.T) {
	sent := make(chan *knowledge.Action, 4)
	options := liveOptions(t, heatRules)
	options.Safety = knowledge.Safety{Retries: 5, Backoff: 0.001}
	options.Effectors = pager(knowledge.ModeAct, dispatchFunc(func(_ context.Context, action *knowledge.Action) error {
		if sent <- action; action.Attempt < 3 {
			return errors.New("busy")
		}
		return fmt.Errorf("no such room: %w", loop.ErrPermanent)
	}))
	live := startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h1", 99)))
	first := nextAction(t, sent)
	for attempt := 2; attempt <= 3; attempt++ {
		again := nextAction(t, sent)
		assert.Equal(t, first.ID, again.ID)
		assert.Equal(t, attempt, again.Attempt)
	}
	assert.Equal(t, []string{"page h1 planned", "page h1 failed"}, inBrief(awaitDecisions(t, live, knowledge.KindPlan, 2)))
	assert.Empty(t, sent)
}

func TestAReloadIsAllOrNothing(t *testing.T) {
	live := startLive(t, liveOptions(t, heatRules))
	textual := strings.NewReplacer("heat: {value: number}", "heat: {value: number, room: string}").Replace(heatRules)
	unknown := textual + "  - {name: other, on: tell, strategy: guesswork, goal: energy}\n"
	mistyped := knowledge.Event{Type: "heat", Subject: "h1", Data: knowledge.Data{{Name: "room", Value: knowledge.Number(1)}}}

	require.ErrorContains(t, live.Reload(t.Context(), liveOptions(t, unknown).Rules), "guesswork")
	require.NoError(t, live.Submit(t.Context(), mistyped))
	require.NoError(t, live.Reload(t.Context(), liveOptions(t, textual).Rules))
	require.ErrorIs(t, live.Submit(t.Context(), mistyped), loop.ErrInvalid)
	reproduced(t, exported(t, live))
}
