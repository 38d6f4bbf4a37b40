package bus

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

// saveAtEnd stores a snapshot of a reader that has read the whole log.
func saveAtEnd(t *testing.T, log *Log, name string) {
	t.Helper()
	var end Cursor
	for entry, err := range log.Stored(t.Context(), 0) {
		require.NoError(t, err)
		end = entry.End
	}
	_, err := log.Save(t.Context(), name, end.Sequence, end, func(to io.Writer) error {
		_, err := io.WriteString(to, name)
		return err
	})
	require.NoError(t, err)
}

func TestTrimmingSparesWhatAReaderHasYetToRead(t *testing.T) {
	log, readers := openIn(t, ""), []string{"slow"}
	w := writer(t, log, "a")
	require.NoError(t, write(t.Context(), w, "read"))
	saveAtEnd(t, log, "slow")
	for range 8 {
		saveAtEnd(t, log, Ledger)
		require.NoError(t, write(t.Context(), w, incompressible(10_000)))
	}
	require.NoError(t, log.Trim(t.Context(), readers, time.Hour, 20_000))
	origin, err := log.Origin(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 1, origin.Position)
	require.ErrorIs(t, log.RoomForEvents(), ErrFull)

	saveAtEnd(t, log, "slow")
	require.NoError(t, log.Trim(t.Context(), readers, time.Hour, 1<<20))
	require.NoError(t, log.RoomForEvents())
	texts, err := stored(t, log, 1)
	require.NoError(t, err)
	assert.Len(t, texts, 8, "it is within both limits")

	require.NoError(t, log.Trim(t.Context(), readers, time.Nanosecond, 1<<20))
	origin, err = log.Origin(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 8, origin.Position)
	for _, err := range log.Follow(t.Context(), Cursor{}) {
		require.ErrorIs(t, err, ErrTrimmed)
	}
}

func TestTheLogsClockNeverGoesBack(t *testing.T) {
	log, noon := openIn(t, ""), time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	for _, sent := range []struct {
		id string
		at time.Time
	}{{"first", noon}, {"first", noon.Add(time.Hour)}, {"from a slow clock", noon.Add(-time.Second)}} {
		var batch Batch
		require.NoError(t, batch.Add(knowledge.Record{Time: sent.at, Body: &knowledge.Tick{Final: true}}))
		_, err := log.AppendInputs(t.Context(), sent.id, &batch)
		require.NoError(t, err)
	}
	var all []knowledge.Record
	for entry, err := range log.Stored(t.Context(), 0) {
		require.NoError(t, err)
		records, err := entry.Records()
		require.NoError(t, err)
		all = append(all, records...)
	}
	assert.Equal(t, []knowledge.Record{
		{Position: 1, Time: noon, Body: &knowledge.Tick{Final: true}},
		{Position: 2, Time: noon.Add(time.Nanosecond), Body: &knowledge.Tick{}},
	}, all)
}

func TestARestoreIsWholeOrUnusable(t *testing.T) {
	log, large := openIn(t, ""), incompressible(2*partSize)
	require.NoError(t, write(t.Context(), writer(t, log, "a"), "small", large))
	var backup bytes.Buffer
	require.NoError(t, log.Backup(t.Context(), &backup, nil))
	whole, to := backup.Bytes(), Options{Folder: t.TempDir()}
	restore := func(backup []byte) error {
		_, err := Restore(t.Context(), to, bytes.NewReader(backup))
		return err
	}

	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	for _, bad := range [][]byte{whole[:len(whole)/2], whole[:len(whole)-1], flipped} {
		require.ErrorContains(t, restore(bad), "damaged or cut short")
		_, err := Open(t.Context(), to)
		require.ErrorContains(t, err, "restore again")
	}
	var newer bytes.Buffer
	packed := gzip.NewWriter(&newer)
	_, _ = io.Copy(packed, strings.NewReader(`{"kind":"mapek backup","format":2}`))
	require.NoError(t, packed.Close())
	require.ErrorContains(t, restore(newer.Bytes()), "a newer mapek")

	require.NoError(t, restore(whole))
	require.ErrorContains(t, restore(whole), "never overwrites")
	texts, err := stored(t, openIn(t, to.Folder), 0)
	require.NoError(t, err)
	assert.True(t, len(texts) == 2 && texts[0] == "small" && texts[1] == large)
}
