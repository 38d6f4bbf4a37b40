package bus

import (
	"bytes"
	"io"
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serverBlock returns a block as the server writes it, with two entries around a piece.
func serverBlock(t testing.TB) []byte {
	t.Helper()
	folder := t.TempDir()
	log, err := Open(t.Context(), Options{Folder: folder})
	require.NoError(t, err)
	w, err := log.Writer(t.Context(), "a")
	require.NoError(t, err)
	require.NoError(t, write(t.Context(), w, "first"))
	_, err = log.entries.publish(t.Context(), &nats.Msg{Subject: log.entries.prefix + partTopic, Data: []byte("piece")})
	require.NoError(t, err)
	require.NoError(t, write(t.Context(), w, "last"))
	require.NoError(t, log.Close())
	content, err := os.ReadFile(streamFiles{folder, "main", entriesName}.blockPath(1))
	require.NoError(t, err)
	return content
}

func TestEveryFlippedBitOfABlockCostsItsOwnMessageAndNoOther(t *testing.T) {
	content := serverBlock(t)
	for bit := range 8 * len(content) {
		damaged := bytes.Clone(content)
		damaged[bit/8] ^= 1 << (bit % 8)
		good := 0
		for next := range newBlock(damaged, "main", entriesName, 1).frames() {
			require.Equal(t, next.offset <= bit/8 && bit/8 < next.offset+next.size, next.bad, "bit %d", bit)
			if !next.bad {
				good++
			}
		}
		require.Equal(t, 2, good, "bit %d", bit)
	}
}

func FuzzFramesCoverTheBlock(f *testing.F) {
	content := serverBlock(f)
	f.Add(content)
	f.Add(content[7:])
	f.Add(make([]byte, 100))
	f.Fuzz(func(t *testing.T, content []byte) {
		covered := 0
		for next := range newBlock(content, "main", entriesName, 1).frames() {
			require.Equal(t, covered, next.offset)
			covered += next.size
		}
		require.Len(t, content, covered)
	})
}

func TestALogOfManyBlocksOpensAfterTrimmingButNotWithoutOne(t *testing.T) {
	folder := t.TempDir()
	log := openIn(t, folder)
	w, large := writer(t, log, "a"), incompressible(2<<20)
	for range 10 {
		require.NoError(t, write(t.Context(), w, large))
		noState := func(io.Writer) error { return nil }
		_, err := log.Save(t.Context(), Ledger, w.Last(), Cursor{Sequence: w.Last()}, noState)
		require.NoError(t, err)
	}
	require.NoError(t, log.Trim(t.Context(), nil, time.Hour, 24<<20))
	require.NoError(t, log.Close())
	require.NoError(t, openIn(t, folder).Close())

	for index := 1; index <= 3; index++ {
		path := streamFiles{folder, "main", entriesName}.blockPath(index)
		require.NoError(t, os.Rename(path, path+".away"))
		_, err := Open(t.Context(), Options{Folder: folder})
		require.ErrorIs(t, err, ErrDamaged, "block %d", index)
		require.NoError(t, os.Rename(path+".away", path))
	}
}

func TestTrimmingNeverPartsAnEntryFromItsPieces(t *testing.T) {
	log := openIn(t, "")
	part, err := log.entries.publish(t.Context(), &nats.Msg{Subject: log.entries.prefix + partTopic, Data: []byte{0}})
	require.NoError(t, err)
	require.EqualValues(t, 1, part)
	require.NoError(t, write(t.Context(), writer(t, log, "a"), "between"))
	saveAtEnd(t, log, Ledger)
	header := nats.Header{formatKey: {"1"}, partKey: {"1"}, summaryKey: {`{"records":0}`}}
	_, err = log.entries.publish(t.Context(), &nats.Msg{Subject: log.entries.prefix + entryTopic + Intake, Header: header})
	require.NoError(t, err)

	require.NoError(t, log.Trim(t.Context(), nil, time.Nanosecond, 1<<20))
	texts, err := stored(t, log, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"between"}, texts)
}

func TestAnArchiveThatForgetsIsNotDamaged(t *testing.T) {
	folder := t.TempDir()
	for _, age := range []time.Duration{time.Hour, time.Hour, 100 * time.Millisecond, time.Hour} {
		log := openIn(t, folder)
		require.NoError(t, log.LimitArchive(t.Context(), age, 100_000))
		for range 10 {
			text := []byte(incompressible(20_000))
			_, err := log.archive.put(t.Context(), pageTopic, cursorKey, Cursor{}, text, jetstream.WithMsgID(""))
			require.NoError(t, err)
			require.NoError(t, log.Check(t.Context()))
		}
		require.Eventually(t, func() bool {
			state, err := log.archive.state(t.Context())
			return err == nil && (age == time.Hour || state.Msgs == 0)
		}, time.Minute, 10*time.Millisecond)
		require.NoError(t, log.Check(t.Context()))
		require.NoError(t, log.Close())
	}
}
