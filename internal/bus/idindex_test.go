package bus

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

const archivedPages, perPage = 2*volumeSize + 3, 5

func symptomNamed(name string) knowledge.Record {
	id := knowledge.DeriveID(knowledge.KindSymptom, "", name, "", time.Time{}, 0)
	header := knowledge.Header{Name: name, Subject: name, ID: id, Cause: "event-1"}
	data := knowledge.Data{{Name: "id", Value: knowledge.String("x")}, {Name: "cause", Value: knowledge.String("y")}}
	return knowledge.Record{Input: 1, Time: time.Unix(7, 0).UTC(), Body: &knowledge.Symptom{Header: header, Data: data}}
}

func pageOf(t *testing.T, records ...knowledge.Record) []byte {
	t.Helper()
	var page bytes.Buffer
	for _, record := range records {
		require.NoError(t, json.NewEncoder(&page).Encode(archived{record.Position, record}))
	}
	return page.Bytes()
}

// withArchive returns a log whose archive has a few volumes, and the ids in it.
func withArchive(t *testing.T, salt string) (log *Log, ids []string) {
	t.Helper()
	log, err := Open(t.Context(), Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, log.Close()) })
	log.folder = t.TempDir()
	for sequence := range uint64(archivedPages) {
		var records []knowledge.Record
		for range perPage {
			record := symptomNamed(fmt.Sprint(salt, len(ids)))
			ids = append(ids, string(record.Body.(*knowledge.Symptom).ID))
			record.Position = uint64(len(ids))
			records = append(records, record)
		}
		_, err := log.putPage(t.Context(), pageOf(t, records...), Cursor{Position: uint64(len(ids))}, sequence)
		require.NoError(t, err)
	}
	return log, ids
}

// assertFinds returns the most pages that the search for a whole id fetched.
func assertFinds(t *testing.T, log *Log, ids []string) (fetched int) {
	t.Helper()
	for i := 0; i < len(ids); i += 11 {
		prefix := ids[i][:[]int{1, 2, 5, 16}[i%4]]
		var want, got []string
		for _, id := range ids {
			if strings.HasPrefix(id, prefix) {
				want = append(want, id)
			}
		}
		past, err := log.Past(t.Context())
		require.NoError(t, err)
		for line, err := range past.Find(t.Context(), prefix) {
			require.NoError(t, err)
			got = append(got, string(line.ID()))
		}
		assert.ElementsMatch(t, want, got, prefix)
		if prefix == ids[i] {
			fetched = max(fetched, len(past.pages))
		}
	}
	return fetched
}

func TestTheIndexSparesPagesAndNeverHidesADecision(t *testing.T) {
	log, ids := withArchive(t, "a")
	assert.Equal(t, archivedPages, assertFinds(t, log, ids), "with no index")

	require.NoError(t, log.IndexArchive(t.Context()))
	const unindexed = archivedPages + 1 - 2*volumeSize
	assert.Equal(t, unindexed+1, assertFinds(t, log, ids))

	content, err := os.ReadFile(log.indexFile(0))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(log.indexFile(0), content[:len(content)/2], 0o600))
	assertFinds(t, log, ids)
	require.NoError(t, log.IndexArchive(t.Context()))
	assert.Equal(t, unindexed+1, assertFinds(t, log, ids), "once the damaged file is made again")

	other, otherIDs := withArchive(t, "b")
	require.NoError(t, os.CopyFS(filepath.Join(other.folder, indexFolder), os.DirFS(filepath.Dir(log.indexFile(0)))))
	assert.Equal(t, archivedPages, assertFinds(t, other, otherIDs), "with the index of another archive")
	require.NoError(t, other.IndexArchive(t.Context()))
	assert.Equal(t, unindexed+1, assertFinds(t, other, otherIDs))
}

func FuzzALineShowsWhatItsRecordHolds(f *testing.F) {
	for _, name := range []string{"h1", `x","id":"y`, `\`, `"cause":"`, "<\u2028>", `"time":"`} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		record := symptomNamed(name)
		lines, err := linesOfPage(pageOf(t, record), 1)
		require.NoError(t, err)
		require.Len(t, lines, 1)
		line := &lines[0]
		assert.EqualValues(t, record.Body.(*knowledge.Symptom).ID, line.ID())
		assert.Equal(t, "event-1", string(line.Cause()))
		assert.Equal(t, record.Time, line.Time())
		assert.True(t, line.Mentions(MentionOf(name)))
		assert.False(t, line.Mentions(MentionOf(name+"x")))
		assert.NotPanics(t, func() { _, _ = linesOfPage([]byte(name), 1) })
	})
}
