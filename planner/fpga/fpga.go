// Package fpga is the strategy for independent tasks on reconfigurable nodes. It places each task
// as it arrives, or queues it until a node has room.
//
// A waiting task is no plan and no goal, only an entry in the strategy's queue, so that a round
// costs the same however many wait. Its plan answers the request that reported the room.
package fpga

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// recheckAfter is how soon the strategy looks again while a launch has no answer, since a failed
// step raises no request.
const recheckAfter = time.Minute

// Strategy implements [planner.Strategy], [planner.Learner] and [planner.Stateful].
type Strategy struct {
	state
	// These are about the round in hand. Plans answer goal.
	round *planner.Round
	goal  *planner.Goal
	now   knowledge.Seconds
	err   error
}

// state is all that lasts from one round to the next. Nodes and configurations are known by their
// index, which is the order in which they were first reported.
type state struct {
	Settings  settings
	Catalogue []knowledge.Configuration
	Nodes     []*node
	// ConfigurationAt, FPGAAt and CPUAt give indexes by name.
	ConfigurationAt, FPGAAt, CPUAt map[string]int

	Queue   queue
	Running map[string]*run
	// Lost are the tasks to plan again, and Changed the nodes that may have room for more.
	Lost    []task
	Changed []int
	// Withdrawn are the tasks that ended before their request was answered.
	Withdrawn map[string]bool
	// Holds counts the nodes that are held for a task, and Unanswered the launches that no effector has confirmed.
	Holds, Unanswered int
	// Recheck is the subject of the goal that will come back, if any.
	Recheck string
	Tally   Tally
}

// Tally is the strategy's count of its own work.
type Tally struct {
	Arrivals int
	// Steps are the nodes and configurations inspected for arrivals. Searched are the queue's
	// entries inspected for nodes with room.
	Steps, Searched int
	// Discarded counts the tasks given up, and Discards says why for the first ten.
	Discarded int
	Discards  []string
}

const maxDiscards = 10

// policy is the part in which the default and the published strategies differ.
type policy interface {
	// arrive starts or queues a task, and reports false if no node could ever run it.
	arrive(t *task) bool
	// refill starts waiting tasks on a node.
	refill(n *node)
}

// New returns the strategy.
func New() *Strategy {
	return &Strategy{state: state{
		ConfigurationAt: map[string]int{}, FPGAAt: map[string]int{}, CPUAt: map[string]int{},
		Queue: queue{LineOf: map[string]int{}}, Running: map[string]*run{}, Withdrawn: map[string]bool{},
	}}
}

// Tally returns the counts so far.
func (s *Strategy) Tally() Tally { return s.state.Tally }

// Snapshot implements [planner.Stateful].
func (s *Strategy) Snapshot() ([]byte, error) { return json.Marshal(&s.state) }

// Restore implements [planner.Stateful].
func (s *Strategy) Restore(snapshot []byte) error { return json.Unmarshal(snapshot, &s.state) }

// Check implements [planner.Strategy].
func (*Strategy) Check(goal string, with knowledge.Data) error {
	_, err := readSettings(goal, with)
	return err
}

// Plan implements [planner.Strategy]. Room goes to the tasks that have waited before the new ones.
func (s *Strategy) Plan(round *planner.Round) error {
	s.round, s.goal, s.now = round, round.Goals[0], secondsAt(round.Now)
	s.wakeRested()
	s.replanLost()
	s.refillChanged()
	for _, s.goal = range round.Goals {
		if s.goal.Subject == s.Recheck {
			s.Recheck = ""
			if s.goal.Kind == goalRefill {
				round.Retire(s.goal)
			}
		}
		if s.goal.Kind != goalRefill {
			s.admit()
		}
	}
	for _, goal := range round.Goals {
		delete(s.Withdrawn, goal.Subject)
	}
	if s.Recheck == "" && (s.Unanswered > 0 || slices.ContainsFunc(s.Nodes, (*node).resting)) {
		s.goal.Kind, s.Recheck = goalRefill, s.goal.Subject // its task must not arrive twice
		round.Revisit(s.goal, round.Now.Add(recheckAfter))
	}
	return s.err
}

func secondsAt(t time.Time) knowledge.Seconds { return knowledge.Seconds(t.UnixMilli()) / 1000 }

func (s *Strategy) policy() policy {
	if s.Settings.Goal == goalPartial {
		return partial{s}
	}
	return published{s}
}

// refillChanged goes by node index. A refill may add another node to the list.
func (s *Strategy) refillChanged() {
	slices.Sort(s.Changed)
	first := s.goal
	for i := 0; i < len(s.Changed); i++ { //nolint:intrange // the list grows meanwhile
		n := s.Nodes[s.Changed[i]]
		s.goal = first
		if cause := slices.IndexFunc(s.round.Goals, func(g *planner.Goal) bool { return g.Subject == n.ChangedBy }); cause >= 0 {
			s.goal = s.round.Goals[cause]
		}
		if n.ChangedBy = ""; n.usable() && len(s.Queue.LineOf) > 0 {
			s.policy().refill(n)
		}
	}
	s.Changed = s.Changed[:0]
}

// admit takes the task of the goal in hand, unless that reports its end.
func (s *Strategy) admit() {
	var facts knowledge.Facts
	if _, err := facts.Add(knowledge.Event{Type: knowledge.EventFPGATask, Subject: s.goal.Subject, Data: s.goal.Data}); err != nil {
		s.round.Decline(s.goal, "the request describes no task: "+err.Error())
		return
	}
	fact := facts.FPGATasks[0]
	switch _, waits := s.Queue.LineOf[fact.Name]; {
	case fact.Finished:
	case s.Withdrawn[fact.Name]:
		s.round.Decline(s.goal, "the task has been withdrawn")
	case waits || s.Running[fact.Name] != nil:
		s.round.Decline(s.goal, "a task of this name is waiting or running already")
	default:
		if s.goal.Kind != s.Settings.Goal || !slices.Equal(s.goal.Settings, s.Settings.Written) {
			s.Settings, _ = readSettings(s.goal.Kind, s.goal.Settings) // they have been checked
		}
		s.state.Tally.Arrivals++
		s.place(&task{FPGATask: fact.FPGATask, Number: s.state.Tally.Arrivals, Arrival: s.now})
	}
}

func (s *Strategy) place(t *task) {
	if !s.policy().arrive(t) {
		s.discard(t, "fits nowhere: "+s.whyNowhere(t))
	} else if s.Running[t.Name] == nil {
		s.round.Decline(s.goal, t.Name+" waits in the queue until a node has room")
	}
}

func (s *Strategy) discard(t *task, why string) {
	reason, tally := "the task "+quote(t.Name)+" "+why, &s.state.Tally
	if tally.Discarded++; len(tally.Discards) < maxDiscards {
		tally.Discards = append(tally.Discards, reason)
	}
	s.round.Decline(s.goal, reason)
}
