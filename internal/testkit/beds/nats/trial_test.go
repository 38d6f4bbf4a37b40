//go:build bed

// Package nats puts a loop and its standbys on three NATS servers through partitions, kills and freezes.
package nats

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/internal/testkit/oncetest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 12, "how many seeds the slow test runs")
	only      = flag.String("faults", "", "a regular expression for the faults that the slow test draws from")
	keepLogs  = flag.String("keep", "", "a folder in which to leave the logs and data of each seed")
)

const faultsOfASeed = 10

func TestTheLoopOutlivesPartitionsKillsAndFreezes(t *testing.T) {
	trial := newTrial(t, *firstSeed)
	for _, fault := range []fault{
		{logLeader, killed}, {holder, frozen}, {holdersServer, split}, {holderAndLeader, cutOff}, {bucketLeader, deaf},
	} {
		trial.suffer(fault, 0)
	}
	trial.audit()
}

func TestSlowSeededFaults(t *testing.T) {
	wanted := regexp.MustCompile(*only)
	faults := slices.DeleteFunc(everyFault(), func(f fault) bool { return !wanted.MatchString(f.String()) })
	require.NotEmpty(t, faults)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			trial := newTrial(t, seed)
			for range faultsOfASeed {
				// Some outlast the 20 s for which a server that is cut off may take itself for a leader.
				least := pickOne(trial.chance, []time.Duration{0, 0, 0, 15 * time.Second, 25 * time.Second})
				trial.suffer(pickOne(trial.chance, faults), least)
			}
			trial.audit()
		})
	}
}

// trial is a cluster under faults. The seed picks the faults and their times, but not what NATS makes of them.
type trial struct {
	*cluster
	chance *rand.Rand
	// frozen says when each term was last frozen.
	frozen map[term]time.Time
}

func newTrial(t *testing.T, seed uint64) *trial {
	t.Helper()
	return &trial{cluster: startCluster(t), chance: rand.New(rand.NewPCG(seed, 0)), frozen: map[term]time.Time{}}
}

// suffer lets a fault stand until the loop acts again, and at least for a time. Then it repairs it.
func (t *trial) suffer(fault fault, least time.Duration) {
	t.t.Helper()
	time.Sleep(time.Duration(t.chance.Int64N(int64(time.Second))))
	victims := fault.victim.pick(t)
	began := time.Now()
	repair := fault.harm.strike(t, victims)
	struck := time.Now()

	var acted time.Time
	rig.Await(t.t, fmt.Sprint("the loop acts with ", fault), func() bool {
		acted = t.world.firstAction(struck, t.loops...)
		return !acted.IsZero()
	})
	time.Sleep(max(time.Second, least-time.Since(struck)))
	silenceInFault := t.world.longestSilence(acted)

	repaired := time.Now()
	repair()
	t.awaitHealth()
	t.t.Logf("%s %-50s acted after %4.1f s; longest silence then %3.1f s, after the repair %3.1f s; "+
		"whole after %4.1f s; load %s",
		began.Format("15:04:05.0"), fault, acted.Sub(began).Seconds(), silenceInFault.Seconds(),
		t.world.longestSilence(repaired).Seconds(), time.Since(repaired).Seconds(), loadAverage())
}

func loadAverage() string {
	text, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(text), " ")
	return lastMinute
}

// audit compares the log with what the senders were told and what the webhook got.
func (t *trial) audit() {
	t.t.Helper()
	t.world.stopSending()
	// Events that were refused may be in the log too, so the log says which actions to wait for.
	var logged oncetest.Logged
	var fault error
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); time.Sleep(time.Second) {
		logged = t.readLog()
		accepted, calls := t.world.seen()
		keys := map[string][]string{}
		for _, call := range calls {
			keys[call.subject] = append(keys[call.subject], call.key)
		}
		fault = logged.Check(accepted, keys)
		if fault == nil {
			break
		}
	}
	assert.NoError(t.t, fault) //nolint:testifylint // the checks below say more
	t.mapek(t.loops[1], "verify")

	accepted, calls := t.world.seen()
	terms, late, err := checkTerms(calls, t.frozen)
	require.NoError(t.t, err)
	each(t.machines(), (*machine).kill) // none has ended by itself
	t.t.Logf("%d events accepted, %d stored, %d calls in %d terms, %d late from a frozen holder, %d outputs reproduced",
		len(accepted), len(logged.Stories), len(calls), terms, late, logged.Outputs)
}

func (t *trial) readLog() oncetest.Logged {
	t.t.Helper()
	path := filepath.Join(t.t.TempDir(), "recording")
	t.mapek(t.loops[0], "record", path)
	recording, err := os.Open(path)
	require.NoError(t.t, err)
	defer recording.Close() //nolint:errcheck // only read
	logged, err := oncetest.Read(t.t.Context(), recording)
	require.NoError(t.t, err)
	return logged
}
