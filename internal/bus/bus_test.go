package bus

import (
	"bytes"
	"context"
	"encoding/base64"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func openIn(t *testing.T, folder string) *Log {
	t.Helper()
	log, err := Open(t.Context(), Options{Folder: folder})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, log.Close()) })
	return log
}

func writer(t *testing.T, log *Log, name string) *Writer {
	t.Helper()
	w, err := log.Writer(t.Context(), name)
	require.NoError(t, err)
	return w
}

// write appends one entry, with a record for each text.
func write(ctx context.Context, w *Writer, texts ...string) error {
	var batch Batch
	for _, text := range texts {
		if err := batch.Add(knowledge.Record{Body: &knowledge.Result{Error: text}}); err != nil {
			return err
		}
	}
	_, err := w.Append(ctx, &batch)
	return err
}

// stored returns the texts of the records after a position, and checks their positions.
func stored(t *testing.T, log *Log, after uint64) (texts []string, err error) {
	t.Helper()
	for entry, err := range log.Stored(t.Context(), after) {
		if err != nil {
			return texts, err
		}
		records, err := entry.Records()
		require.NoError(t, err)
		for _, record := range records {
			if order, isOrder := record.Body.(*knowledge.Command); isOrder {
				require.Equal(t, knowledge.OrderRenumber, order.Order, "only a restore adds to what a test has written")
			} else if record.Position > after {
				texts = append(texts, record.Body.(*knowledge.Result).Error)
				require.Equal(t, after+uint64(len(texts)), record.Position)
			}
		}
	}
	return texts, nil
}

func incompressible(size int) string {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return base64.StdEncoding.EncodeToString(noise)
}

func TestEveryReaderSeesTheSameOrderAndPositions(t *testing.T) {
	log := openIn(t, "")
	const entries = markEvery // by each writer, so that late readers start from a mark
	var writers sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		w := writer(t, log, name)
		writers.Go(func() {
			for i := range entries {
				assert.NoError(t, write(t.Context(), w, name+strconv.Itoa(i), "second"))
			}
		})
	}
	var followed []string
	for entry, err := range log.Follow(t.Context(), Cursor{}) {
		require.NoError(t, err)
		records, err := entry.Records()
		require.NoError(t, err)
		for _, record := range records {
			followed = append(followed, record.Body.(*knowledge.Result).Error)
		}
		if len(followed) == 4*entries {
			break
		}
	}
	writers.Wait()

	for _, after := range []uint64{0, 1, 2*markEvery - 1, 2 * markEvery, 2*markEvery + 1, 4*entries - 1} {
		texts, err := stored(t, log, after)
		require.NoError(t, err)
		assert.Equal(t, followed[after:], texts)
	}
	info, err := log.entries.info(t.Context())
	require.NoError(t, err)
	assert.Zero(t, info.State.Consumers, "readers leave nothing behind")
}

func TestALargeEntryIsStoredWholeOrNotAtAll(t *testing.T) {
	log := openIn(t, "")
	first, second := writer(t, log, "planner"), writer(t, log, "planner")
	large := incompressible(prefetch)
	require.NoError(t, write(t.Context(), first, "before", large))
	require.ErrorIs(t, write(t.Context(), second, "a second copy", large), ErrOvertaken)
	require.NoError(t, write(t.Context(), first, "after"))

	texts, err := stored(t, log, 0)
	require.NoError(t, err)
	require.Len(t, texts, 3)
	assert.True(t, texts[0] == "before" && texts[1] == large && texts[2] == "after")
}

func TestAWriterContinuesAfterReopening(t *testing.T) {
	folder := t.TempDir()
	log := openIn(t, folder)
	require.NoError(t, write(t.Context(), writer(t, log, "a"), "one", "two"))
	_, err := Open(t.Context(), Options{Folder: folder})
	require.ErrorIs(t, err, ErrLocked)
	require.NoError(t, log.Close())

	log = openIn(t, folder)
	require.NoError(t, write(t.Context(), writer(t, log, "a"), "three"))
	texts, err := stored(t, log, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"one", "two", "three"}, texts)
}

func TestATemporaryLogLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	log := openIn(t, "")
	require.NoError(t, write(t.Context(), writer(t, log, "a"), "one"))
	require.NoError(t, log.Close())
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestANewerFormatIsRefused(t *testing.T) {
	folder := t.TempDir()
	log := openIn(t, folder)
	_, err := log.jetStream.PublishMsg(t.Context(), &nats.Msg{Subject: log.entries.prefix + entryTopic + "a", Header: nats.Header{formatKey: {"2"}}})
	require.NoError(t, err)
	_, err = stored(t, log, 0)
	require.ErrorContains(t, err, "a newer mapek wrote this in format 2")

	config := log.entries.stream.CachedInfo().Config
	config.Metadata[formatKey] = "3"
	_, err = log.jetStream.UpdateStream(t.Context(), config)
	require.NoError(t, err)
	require.NoError(t, log.Close())
	_, err = Open(t.Context(), Options{Folder: folder})
	require.ErrorContains(t, err, "a newer mapek wrote this in format 3")
}

func TestAFlippedBitIsNoticed(t *testing.T) {
	folder := t.TempDir()
	log := openIn(t, folder)
	w := writer(t, log, "a")
	for _, text := range []string{"first", "MIDDLE", "last"} {
		require.NoError(t, write(t.Context(), w, text))
	}
	require.NoError(t, log.Close())
	blocks, err := filepath.Glob(filepath.Join(folder, "jetstream/*/streams/*_log/msgs/*.blk"))
	require.NoError(t, err)
	require.Len(t, blocks, 1)
	content, err := os.ReadFile(blocks[0])
	require.NoError(t, err)
	content[bytes.Index(content, []byte("MIDDLE"))] ^= 1
	require.NoError(t, os.WriteFile(blocks[0], content, 0o600))

	_, err = Open(t.Context(), Options{Folder: folder})
	require.ErrorIs(t, err, ErrDamaged)
	after, err := os.ReadFile(blocks[0])
	require.NoError(t, err)
	assert.Equal(t, content, after, "what follows the damage is still there")
}

func TestABatchTakesAllRecordsOrNone(t *testing.T) {
	var batch Batch
	good := knowledge.Record{Body: &knowledge.Tick{}}
	bad := knowledge.Record{Body: &knowledge.Tick{}, Time: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}
	require.Error(t, batch.Add(good, bad))
	assert.Zero(t, batch.Size())
}
