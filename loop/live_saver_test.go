package loop

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/bus"
)

func TestALargeSnapshotWaitsForItsTurnAfterARestart(t *testing.T) {
	log, err := bus.Open(t.Context(), bus.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, log.Close()) }()
	_, err = log.Save(t.Context(), bus.Ledger, 0, bus.Cursor{Sequence: 1}, func(to io.Writer) error {
		_, err := to.Write(make([]byte, largeSnapshot))
		return err
	})
	require.NoError(t, err)

	live := &Live{log: log}
	restored, err := live.newSaver(t.Context(), bus.Ledger, func([]byte) error { return nil })
	require.NoError(t, err)
	restored.replay.entries = replayEntries
	assert.True(t, restored.due(false))
	live.savesUnderWay.Add(1)
	assert.False(t, restored.due(false), "another reader is storing its snapshot")
}
