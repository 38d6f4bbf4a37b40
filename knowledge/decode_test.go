package knowledge_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func FuzzEventsAreReadAsEncodingJSONReadsThem(f *testing.F) {
	f.Add("1", "h1", 0.1, int64(0), int16(0))
	f.Add("", "<\"\\\u2028\x00\xff😀", -1e300, int64(1e18+1), int16(-330))
	f.Fuzz(func(t *testing.T, id, text string, number float64, nanoseconds int64, zone int16) {
		require.Equal(t, 7, reflect.TypeFor[knowledge.Event]().NumField(), "a new field needs decoding, and a place in this test")
		at := time.Unix(0, nanoseconds).In(time.FixedZone("", int(zone)%1440*60))
		data := knowledge.Data{{Name: text, Value: knowledge.String(id)}, {Name: "n", Value: knowledge.Number(number)}}
		full := knowledge.Event{
			ID: id, Source: text + "s", Type: text + "t", Subject: text, Time: at, SensorTime: at, Data: data,
		}
		for _, batch := range [][]knowledge.Event{nil, {}, {{}, {Source: id, Type: text, Data: data}, full, full}} {
			line, err := json.Marshal(knowledge.Record{Time: at, Body: &knowledge.Events{Batch: batch}})
			require.NoError(t, err)
			var want struct {
				Time time.Time
				Body *knowledge.Events
			}
			var got knowledge.Record
			require.NoError(t, json.Unmarshal(line, &want))
			require.NoError(t, got.UnmarshalJSON(line))
			assert.Equal(t, knowledge.Record{Time: want.Time, Body: want.Body}, got)
		}
	})
}

func FuzzFactsAreReadAsEncodingJSONReadsThem(f *testing.F) {
	f.Add("h1", 0.1, 0.0)
	f.Add("<\"\\\u2028\x00\xff😀", -1e300, 5e-324)
	f.Fuzz(func(t *testing.T, name string, first, second float64) {
		samples := knowledge.Facts{
			Loads: []knowledge.LoadFact{{Host: name, Percent: first, Watts: knowledge.Watts(second)}, {}},
			Usage: []knowledge.UsageFact{{Task: name, MIPS: knowledge.MIPS(first)}},
			Power: []knowledge.PowerFact{{Host: name, Watts: knowledge.Watts(second)}},
		}
		mixed := samples
		mixed.Queues = []knowledge.QueueFact{{Name: name}}
		for _, facts := range []knowledge.Facts{{}, samples, mixed} {
			line, err := json.Marshal(knowledge.Record{Body: &facts})
			if err != nil {
				t.Skip("JSON has no such number")
			}
			var want struct{ Body *knowledge.Facts }
			var got knowledge.Record
			require.NoError(t, json.Unmarshal(line, &want))
			require.NoError(t, got.UnmarshalJSON(line))
			assert.Equal(t, want.Body, got.Body)
		}
	})
}

func TestADamagedRecordIsRefused(t *testing.T) {
	const opening = `{"kind":"events","time":"2026-01-05T10:00:00Z"`
	require.NoError(t, new(knowledge.Record).UnmarshalJSON([]byte(opening+`,"new":1,"body":{"batch":[{"new":[]}]}}`+"\n")))
	for _, rest := range []string{
		``, `}`, `,"body":{}} {`, `,"body":{"batch":{}}}`, `,"body":{"batch":[{"id":1}]}}`, `,"body":{"batch":[{"time":"noon"}]}}`, `,"input":-1,"body":{}}`,
	} {
		assert.Error(t, new(knowledge.Record).UnmarshalJSON([]byte(opening+rest)), rest)
	}
}
