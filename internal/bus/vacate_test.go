package bus

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// backupOfALostLog returns the backup of a log that had one record, and the folder of its process.
func backupOfALostLog(t *testing.T) (backup []byte, folder string) {
	t.Helper()
	folder = t.TempDir()
	log, err := Open(t.Context(), Options{Folder: folder, Cluster: Cluster{URL: startServer(t)}})
	require.NoError(t, err)
	require.NoError(t, write(t.Context(), writer(t, log, "a"), "kept"))
	var written bytes.Buffer
	require.NoError(t, log.Backup(t.Context(), &written, nil))
	require.NoError(t, log.Close())
	return written.Bytes(), folder
}

func restoreTo(t *testing.T, options Options, backup []byte) error {
	t.Helper()
	_, err := Restore(t.Context(), options, bytes.NewReader(backup))
	return err
}

func TestARestoreFollowsAStartThatWasRefused(t *testing.T) {
	backup, folder := backupOfALostLog(t)
	wiped := Options{Folder: folder, Cluster: Cluster{URL: startServer(t)}}
	_, err := Open(t.Context(), wiped)
	require.ErrorIs(t, err, ErrDamaged)

	require.NoError(t, restoreTo(t, Options{Folder: t.TempDir(), Cluster: wiped.Cluster}, backup))
	log, err := Open(t.Context(), wiped)
	require.NoError(t, err)
	defer log.Close() //nolint:errcheck // only read
	texts, err := stored(t, log, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"kept"}, texts)
}

func TestARestoreSparesALogInUseOrWithRecordsAndItsAdviceWorks(t *testing.T) {
	backup, _ := backupOfALostLog(t)
	log := onServer(t)
	there := Options{Cluster: log.cluster}
	require.NotNil(t, log.entries.subscribe(t.Context(), 1))
	require.ErrorContains(t, restoreTo(t, there, backup), "stop every process")

	require.NoError(t, write(t.Context(), writer(t, log, "a"), "newer"))
	refusal := restoreTo(t, there, backup)
	require.ErrorContains(t, refusal, "another --cell")
	texts, err := stored(t, log, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"newer"}, texts)

	require.NoError(t, restoreTo(t, Options{Cluster: Cluster{URL: log.cluster.URL, Cell: "other"}}, backup))
	for _, advice := range regexp.MustCompile(`nats stream rm (\w+)`).FindAllStringSubmatch(refusal.Error(), -1) {
		require.NoError(t, log.jetStream.DeleteStream(t.Context(), advice[1]))
	}
	require.NoError(t, restoreTo(t, there, backup))
}

func TestARestoreSparesAnArchiveUnlessItsOwnWasInterrupted(t *testing.T) {
	backup, _ := backupOfALostLog(t)
	log := onServer(t)
	there := Options{Cluster: log.cluster}
	_, err := log.archive.put(t.Context(), "page", summaryKey, summary{}, nil)
	require.NoError(t, err)
	require.ErrorContains(t, restoreTo(t, there, backup), "never overwrites")

	log.entries.config.Metadata[restoringKey] = "yes"
	require.NoError(t, log.entries.reconfigure(t.Context(), log.entries.config))
	require.NoError(t, restoreTo(t, there, backup))
}
