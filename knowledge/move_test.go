package knowledge_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	k "github.com/mapek-project/mapek/knowledge"
)

const guestMemory = 6000

// mover has one task, t, on hosts a, b and c. It passes its view through a snapshot before each record.
type mover struct {
	t    require.TestingT
	view *k.View
	now  time.Time
}

func newMover(t require.TestingT) *mover {
	m := &mover{t: t, view: k.NewView(), now: monday}
	m.apply(0, &k.Effectors{Safety: k.Safety{Confirm: true, Migrations: k.MigrationLimits{Backoff: 600}}})
	for _, name := range []string{"a", "b", "c"} {
		m.describe(name, k.HostOn)
	}
	m.report(0, "a", k.Migration{})
	return m
}

func (m *mover) apply(after k.Seconds, body k.Body) {
	saved, err := m.view.Snapshot()
	require.NoError(m.t, err)
	require.NoError(m.t, m.view.Restore(saved))
	m.now = m.now.Add(after.Duration())
	m.view.Apply(k.Record{Time: m.now, Body: body})
}

func (m *mover) describe(host string, state k.HostState) {
	m.apply(0, &k.Facts{Hosts: []k.HostFact{{Name: host, State: state, Hardware: &k.Hardware{TransferGuess: 100}}}})
}

// report goes through an event, as a sensor's does.
func (m *mover) report(after k.Seconds, host string, migration k.Migration) {
	fact := k.TaskFact{
		Name: "t", State: k.TaskRunning, Host: host, Reservation: k.Reservation{Memory: guestMemory}, Migration: migration,
	}
	facts := new(k.Facts)
	_, err := facts.Add(fact.Event(m.now))
	require.NoError(m.t, err)
	m.apply(after, facts)
}

func (m *mover) act(after k.Seconds, to string, state k.State) {
	m.apply(after, &k.Action{
		Header: k.Header{Name: k.DoMigrate, Subject: "t", State: state}, Attempt: 1,
		With: k.Data{{Name: k.ArgHost, Value: k.String(to)}},
	})
}

func (m *mover) move(to string, rate float64) {
	m.act(0, to, k.Started)
	m.act(k.Seconds(guestMemory/rate), to, k.Done)
}

func (m *mover) rate(host string) float64 { return m.view.Host(host).Hardware.TransferRate }

func TestOneOddMigrationChangesNoRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMover(t)
		usual, odd := rapid.Float64Range(2, 2000).Draw(t, "usual"), rapid.Float64Range(0.01, 1e6).Draw(t, "odd")
		moves := rapid.IntRange(3, 12).Draw(t, "moves")
		oddOne := rapid.IntRange(0, moves-1).Draw(t, "odd one")
		for i := range moves {
			if i == oddOne {
				m.move("b", odd)
			} else {
				m.move("b", usual)
			}
		}
		m.describe("b", k.HostOn)
		assert.InEpsilon(t, usual, m.rate("b"), 0.001)
		assert.InEpsilon(t, usual, m.rate("c"), 0.001, "a host with no past of its own goes by the others")
		assert.InEpsilon(t, guestMemory/usual, float64(m.view.SlowTransferTime(guestMemory, m.view.Host("b"))), 0.001)
	})
}

func TestEachHostHasItsOwnRateAndLittleIsKept(t *testing.T) {
	m := newMover(t)
	assert.InDelta(t, 100, m.rate("b"), 0)
	for range 50 {
		m.move("b", 1000)
		m.move("c", 20)
	}
	assert.Equal(t, [2]float64{1000, 20}, [2]float64{m.rate("b"), m.rate("c")})
	saved, err := m.view.Snapshot()
	require.NoError(t, err)
	assert.Equal(t, 64, bytes.Count(saved, []byte(`"rate"`)))
}

func TestWhatAFailedMigrationTeaches(t *testing.T) {
	for name, c := range map[string]struct {
		copied  k.Megabytes
		took    k.Seconds
		target  k.HostState
		rate    float64
		backoff bool
	}{
		"its progress":           {copied: 300, took: 10, target: k.HostOn, rate: 30, backoff: true},
		"its timeout":            {took: 1200, target: k.HostOn, rate: 5, backoff: true},
		"nothing, if refused":    {took: 1, target: k.HostOn, rate: 100, backoff: true},
		"nothing, if it is lost": {copied: 300, took: 10, target: k.HostFailed, rate: 100},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t)
			for range 2 {
				m.act(0, "b", k.Started)
				m.report(c.took, "a", k.Migration{Active: true, To: "b", Copied: c.copied})
				m.describe("b", c.target)
				m.act(0, "b", k.Failed)
				assert.Equal(t, "b", m.view.Task("t").Target, "it may be going on")
				m.report(0, "a", k.Migration{})
				assert.Zero(t, m.view.Occupancy("b"))
			}
			assert.InDelta(t, c.rate, m.rate("b"), 0.01)
			assert.Equal(t, c.backoff, m.view.MoveBackoff("t", m.now.Add(19*time.Minute)).Blocks())
			assert.Zero(t, m.view.MoveBackoff("t", m.now.Add(20*time.Minute)))
			m.apply(0, &k.Command{Order: k.OrderResume})
			assert.Zero(t, m.view.MoveBackoff("t", m.now))
		})
	}
}

func TestRoomOnATargetThatIsDownIsFreedByTheSourcesSamples(t *testing.T) {
	m := newMover(t)
	m.act(0, "b", k.Started)
	m.describe("b", k.HostFailed)
	m.act(1, "b", k.Failed)
	for range 3 {
		assert.True(t, m.view.Task("t").Moving())
		m.apply(60, &k.Facts{Loads: []k.LoadFact{{Host: "a"}}})
	}
	assert.False(t, m.view.Task("t").Moving())
}

func TestAMigrationWithImpossibleAmountsIsRefused(t *testing.T) {
	fact := k.TaskFact{Name: "t", State: k.TaskRunning, Host: "a", Migration: k.Migration{Active: true, Copied: -1}}
	assert.ErrorContains(t, k.CheckFact(new(fact.Event(monday))), "data.migration")
}
