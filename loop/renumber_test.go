package loop_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func TestSequenceNumbersRiseThroughRestoresAndRecoveries(t *testing.T) {
	t.Parallel()
	sent := make(chan *knowledge.Action, 100)
	options := liveOptions(t, heatRules)
	options.DataDir = t.TempDir()
	options.Clock = new(handClock).now
	options.Effectors = pager(knowledge.ModeAct, dispatchFunc(func(_ context.Context, action *knowledge.Action) error {
		sent <- action
		return nil
	}))
	var highest uint64
	act := func(after string) {
		live := startLive(t, options)
		require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderResume}))
		pageHosts(t, live, fmt.Sprint("after-", highest, "-"), 2)
		for range 2 {
			sequence := nextAction(t, sent).Sequence
			require.Greater(t, sequence, highest, "after %s", after)
			require.Less(t, sequence, uint64(1<<53), "a float64 must hold it")
			highest = sequence
		}
		reproduced(t, exported(t, live))
		require.NoError(t, live.Close())
	}
	act("the first start")
	var backup bytes.Buffer
	require.NoError(t, bus.Backup(t.Context(), bus.Options{Folder: options.DataDir}, &backup))
	act("a restart")
	restore := func() {
		options.DataDir = t.TempDir()
		_, err := bus.Restore(t.Context(), bus.Options{Folder: options.DataDir}, bytes.NewReader(backup.Bytes()))
		require.NoError(t, err)
	}

	restore()
	act("a restore")
	restore()
	act("a second restore of the same backup")
	require.NoError(t, os.Truncate(logBlock(t, options.DataDir), 0))
	_, err := loop.Recover(t.Context(), options)
	require.NoError(t, err)
	act("a recovery that has lost the restore's record too")
	restore()
	act("a restore after a recovery")
}
