package scratch

import (
	"cmp"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestAStoreGivesBackWhatWasAppended(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	content := make([]byte, 2*storeBuffer+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	var store Store
	for piece := range slices.Chunk(content, 333) {
		require.NoError(t, store.Append(piece))
	}
	require.EqualValues(t, len(content), store.Size())
	for _, middle := range []int64{300, store.written, store.Size() - 300} {
		part := io.NewSectionReader(&store, middle-300, 600)
		require.NoError(t, iotest.TestReader(part, content[middle-300:middle+300]))
	}
	_, err := store.ReadAt(make([]byte, 2), store.Size()-1)
	require.ErrorIs(t, err, io.EOF)
	store.Close()
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestOnlyALargeStoreNeedsTheTemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	var store Store
	defer store.Close()
	require.NoError(t, store.Append(make([]byte, storeBuffer-1)))
	require.ErrorIs(t, store.Append([]byte{0}), os.ErrNotExist)
}

func TestASorterOrdersAnyNumberOfItems(t *testing.T) {
	type item struct {
		Key     int64
		Padding [4]int64
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, runLength, 4*runLength + 7} {
		sorter := NewSorter(func(a, b item) int { return cmp.Compare(a.Key, b.Key) })
		var want, got []int64
		for range count {
			key := random.Int64N(1000) - 500
			want = append(want, key)
			require.NoError(t, sorter.Add(item{Key: key}))
		}
		for each, err := range sorter.Drain() {
			require.NoError(t, err)
			got = append(got, each.Key)
		}
		sorter.Close()
		slices.Sort(want)
		require.Equal(t, want, got)
	}
}
