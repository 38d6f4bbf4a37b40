package loop_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
)

// meddler gives random orders for a while, and then releases every host and resumes the loop. It checks each
// action against its own account of the orders, for which it reads nothing but the commands.
type meddler struct {
	placingWorld
	t      *testing.T
	chance *rand.Rand
	// hosts are in the cluster's order. It gives orders for length, from the first time that it is asked.
	hosts       []string
	length      time.Duration
	next, until time.Time
	closing     []*knowledge.Command

	// heldUntil is never for a hold that has no end.
	heldUntil map[string]time.Time
	drained   map[string]bool
	pause     knowledge.Order
	plans     map[knowledge.ID]*knowledge.Plan
	view      *knowledge.View
	// ends counts the orders by their kinds and the states that they reached.
	ends map[string]int
}

var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func newMeddler(t *testing.T, world placingWorld, chance *rand.Rand, ends map[string]int) *meddler {
	return &meddler{
		placingWorld: world, t: t, chance: chance, ends: ends,
		heldUntil: map[string]time.Time{}, drained: map[string]bool{}, plans: map[knowledge.ID]*knowledge.Plan{},
	}
}

// Operate implements [loop.Operator].
func (m *meddler) Operate(view *knowledge.View, now time.Time) *knowledge.Command {
	m.view = view
	if m.until.IsZero() {
		m.until = now.Add(m.length)
		for host := range view.Hosts() {
			m.hosts = append(m.hosts, host.Name)
		}
		m.closing = []*knowledge.Command{{Order: release, Hosts: m.hosts}, {Order: knowledge.OrderResume}}
	}
	switch {
	case now.Before(m.next) || len(m.closing) == 0:
		return nil
	case now.After(m.until):
		command := m.closing[0]
		m.closing = m.closing[1:]
		return command
	}
	// Half of the orders come hard on the heels of another, to meet its steps.
	m.next = now.Add(time.Duration(m.chance.IntN([]int{60, 1200}[m.chance.IntN(2)])) * time.Second)
	command := m.randomOrder()
	// One that the check refuses can still reach the log, if the cluster changes meanwhile.
	if executor.Check(view, *command, now) != nil && m.chance.IntN(4) > 0 {
		return nil
	}
	return command
}

func (m *meddler) randomOrder() *knowledge.Command {
	orders := []knowledge.Order{
		wake, wake, hold, hold, sleep, sleep, sleep, drain, drain, powerTest, powerTest, release, release, release,
		knowledge.OrderPause, knowledge.OrderPauseShrinking, knowledge.OrderWakeAll,
		knowledge.OrderResume, knowledge.OrderResume, knowledge.OrderResume,
	}
	command := &knowledge.Command{Order: orders[m.chance.IntN(len(orders))]}
	command.Soft = command.Order == knowledge.OrderWakeAll
	if !command.Order.IsForHosts() {
		return command
	}
	for range 1 + m.chance.IntN(2) {
		command.Hosts = append(command.Hosts, m.hosts[m.chance.IntN(len(m.hosts))])
	}
	if command.Order == hold {
		command.For = knowledge.Seconds(600 * m.chance.IntN(4))
	}
	return command
}

func (m *meddler) record(record knowledge.Record) error {
	switch body := record.Body.(type) {
	case *knowledge.Command:
		m.note(body, record.Time)
	case *knowledge.Plan:
		m.plans[body.ID] = body
	case *knowledge.HostOrder:
		if !body.UnderWay() {
			m.ends[string(body.Order)+" "+string(body.State)]++
		}
	case *knowledge.Action:
		if body.State == knowledge.Started {
			m.check(body, record.Time)
		}
	}
	return nil
}

func (m *meddler) note(command *knowledge.Command, now time.Time) {
	if !command.Order.IsForHosts() {
		m.pause = command.Order
	}
	for _, host := range command.Hosts {
		switch {
		case command.Order == hold && command.For == 0:
			m.heldUntil[host] = never
		case command.Order == hold:
			m.heldUntil[host] = now.Add(command.For.Duration())
		case command.Order == drain:
			m.drained[host] = true
		case command.Order == release:
			delete(m.heldUntil, host)
			delete(m.drained, host)
		}
	}
}

func (m *meddler) check(action *knowledge.Action, now time.Time) {
	plan, host := m.plans[action.Cause], action.Subject
	ordered := plan.HostOrder() != "" && plan.Subject == host
	switch action.Name {
	case knowledge.DoPowerOff, knowledge.DoCordon:
		heldOn := m.heldUntil[host].After(now) && (action.Name == knowledge.DoPowerOff || !m.drained[host])
		require.False(m.t, heldOn, "%s of %s, which is held", action.Name, host)
		require.True(m.t, ordered || !m.drained[host], "%s of %s, which is drained", action.Name, host)
		running := m.pause == "" || m.pause == knowledge.OrderResume
		require.True(m.t, ordered || running, "%s of %s after %s", action.Name, host, m.pause)
	case knowledge.DoPowerOn:
		require.True(m.t, ordered || !m.drained[host], "%s is woken although it is drained", host)
	case knowledge.DoUncordon:
		require.False(m.t, m.drained[host], "%s is uncordoned although it is drained", host)
	case knowledge.DoInstall, knowledge.DoMigrate, knowledge.DoEvict, knowledge.DoPlace:
		to, putsBack := action.With.Host(), strings.HasPrefix(action.Reason, "it undoes")
		require.True(m.t, putsBack || !m.drained[to], "%s gets %s although it is drained", to, action.Subject)
	}
}

func (m *meddler) run(ruleSet string, length time.Duration) {
	m.length = length
	options := loop.Options{Rules: builtinRules(m.t, ruleSet), Safety: config.DefaultSafety(), OnRecord: m.record}
	require.NoError(m.t, loop.SimulateWithRestarts(m.t.Context(), options, m, 50+m.chance.IntN(300)))
	require.Empty(m.t, m.closing)
	for order := range m.view.HostOrders() {
		require.False(m.t, order.InForce(), "an order never ended: %+v", order)
	}
}

// requireEventful checks that each order has had its effect, and that some have been overtaken.
func requireEventful(t *testing.T, seeds int, ends map[string]int) {
	t.Helper()
	t.Logf("%d seeds: %v", seeds, ends)
	for _, end := range []string{"wake done", "sleep done", "power_test done", "hold standing", "drain standing"} {
		require.GreaterOrEqual(t, ends[end], seeds/4, "the runs must be eventful: %s", end)
	}
}

func TestFaultsBreakNoOrder(t *testing.T) {
	ends := map[string]int{}
	seeds := eachSeed(t, func(t *testing.T, seed uint64, chance *rand.Rand) {
		spec := faultCluster(t, seed)
		spec.Failures = []cluster.Failure{{
			Host: fmt.Sprint("h", chance.IntN(4)), At: time.Duration(chance.IntN(180)) * time.Minute, For: time.Hour,
		}}
		load := simtest.Services(faultTasks, 6*time.Hour, func(_ int, at time.Duration) knowledge.MIPS {
			return knowledge.MIPS(60 + 700*(at/time.Hour%2))
		})
		machines, err := plant.New(spec, load, plant.Options{})
		require.NoError(t, err)
		world := &faulty{
			Plant: machines, chance: chance, truth: knowledge.NewView(), muted: map[knowledge.ID]bool{},
			witness: func(knowledge.Event) {},
		}
		world.check = func(action *knowledge.Action) {
			if action.Name == knowledge.DoPowerOff && action.Attempt == 1 {
				require.Zero(t, world.truth.Occupancy(action.Subject).Tasks, "%s has tasks", action.Subject)
			}
		}
		ruleSets := []string{"energy", "energy", "energy", "thr-mmt", "wpm"}
		newMeddler(t, world, chance, ends).run(ruleSets[chance.IntN(len(ruleSets))], 4*time.Hour)
	})
	requireEventful(t, seeds, ends)
}

func TestFaultsLeaveNoCordonOfAnOrderBehind(t *testing.T) {
	ends, seeds := map[string]int{}, max(*faultSeeds/4, 1)
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			world := newTroubled(t, seed, 6, 4, map[time.Duration]int{0: 6, 50 * time.Minute: 4})
			world.troubleUntil = 2 * time.Hour
			newMeddler(t, world, world.chance, ends).run("kubernetes", world.troubleUntil)
			closed := func(n *knowledge.Host) bool { return isOn(n) && n.Cordoned() }
			require.Zero(t, world.count(closed))
			require.Empty(t, world.waiting)
		})
	}
	requireEventful(t, seeds, ends)
}
