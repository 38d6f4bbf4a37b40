package knowledge

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// planOrAct begins a plan that empties a host, or has a step of a running plan start or end, or ends that plan.
func (c crowd) planOrAct() {
	apply := func(body Body) { c.Apply(Record{Time: crowdTime, Body: body}) }
	running := slices.Collect(c.Plans())
	if len(running) == 0 || c.IntN(8) == 0 {
		apply(c.emptying(c.anyHost()))
		return
	}
	plan := running[c.IntN(len(running))]
	if c.IntN(10) == 0 {
		apply(&Outcome{Header: plan.Header})
		return
	}
	step := plan.Steps[c.IntN(len(plan.Steps))]
	state := []State{Started, Started, Done, Dropped}[c.IntN(4)]
	header := Header{ID: step.ID, Cause: plan.ID, Name: step.Do, Subject: step.Subject, State: state}
	apply(&Action{Header: header, With: step.With, Attempt: 1})
}

func (c crowd) emptying(host *Host) *Plan {
	plan := &Plan{Header: Header{ID: ID(fmt.Sprint(c.Uint32())), State: Planned}}
	sleep := Step{ID: plan.ID + "-off", Do: DoPowerOff, Subject: host.Name}
	for _, task := range c.TasksAt(host.Name) {
		with := Data{{Name: ArgFrom, Value: String(host.Name)}, {Name: ArgHost, Value: String(c.anyHost().Name)}}
		evict := Step{ID: plan.ID + ID(task.Name), Do: DoEvict, Subject: task.Name, With: with}
		plan.Steps = append(plan.Steps, evict)
		sleep.After = append(sleep.After, evict.ID)
	}
	plan.Steps = append(plan.Steps, sleep)
	return plan
}

func TestWhatTheViewKeepsForTheReserveEqualsWhatItWorksOutAfresh(t *testing.T) {
	c := newCrowd(1)
	moving := 0
	for round := range 40 {
		for range 20 {
			c.change()
			c.change()
			c.planOrAct()
			load := &Facts{Loads: []LoadFact{{Host: c.anyHost().Name, Percent: c.Float64()}}}
			c.Apply(Record{Time: crowdTime.Add(time.Duration(round)), Body: load})
		}
		snapshot, err := c.Snapshot()
		require.NoError(t, err)
		fresh := NewView()
		require.NoError(t, fresh.Restore(snapshot))

		want := map[string]string{}
		for step := range c.Unfinished() {
			if to := step.Arrives(); to != "" && want[step.Subject] == "" {
				want[step.Subject] = to
			}
		}
		require.True(t, maps.Equal(want, c.plannedRoutes().ofTask))
		moving += len(want)
		for place, kept := range c.roster().listed {
			require.Equal(t, describeKept(fresh, fresh.roster().listed[place]), describeKept(c.View, kept))
		}
	}
	require.Greater(t, moving, 200)
}

// describeKept words all that a view keeps of one host for the reserve.
func describeKept(v *View, m *member) string {
	summary := m.hostSummary
	summary.hostTasks = nil
	hostRoom := m.hostRoom()
	all := v.withInbound(m.host.Name, hostRoom.taskSums)
	var names []string
	text := fmt.Sprint(summary, hostRoom.free, hostRoom.room, all.held, all.restartable, all.largest, all.groups)
	for _, task := range v.unroutedOf(m.hostTasks) {
		names = append(names, task.Name)
	}
	for plan := range v.PlansAbout(m.host.Name) {
		names = append(names, string(plan.ID))
	}
	return fmt.Sprint(text, names)
}

// packedTaskByTask is [pool.packer] with no bin filled by its sums, and with every candidate in order.
func packedTaskByTask(p *pool) *packer {
	p.packed = &packer{view: p.reserve.view}
	homes, moves := p.openBins(), p.allMoves()
	var displaced []*item
	for _, m := range p.listed {
		displaced = p.fillBin(m.host, homes[m.place], displaced)
	}
	_, p.packed.unplaced = p.packed.settle(append(displaced, p.arriving(displaced)...), moves)
	p.packed.listKinds()
	for _, kind := range p.packed.kinds {
		kind.sortRest()
	}
	p.packed.asked = true
	return p.packed
}

func TestPackingBySumsAnswersAsPackingEachTaskDoes(t *testing.T) {
	answers := map[bool]int{}
	for seed := range uint64(8) {
		c := newCrowdOf(seed, []int{crowdHosts, sortedAtFirst + 10}[seed%2])
		for range 30 {
			for range 50 {
				c.change()
			}
			c.planOrAct()
			leaver := c.anyHost()
			intended := c.someMoves(leaver)
			quick, plain := c.Reserve(crowdTime).count()[0], c.Reserve(crowdTime).count()[0]
			packed := packedTaskByTask(plain)
			want := plain.needs(leaver, nil, intended)
			require.Equal(t, want, quick.needs(leaver, nil, intended), "seed %d", seed)
			answers[want == ""]++
			for _, s := range quick.packed.all {
				require.Len(t, quick.packed.strandedBy(s), len(packed.lose(packed.byName[s.host.Name])), "seed %d", seed)
			}
		}
	}
	require.Greater(t, min(answers[true], answers[false]), 15, "both answers must come up")
}
