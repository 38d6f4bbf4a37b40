package bus

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEmbeddedLogIsRecoveredWhateverItsCell(t *testing.T) {
	for _, cell := range []string{"main", "east"} {
		t.Run(cell, func(t *testing.T) {
			options := Options{Folder: t.TempDir(), Cluster: Cluster{Cell: cell}}
			log, err := Open(t.Context(), options)
			require.NoError(t, err)
			w := writer(t, log, "monitor")
			require.NoError(t, write(t.Context(), w, "kept"))
			require.NoError(t, write(t.Context(), w, "lost"))
			require.NoError(t, log.Close())

			path := streamFiles{options.Folder, cell, entriesName}.blockPath(1)
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			content[len(content)-1] ^= 1 // the last entry's checksum
			require.NoError(t, os.WriteFile(path, content, 0o600))

			loss, err := Recover(t.Context(), options, func(*Log) error { return nil })
			require.NoError(t, err)
			require.Len(t, loss.Gaps, 1)

			log, err = Open(t.Context(), options)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, log.Close()) })
			texts, err := stored(t, log, 0)
			require.NoError(t, err)
			assert.Equal(t, []string{"kept"}, texts)
		})
	}
}
