package loop_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

var damageRounds = flag.Int("damage", 12, "the number of times that each block of the log is damaged")

// history is a data folder with what its loop had logged.
type history struct {
	options            loop.LiveOptions
	records, decisions map[uint64]string
}

func byPosition(t *testing.T, all func(func(knowledge.Record, error) bool)) map[uint64]string {
	t.Helper()
	texts, last := map[uint64]string{}, uint64(0)
	for record, err := range all {
		require.NoError(t, err)
		require.Greater(t, record.Position, last)
		text, err := record.MarshalJSON()
		require.NoError(t, err)
		texts[record.Position], last = string(text), record.Position
	}
	return texts
}

func copyOf(t *testing.T, folder string) string {
	t.Helper()
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(folder)))
	return copied
}

func answersAtOnce(context.Context, *knowledge.Action) error { return nil }

// pageHosts has each of some hosts paged, and waits until that is done.
func pageHosts(t *testing.T, live *loop.Live, prefix string, hosts int) {
	t.Helper()
	before := len(settled(t, live, knowledge.KindAction))
	for i := range hosts {
		require.NoError(t, live.Submit(t.Context(), heat(fmt.Sprint(prefix, i), 99)))
		require.NoError(t, live.Settle(t.Context()))
		require.NoError(t, live.Tick(t.Context()))
		awaitDecisions(t, live, knowledge.KindAction, before+2*(i+1))
	}
}

// pausedHistory has runs that each end in snapshots, and then a pause. The last run has crashed,
// or has been closed.
func pausedHistory(t *testing.T, runs int, age time.Duration, crashed bool) history {
	t.Helper()
	h := history{options: liveOptions(t, heatRules)}
	h.options.DataDir, h.options.Clock = t.TempDir(), new(handClock).now
	h.options.Effectors = pager(knowledge.ModeAct, dispatchFunc(answersAtOnce))
	var live *loop.Live
	for run := range runs {
		if live != nil {
			require.NoError(t, live.Close())
			trim(t, h.options.DataDir, age)
		}
		live = startLive(t, h.options)
		pageHosts(t, live, fmt.Sprint("run", run, "-"), 3)
	}
	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderPause}))
	require.NoError(t, live.Settle(t.Context()))
	h.records, h.decisions = byPosition(t, live.Records(t.Context(), 0)), byPosition(t, live.Decisions(t.Context(), 0))
	if crashed {
		h.options.DataDir = copyOf(t, h.options.DataDir)
	}
	require.NoError(t, live.Close())
	return h
}

// trim archives the decisions, and drops what is older than an age, unless that is 0.
func trim(t *testing.T, folder string, age time.Duration) {
	t.Helper()
	log, err := bus.Open(t.Context(), bus.Options{Folder: folder})
	require.NoError(t, err)
	if age == 0 {
		age = time.Hour
	}
	require.NoError(t, log.Trim(t.Context(), []string{"monitor", "analyzer", "planner", "executor"}, age, 1<<30))
	require.NoError(t, log.Close())
}

func filesIn(t *testing.T, folder string) (names []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// harm flips a bit, cuts the file short or removes it. It reports whether only one bit has changed.
func harm(t *testing.T, path string, round int, chance *rand.Rand) (what string, flipped bool) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	if len(content) == 0 || round == 2 {
		require.NoError(t, os.Remove(path))
		return "removed", false
	}
	at := chance.IntN(len(content))
	if round%3 == 1 {
		require.NoError(t, os.Truncate(path, int64(at)))
		return fmt.Sprint("cut at ", at), false
	}
	content[at] ^= 1 << chance.IntN(8)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return fmt.Sprint("flipped at ", at), true
}

func TestNoDamageToTheDataFolderGoesUnnoticedOrCannotBeMended(t *testing.T) {
	for name, build := range map[string]func(*testing.T) history{
		"young and crashed":   func(t *testing.T) history { return pausedHistory(t, 1, 0, true) },
		"archived and closed": func(t *testing.T) history { return pausedHistory(t, 3, 0, false) },
		"trimmed and crashed": func(t *testing.T) history { return pausedHistory(t, 3, time.Nanosecond, true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, chance := build(t), rand.New(rand.NewPCG(1, uint64(len(name))))
			for _, file := range filesIn(t, h.options.DataDir) {
				rounds := 3
				switch block := filepath.Ext(file) == ".blk"; {
				case block && strings.Contains(file, "_log/msgs/"):
					rounds = *damageRounds
				case !block && name != "archived and closed": // which has every kind of file
					continue
				}
				for round := range rounds {
					options := h.options
					options.DataDir = copyOf(t, h.options.DataDir)
					what, flipped := harm(t, filepath.Join(options.DataDir, file), round, chance)
					t.Run(file+" "+what, func(t *testing.T) { h.checkDamaged(t, options, flipped) })
				}
			}
		})
	}
}

// checkDamaged has a loop either start with all that it had, or refuse until it is recovered.
func (h history) checkDamaged(t *testing.T, options loop.LiveOptions, flipped bool) {
	t.Helper()
	sent := make(chan *knowledge.Action, 100)
	options.Effectors = pager(knowledge.ModeAct, neverAnswers(sent))
	recovery := new(loop.Recovery)
	live, err := loop.Start(t.Context(), options)
	if err != nil {
		require.ErrorIs(t, err, loop.ErrDamaged)
		_, err = loop.Start(t.Context(), options)
		require.ErrorIs(t, err, loop.ErrDamaged, "a second try is no better")
		recovery, err = loop.Recover(t.Context(), loop.LiveOptions{DataDir: options.DataDir})
		require.NoError(t, err)
		require.NotNil(t, recovery)
		live, err = loop.Start(t.Context(), options)
		require.NoError(t, err)
	}
	defer live.Close() //nolint:errcheck // for a failed test
	require.NoError(t, live.Settle(t.Context()))
	live.Inspect(func(view *knowledge.View) {
		assert.NotNil(t, view.Paused())
		assert.Empty(t, slices.Collect(view.Plans()))
	})
	assert.Empty(t, sent)
	h.checkKept(t, live, recovery)
	if flipped && len(recovery.Gaps) > 0 {
		assert.Len(t, recovery.Gaps, 1)
		assert.EqualValues(t, 1, recovery.Gaps[0].Writes, "a bit costs one write")
	}

	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderResume}))
	require.NoError(t, live.Submit(t.Context(), heat("new", 99)))
	require.NoError(t, live.Settle(t.Context()))
	require.NoError(t, live.Tick(t.Context()))
	action := nextAction(t, sent)
	assert.Equal(t, "new", action.Subject)
	assert.Greater(t, action.Sequence, uint64(strings.Count(fmt.Sprint(h.decisions), `"state":"started"`)))
	reproduced(t, exported(t, live))
	require.NoError(t, live.Close())
	trim(t, options.DataDir, 1)
	require.NoError(t, bus.Backup(t.Context(), bus.Options{Folder: options.DataDir}, io.Discard))
}

// checkKept has every record in its place, but for those that are said to be lost.
func (h history) checkKept(t *testing.T, live *loop.Live, recovery *loop.Recovery) {
	t.Helper()
	lost := func(position uint64) bool {
		return slices.ContainsFunc(recovery.Gaps, func(gap loop.Gap) bool {
			return position > gap.After && position <= gap.After+gap.Records
		})
	}
	records, decisions := byPosition(t, live.Records(t.Context(), 0)), byPosition(t, live.Decisions(t.Context(), 0))
	for position, text := range h.records {
		if lost(position) {
			require.Empty(t, records[position])
		} else {
			require.Equal(t, text, records[position], "record %d; %+v", position, recovery)
		}
	}
	for position, text := range h.decisions {
		if onlyArchived := h.records[position] == ""; !lost(position) && (!onlyArchived || recovery.Pages == 0) {
			require.Equal(t, text, decisions[position], "decision %d; %+v", position, recovery)
		}
	}
}

func TestALogOutlivesManyFaultsAndManyRecoveries(t *testing.T) {
	t.Parallel()
	h, chance := pausedHistory(t, 3, time.Nanosecond, true), rand.New(rand.NewPCG(2, 0))
	for range *damageRounds / 2 {
		for range 4 {
			harm(t, logBlock(t, h.options.DataDir), 0, chance)
		}
		_, err := loop.Recover(t.Context(), h.options)
		require.NoError(t, err)
		live := startLive(t, h.options)
		live.Inspect(func(view *knowledge.View) { require.NotNil(t, view.Paused()) })
		require.NoError(t, live.Submit(t.Context(), heat("new", 99)))
		reproduced(t, exported(t, live))
		byPosition(t, live.Decisions(t.Context(), 0))
		require.NoError(t, live.Close())
		trim(t, h.options.DataDir, 0)
	}
}

func TestABackupThatReplacesALongerLogComesBackPaused(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.DataDir = t.TempDir()
	require.NoError(t, startLive(t, options).Close())
	var backup bytes.Buffer
	require.NoError(t, bus.Backup(t.Context(), bus.Options{Folder: options.DataDir}, &backup))
	require.NoError(t, startLive(t, options).Close())
	require.NoError(t, os.RemoveAll(filepath.Join(options.DataDir, "jetstream")))

	_, err := bus.Restore(t.Context(), bus.Options{Folder: options.DataDir}, &backup)
	require.NoError(t, err)
	live := startLive(t, options)
	live.Inspect(func(view *knowledge.View) { assert.NotNil(t, view.Paused()) })
	reproduced(t, exported(t, live))
}

func TestOnlyABackupOfARunningLoopComesBackPausedInANewFolder(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.DataDir = t.TempDir()
	var running, stopped bytes.Buffer
	live := startLive(t, options)
	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderResume}))
	require.NoError(t, live.Backup(t.Context(), &running))
	require.NoError(t, live.Close())
	require.NoError(t, bus.Backup(t.Context(), bus.Options{Folder: options.DataDir}, &stopped))

	for backup, paused := range map[*bytes.Buffer]bool{&running: true, &stopped: false} {
		options.DataDir = t.TempDir()
		_, err := bus.Restore(t.Context(), bus.Options{Folder: options.DataDir}, backup)
		require.NoError(t, err)
		startLive(t, options).Inspect(func(view *knowledge.View) { assert.Equal(t, paused, view.Paused() != nil) })
	}
}

func logBlock(t *testing.T, folder string) string {
	t.Helper()
	blocks, err := filepath.Glob(filepath.Join(folder, "jetstream/*/streams/*_log/msgs/*.blk"))
	require.NoError(t, err)
	require.Len(t, blocks, 1)
	return blocks[0]
}

func flipBit(t *testing.T, path string, at int) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	content[at] ^= 1
	require.NoError(t, os.WriteFile(path, content, 0o600))
}

func TestAWriteThatACrashInterruptedIsNoDamage(t *testing.T) {
	h := pausedHistory(t, 1, 0, true)
	content, err := os.ReadFile(logBlock(t, h.options.DataDir))
	require.NoError(t, err)
	for _, tail := range [][]byte{content[:10], content[:60], make([]byte, 300)} {
		options := h.options
		options.DataDir = copyOf(t, h.options.DataDir)
		require.NoError(t, os.WriteFile(logBlock(t, options.DataDir), slices.Concat(content, tail), 0o600))
		recovery, err := loop.Recover(t.Context(), options)
		require.NoError(t, err)
		assert.Nil(t, recovery)
		h.checkKept(t, startLive(t, options), new(loop.Recovery))
	}
}

func TestDamageBeforeTheSnapshotsCostsNoStateEvenWithoutAReceipt(t *testing.T) {
	h := pausedHistory(t, 2, 0, false)
	require.NoError(t, os.Remove(filepath.Join(h.options.DataDir, "acknowledged.json")))
	flipBit(t, logBlock(t, h.options.DataDir), 300)
	_, err := loop.Start(t.Context(), h.options)
	require.ErrorIs(t, err, loop.ErrDamaged)
	recovery, err := loop.Recover(t.Context(), h.options)
	require.NoError(t, err)
	assert.False(t, recovery.StateRebuilt)
	require.Len(t, recovery.Gaps, 1)
	assert.Equal(t, loop.Gap{Writes: 1, Records: 2, Exact: true, Until: recovery.Gaps[0].Until}, recovery.Gaps[0])

	live := startLive(t, h.options)
	h.checkKept(t, live, recovery)
	found, err := loop.Verify(t.Context(), loop.Options{}, strings.NewReader(exported(t, live)))
	require.NoError(t, err)
	assert.Positive(t, found.Unchecked)
}

func TestAnActionInProgressIsNotSentAgainAfterALoss(t *testing.T) {
	sent := make(chan *knowledge.Action, 10)
	options := liveOptions(t, heatRules)
	options.DataDir, options.Clock = t.TempDir(), new(handClock).now
	options.Effectors = pager(knowledge.ModeAct, neverAnswers(sent))
	live := startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h1", 99)))
	require.NoError(t, live.Settle(t.Context()))
	require.NoError(t, live.Tick(t.Context()))
	action := nextAction(t, sent)
	require.NoError(t, live.Settle(t.Context()))
	before, err := os.Stat(logBlock(t, options.DataDir))
	require.NoError(t, err)
	require.NoError(t, live.Report(t.Context(), knowledge.Result{Action: action.ID}))
	require.NoError(t, live.Close())
	require.NoError(t, os.Truncate(logBlock(t, options.DataDir), before.Size()))

	recovery, err := loop.Recover(t.Context(), options)
	require.NoError(t, err)
	assert.Equal(t, []string{"executor"}, recovery.Restarted)
	require.Len(t, recovery.Dropped, 1)
	live = startLive(t, options)
	assert.Equal(t, []string{"notify h1 started", "notify h1 dropped"}, inBrief(settled(t, live, knowledge.KindAction)))
	require.NoError(t, live.Close())
	assert.Empty(t, sent)
}

func TestARunningLoopThatMeetsDamageStaysPaused(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.DataDir = t.TempDir()
	live := startLive(t, options)
	require.NoError(t, live.Submit(t.Context(), heat("h1", 99)))
	require.NoError(t, live.Settle(t.Context()))
	file, err := os.OpenFile(logBlock(t, options.DataDir), os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt([]byte("rot"), 300)
	require.NoError(t, err)
	require.NoError(t, file.Close())

	require.ErrorIs(t, live.Export(t.Context(), io.Discard), loop.ErrDamaged)
	require.ErrorIs(t, live.LogTrouble(), loop.ErrDamaged)
	require.Eventually(t, func() (paused bool) {
		live.Inspect(func(view *knowledge.View) { paused = view.Paused() != nil })
		return paused
	}, livePatience, time.Millisecond)
	require.ErrorIs(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderResume}), loop.ErrDamaged)
}

func natsServer(t *testing.T, store string, port int) *server.Server {
	t.Helper()
	options := &server.Options{Host: "127.0.0.1", Port: port, NoSigs: true, JetStream: true, StoreDir: store}
	node, err := server.NewServer(options)
	require.NoError(t, err)
	node.Start()
	t.Cleanup(func() { stopServer(node) })
	require.True(t, node.ReadyForConnections(livePatience))
	return node
}

func stopServer(node *server.Server) {
	node.Shutdown()
	node.WaitForShutdown()
}

func TestALogOnAServerThatHasLostRecordsIsRefusedUntilItIsRecovered(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, block string){
		"a bit": func(t *testing.T, block string) {
			flipBit(t, block, 3000)
			require.NoError(t, os.RemoveAll(filepath.Join(filepath.Dir(block), "index.db"))) // as after a crash
		},
		"the end":    func(t *testing.T, block string) { require.NoError(t, os.Truncate(block, 3000)) },
		"the stream": func(t *testing.T, block string) { require.NoError(t, os.RemoveAll(filepath.Join(block, "../.."))) },
	} {
		t.Run(name, func(t *testing.T) {
			store := t.TempDir()
			node := natsServer(t, store, server.RANDOM_PORT)
			h := history{options: liveOptions(t, heatRules)}
			h.options.DataDir, h.options.Clock, h.options.NATS.URL = t.TempDir(), new(handClock).now, node.ClientURL()
			h.options.Effectors = pager(knowledge.ModeAct, dispatchFunc(answersAtOnce))
			live := startLive(t, h.options)
			require.Eventually(t, live.Leading, livePatience, time.Millisecond)
			pageHosts(t, live, "h", 3)
			h.records = byPosition(t, live.Records(t.Context(), 0))
			require.NoError(t, live.Close())
			stopServer(node)
			damage(t, logBlock(t, store))

			h.options.NATS.URL = natsServer(t, store, server.RANDOM_PORT).ClientURL()
			_, err := loop.Start(t.Context(), h.options)
			require.ErrorIs(t, err, loop.ErrDamaged)
			recovery, err := loop.Recover(t.Context(), h.options)
			require.NoError(t, err)
			live = startLive(t, h.options)
			h.checkKept(t, live, recovery)
			live.Inspect(func(view *knowledge.View) { assert.NotNil(t, view.Paused()) })
			require.NoError(t, live.Close())
		})
	}
}

func TestALoopStopsWhenItsServerComesBackWithLess(t *testing.T) {
	store := t.TempDir()
	node := natsServer(t, store, server.RANDOM_PORT)
	port := node.Addr().(*net.TCPAddr).Port
	options := liveOptions(t, heatRules)
	options.NATS.URL, options.Clock = node.ClientURL(), new(handClock).now
	live := startLive(t, options)
	for range 5 {
		require.NoError(t, live.Submit(t.Context(), heat("h1", 1)))
	}
	stopServer(node)
	block := logBlock(t, store)
	require.NoError(t, os.Truncate(block, 0))
	require.NoError(t, os.RemoveAll(filepath.Join(filepath.Dir(block), "index.db")))
	natsServer(t, store, port)
	require.Error(t, live.Submit(t.Context(), heat("h1", 99)))
	require.ErrorIs(t, live.Wait(), loop.ErrDamaged)
}
