package wouldsave

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// changesCluster reports whether an action is one that a simulator must perform, or else nothing does.
func changesCluster(action string) bool { return knowledge.BuiltInAction(action).Subject != "" }

// simulator is a simulated cluster, of tasks, pods or batch jobs, that runs for the observed period.
type simulator interface {
	loop.World
	Now() time.Time
	Placement() knowledge.Placement
	End() time.Time
	Usage() fleet.Usage
	score() score
	// Score returns the simulator's own totals.
	Score() any
}

// score is what a run used, and how it served.
type score struct {
	energy                    knowledge.Joules
	money, co2                float64
	unservedPercent, meanWait float64
	boots, moves              int
}

// world is a [loop.World] that adds to a simulator what people and schedulers changed meanwhile.
type world struct {
	simulator
	relabellings []relabelling
	// others are actions, such as a message, that succeed at once and change nothing.
	others  []string
	answers []knowledge.Result
}

// relabelling gives a host or a task other labels at a time. Applying it returns what the loop is to hear.
type relabelling struct {
	at    time.Time
	apply func() []knowledge.Event
}

func newWorld(h *history, setup *setup) (w *world, err error) {
	w = &world{others: setup.others}
	options := fleet.Options{Start: h.from, Length: h.offset(h.to), Tariff: setup.tariff}
	switch {
	case h.batch():
		w.simulator, err = w.newQueues(h, options)
	case setup.delegated:
		w.simulator, err = w.newPodCluster(h, options)
	default:
		w.simulator, err = w.newTaskCluster(h, options, setup.live)
	}
	slices.SortStableFunc(w.relabellings, func(a, b relabelling) int { return a.at.Compare(b.at) })
	return w, err
}

// addHost returns a host as it is at the start, and schedules the later changes of its labels.
// Relabel applies one, and returns what the loop is to hear.
func (w *world) addHost(known *host, start time.Time, relabel func(map[string]string) []knowledge.Event) cluster.Host {
	first, later := known.simulated(start)
	for _, r := range later {
		apply := func() []knowledge.Event { return relabel(r.labels) }
		w.relabellings = append(w.relabellings, relabelling{r.from, apply})
	}
	return first
}

// relabelled tells the loop of a host's labels, for a simulator that does not.
func (w *world) relabelled(known *host, labels map[string]string) []knowledge.Event {
	return []knowledge.Event{knowledge.HostFact{Name: known.name, Labels: labels}.Event(w.Now())}
}

// Actions implements [loop.World].
func (w *world) Actions() []string { return slices.Concat(w.simulator.Actions(), w.others) }

// Next implements [loop.World].
func (w *world) Next() (time.Time, bool) {
	next, running := w.simulator.Next()
	switch {
	case len(w.answers) > 0:
		return w.Now(), running
	case len(w.relabellings) > 0 && w.relabellings[0].at.Before(next):
		return w.relabellings[0].at, running
	default:
		return next, running
	}
}

// Advance implements [loop.World].
func (w *world) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	events, results := w.simulator.Advance(to)
	for len(w.relabellings) > 0 && !w.relabellings[0].at.After(to) {
		events = append(events, w.relabellings[0].apply()...)
		w.relabellings = w.relabellings[1:]
	}
	results = append(w.answers, results...)
	w.answers = nil
	return events, results
}

// Perform implements [loop.World].
func (w *world) Perform(action *knowledge.Action) {
	if changesCluster(action.Name) {
		w.simulator.Perform(action)
	} else {
		w.answers = append(w.answers, knowledge.Result{Action: action.ID})
	}
}
