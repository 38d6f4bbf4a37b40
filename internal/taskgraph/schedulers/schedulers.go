// Package schedulers places task graphs on nodes. Its schedulers are pure functions: the same problem and
// options give the same schedule. See docs/reference/workflows.md.
package schedulers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/taskgraph/timetable"
)

// Default names the scheduler that looks for the least energy within a deadline.
const Default = "least-energy"

// Options adjusts the schedulers. Its zero value gives their defaults.
type Options struct {
	// DeadlineFactor times HEFT's makespan is the deadline of the default and of heft-dvfs. Zero means 1.
	DeadlineFactor float64
	// Deadline, in seconds, replaces that unless it is zero. If no schedule that is found meets
	// the deadline, the result is the shortest of them: compare its makespan.
	Deadline float64
	// CopyJoules is the most that EETDS spends on a copy of a task, less the transfer that it saves.
	// Nil means half the energy of an average task.
	CopyJoules *float64
	// Seed varies the default's search.
	Seed uint64
}

type scheduler struct {
	name    string
	place   func(*instance, Options) []timetable.Placement
	summary string
}

var schedulers = []scheduler{
	{Default, leastEnergy, "Searches for the schedule that takes least energy within a deadline."},
	{"eetds", eetds, "Groups tasks, copies one where that saves time for little energy, and places groups by energy."},
	{"tds", tds, "Groups tasks, copies one wherever that saves time, and gives each group the fastest node."},
	{"nds", nds, "Takes the most critical task first, and puts it where it starts soonest."},
	{"nds-grouped", ndsGrouped, "Groups tasks without copying any, and gives each group the fastest node."},
	{"eends", eends, "Groups tasks without copying any, and places groups by energy."},
	{"heft", heft, "Takes the most critical task first, and puts it where it finishes soonest."},
	{"heft-dvfs", heftDVFS, "Schedules as heft does, and then slows tasks down while the deadline holds."},
}

// Summary says in a sentence what the scheduler of that name does.
func Summary(name string) string {
	for _, s := range schedulers {
		if s.name == name {
			return s.summary
		}
	}
	return ""
}

// Names lists the schedulers, the default first.
func Names() []string {
	names := make([]string, len(schedulers))
	for i, s := range schedulers {
		names[i] = s.name
	}
	return names
}

// Schedule places the problem's remaining tasks with the scheduler of that name.
//
// The placements are in an order in which they can be started: each comes after those that it
// reads from, and after those before it on its node. Each starts as soon as these allow.
func Schedule(name string, problem *timetable.Problem, options Options) (*timetable.Schedule, error) {
	chosen := slices.IndexFunc(schedulers, func(s scheduler) bool { return s.name == name })
	if chosen < 0 {
		return nil, fmt.Errorf("no scheduler of task graphs is named %q%s", name, suggest.For(name, Names()))
	}
	if ok := options.Deadline >= 0 && options.DeadlineFactor >= 0; !ok {
		return nil, fmt.Errorf("a deadline of %g s or a factor of %g is not 0 or more",
			options.Deadline, options.DeadlineFactor)
	}
	if err := problem.Check(); err != nil {
		return nil, err
	}
	in := newInstance(problem)
	if len(in.tasks) == 0 {
		return problem.Price(nil), nil
	}
	return in.price(schedulers[chosen].place(in, options)), nil
}

// DeadlineGiven returns the deadline in seconds, for a problem that HEFT ends in a given time.
func (o Options) DeadlineGiven(heftMakespan float64) float64 {
	return cmp.Or(o.Deadline, cmp.Or(o.DeadlineFactor, 1)*heftMakespan)
}
