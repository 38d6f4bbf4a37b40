package bus

import (
	"iter"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func collect(tb testing.TB, records iter.Seq2[knowledge.Record, error]) (all []knowledge.Record) {
	tb.Helper()
	for record, err := range records {
		if err != nil {
			tb.Fatal(err)
		}
		all = append(all, record)
	}
	return all
}

func archiveAll(tb testing.TB, log *Log) {
	tb.Helper()
	var end Cursor
	for entry, err := range log.Stored(tb.Context(), 0) {
		require.NoError(tb, err)
		end = entry.End
	}
	require.NoError(tb, log.archiveUpTo(tb.Context(), Cursor{}, end))
}

// appendEachKind logs inputs, the second of them from a slow clock, and then each kind of decision.
func appendEachKind(t *testing.T, log *Log, w *Writer, at time.Time) {
	t.Helper()
	for _, input := range []knowledge.Record{
		{Time: at, Body: &knowledge.Command{Order: knowledge.OrderPause, Reason: `"kind":"plan" <&>`}},
		{Time: at.Add(-time.Second), Body: &knowledge.Command{Order: knowledge.OrderResume}},
		{Time: at, Body: &knowledge.Tick{Final: true}},
	} {
		var batch Batch
		require.NoError(t, batch.Add(input))
		_, err := log.AppendInputs(t.Context(), input.Time.String()+string(input.Body.Kind()), &batch)
		require.NoError(t, err)
	}
	var batch Batch
	for _, body := range []knowledge.Body{
		&knowledge.Symptom{}, &knowledge.Request{}, &knowledge.Plan{}, &knowledge.Progress{}, &knowledge.Result{},
		&knowledge.Action{}, &knowledge.Outcome{}, &knowledge.Outcome{Header: knowledge.Header{State: knowledge.Observed}},
	} {
		require.NoError(t, batch.Add(knowledge.Record{Input: 1, Time: at, Body: body}))
	}
	_, err := w.Append(t.Context(), &batch)
	require.NoError(t, err)
}

func TestTheShortCutsGiveWhatDecodingEveryRecordGives(t *testing.T) {
	log, noon := openIn(t, ""), time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	w := writer(t, log, "a")
	appendEachKind(t, log, w, noon)
	archiveAll(t, log)
	appendEachKind(t, log, w, noon.Add(time.Hour))
	all := collect(t, log.Records(t.Context(), 0))

	t.Run("inputs", func(t *testing.T) {
		want := slices.DeleteFunc(slices.Clone(all), func(record knowledge.Record) bool { return record.Input > 0 })
		assert.Equal(t, want, collect(t, log.Inputs(t.Context(), 0)))
	})

	t.Run("encoded", func(t *testing.T) {
		count := 0
		for entry, err := range log.Stored(t.Context(), 0) {
			require.NoError(t, err)
			texts, first, err := entry.Encoded()
			require.NoError(t, err)
			require.Equal(t, all[count].Position, first)
			for _, text := range texts {
				want, err := all[count].MarshalJSON()
				require.NoError(t, err)
				assert.Equal(t, string(want), string(text))
				count++
			}
		}
		assert.Len(t, all, count)
	})

	t.Run("timeline", func(t *testing.T) {
		for _, kinds := range [][]knowledge.Kind{
			nil, {knowledge.KindOrder}, {knowledge.KindPlan}, {knowledge.KindSymptom, knowledge.KindAction},
		} {
			for after := range uint64(len(all)) {
				want := slices.DeleteFunc(slices.Clone(all), func(record knowledge.Record) bool {
					entry, shown := record.Entry()
					return !shown || record.Position <= after || kinds != nil && !slices.Contains(kinds, entry.Kind)
				})
				got := collect(t, log.Timeline(t.Context(), after, kinds...))
				assert.True(t, slices.EqualFunc(want, got, isSameRecord), "%v after %d:\n%v\n%v", kinds, after, want, got)
			}
		}
	})
}

func isSameRecord(a, b knowledge.Record) bool { return assert.ObjectsAreEqual(a, b) }

// BenchmarkTimeline looks through 100,000 archived decisions.
func BenchmarkTimeline(b *testing.B) {
	log, err := Open(b.Context(), Options{})
	require.NoError(b, err)
	b.Cleanup(func() { assert.NoError(b, log.Close()) })
	w, err := log.Writer(b.Context(), "monitor")
	require.NoError(b, err)
	for range 100 {
		var batch Batch
		for host := range 1000 {
			header := knowledge.Header{Name: "idle", Subject: strconv.Itoa(host), State: knowledge.Firing}
			require.NoError(b, batch.Add(knowledge.Record{Input: 1, Body: &knowledge.Symptom{Header: header}}))
		}
		_, err := w.Append(b.Context(), &batch)
		require.NoError(b, err)
	}
	archiveAll(b, log)
	for _, kind := range []knowledge.Kind{knowledge.KindSymptom, knowledge.KindOrder} {
		b.Run(string(kind), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				collect(b, log.Timeline(b.Context(), 0, kind))
			}
		})
	}
}
