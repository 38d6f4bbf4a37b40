package wouldsave

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/plant"
)

// taskCluster is the simulator of tasks that the loop moves, with the part that the real cluster would
// play beside it: new tasks start where they were seen, and there are only the sensors that it had.
type taskCluster struct {
	*plant.Plant
	byName map[string]*node
	tasks  map[string]*simulatedTask
	// pace is the time between two samples.
	pace time.Duration
	// acted says that the loop has acted, so that the cluster is no longer as it was seen.
	acted bool
}

// simulatedTask is a task as it was last reported. Its state is empty until it arrives.
type simulatedTask struct {
	knowledge.TaskFact
	seenOn  *node
	sampled bool
}

// event shows no pin on a task that waits, which would keep it from ever being placed.
func (t *simulatedTask) event(at time.Time) knowledge.Event {
	fact := t.TaskFact
	fact.Labels = map[string]string{}
	maps.Copy(fact.Labels, t.Labels)
	if fact.State == knowledge.TaskWaiting {
		delete(fact.Labels, knowledge.LabelPinned)
	}
	return fact.Event(at)
}

// Perform implements [loop.World].
func (c *taskCluster) Perform(action *knowledge.Action) {
	c.acted = true
	if action.Name == knowledge.DoPowerOff && c.byName[action.Subject] != nil {
		c.byName[action.Subject].state = knowledge.HostStopping
	}
	c.Plant.Perform(action)
}

// Advance implements [loop.World]. New tasks are reported before their hosts, which must not look idle.
func (c *taskCluster) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	var heard reports
	c.listen(to, &heard)
	if len(heard.arrivals) == 0 {
		return heard.events, heard.results
	}
	for _, t := range heard.arrivals {
		if c.startsWhereSeen(t) {
			c.move(t, t.seenOn.Name)
			c.Plant.Perform(ownAction(knowledge.DoInstall, t)) // which takes no time for a new task
			c.Plant.Perform(ownAction(knowledge.DoStart, t))
		}
	}
	c.listen(to, &heard)
	var arrived []knowledge.Event
	for _, t := range heard.arrivals {
		if t.State == "" {
			t.State = knowledge.TaskWaiting
			c.move(t, "")
			heard.events = append(heard.events, t.event(c.Now()))
		} else {
			arrived = append(arrived, t.event(c.Now()))
		}
	}
	return append(arrived, heard.events...), heard.results
}

// ownAction has no id, so its result is not passed to the loop.
func ownAction(name string, t *simulatedTask) *knowledge.Action {
	with := knowledge.Data{{Name: knowledge.ArgHost, Value: knowledge.String(t.Host)}}
	return &knowledge.Action{Header: knowledge.Header{Name: name, Subject: t.Name}, With: with}
}

// reports gathers what the simulator says in one instant.
type reports struct {
	events   []knowledge.Event
	results  []knowledge.Result
	arrivals []*simulatedTask
}

func (c *taskCluster) listen(to time.Time, heard *reports) {
	for i := range heard.events {
		heard.events[i].Data = slices.Clone(heard.events[i].Data) // the simulator is about to reuse it
	}
	events, results := c.Plant.Advance(to)
	for _, result := range results {
		if result.Action != "" {
			heard.results = append(heard.results, result)
		}
	}
	for _, e := range events {
		passOn := true
		switch e.Type {
		case knowledge.EventTask:
			c.followTask(e, heard)
			passOn = false
		case knowledge.EventLoad:
			passOn = c.byName[e.Subject].sampling.covers(c.Now(), c.pace)
		case knowledge.EventUsage:
			passOn = c.tasks[e.Subject].sampled
		case knowledge.EventHost:
			state, _ := e.Data.Get("state").Text()
			c.byName[e.Subject].state = knowledge.HostState(state)
		}
		if passOn {
			heard.events = append(heard.events, e)
		}
	}
}

func (c *taskCluster) followTask(e knowledge.Event, heard *reports) {
	t := c.tasks[e.Subject]
	state, _ := e.Data.Get("state").Text()
	host, _ := e.Data.Get("host").Text()
	arriving := t.State == ""
	if arriving && knowledge.TaskState(state) == knowledge.TaskWaiting {
		heard.arrivals = append(heard.arrivals, t)
		return
	}
	t.State = knowledge.TaskState(state)
	c.move(t, host)
	if !arriving {
		heard.events = append(heard.events, t.event(c.Now()))
	}
}

func (c *taskCluster) relabelTask(t *simulatedTask, labels map[string]string) []knowledge.Event {
	t.Labels = labels
	c.move(t, t.Host)
	if t.State == "" || t.State == knowledge.TaskFinished {
		return nil
	}
	return []knowledge.Event{t.event(c.Now())}
}

func (c *taskCluster) score() score {
	totals := c.Totals()
	return score{
		energy: totals.Energy, money: totals.Cost, co2: totals.CarbonKg,
		unservedPercent: totals.UnservedPercent, boots: totals.Boots, moves: totals.Migrations,
	}
}

// Score implements [simulator].
func (c *taskCluster) Score() any { return c.Totals() }

// Usage implements [simulator].
func (c *taskCluster) Usage() fleet.Usage {
	totals := c.Totals()
	return fleet.Usage{Energy: totals.Energy, HostTime: totals.HostTime}
}
