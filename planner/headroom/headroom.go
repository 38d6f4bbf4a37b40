// Package headroom is the default strategy for tasks that can move.
//
// It packs tasks onto the most efficient hosts, leaving each the room that its own tasks' ups and
// downs need. Unmet demand has a price in joules, so moving, waking, switching off and changing
// frequency are all settled by one comparison: the simulated cost. That price is steered so that
// the demand which goes unmet stays within the share allowed.
package headroom

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/internal/settings"
	"github.com/mapek-project/mapek/simbridge"
)

// The goals that a plan rule can give the strategy.
const (
	goalPlace    = "place"    // find a waiting task a host
	goalRelieve  = "relieve"  // lower a host's risk of overload
	goalEmpty    = "empty"    // move everything off a host, and switch it off, if that pays
	goalEvacuate = "evacuate" // do so whatever it costs
	goalSteer    = "steer"    // have a scheduler fill the fullest hosts, and keep room warm for its arrivals
)

type strategy struct {
	Service service `json:"service"`
	// Turn moves on with each search for a partner, so that in time all hosts are tried.
	Turn     int        `json:"turn"`
	Rejected rejections `json:"rejected,omitempty"`
	// Regrouped is when it last searched for a better set of hosts.
	Regrouped time.Time `json:"regrouped,omitzero"`
	// Arrivals are by the name of their pool.
	Arrivals map[string]*arrivals `json:"arrivals,omitempty"`

	// store and nodes hold one round's hosts. The next round clears them, which is quicker than making new ones.
	store []node
	nodes map[*simbridge.Host]*node
}

// New returns the strategy.
func New() planner.Strategy { return &strategy{nodes: map[*simbridge.Host]*node{}} }

func (s *strategy) Snapshot() ([]byte, error) { return json.Marshal(s) }

func (s *strategy) Restore(snapshot []byte) error { return json.Unmarshal(snapshot, s) }

func (*strategy) Check(goal string, with knowledge.Data) error {
	_, err := readOptions(with)
	return cmp.Or(settings.CheckGoal(goal, goalPlace, goalRelieve, goalEmpty, goalEvacuate, goalSteer), err)
}

// Plan puts service before savings: it empties hosts last, into whatever room is left.
// The settings are the cluster's, so those of the first goal hold for all.
func (s *strategy) Plan(round *planner.Round) error {
	options, err := readOptions(round.Goals[0].Settings)
	if err != nil {
		return err
	}
	p := newPacker(s, round, options)
	phases := [...]func() error{p.evacuateAll, p.placeAll, p.repairAll, p.relieveAll, p.emptyAll, p.steerAll}
	for _, phase := range phases {
		if err := phase(); err != nil {
			return err
		}
	}
	return nil
}

// takeGoals returns some of the goals that no phase has taken yet.
func (p *packer) takeGoals(wanted func(*planner.Goal) bool) (taken []*planner.Goal) {
	p.goals = slices.DeleteFunc(p.goals, func(goal *planner.Goal) bool {
		if !wanted(goal) {
			return false
		}
		taken = append(taken, goal)
		return true
	})
	return taken
}

func ofKind(kind string) func(*planner.Goal) bool {
	return func(goal *planner.Goal) bool { return goal.Kind == kind }
}

// hostGoal is a goal with the running host that it is about.
type hostGoal struct {
	*planner.Goal
	host *node
	rank float64
}

// hostGoals returns the goals of one kind, lowest rank first, and declines those about no running host.
func (p *packer) hostGoals(kind string, rank func(*node) float64) (goals []hostGoal) {
	for _, goal := range p.takeGoals(ofKind(kind)) {
		host := p.RunningHost(goal)
		if host == nil {
			continue
		}
		if kind == goalEmpty && p.Rejected[host.Name].After(p.Now) {
			p.Decline(goal, "a person rejected a plan for it less than an hour ago")
			continue
		}
		goals = append(goals, hostGoal{goal, p.nodes[host], rank(p.nodes[host])})
	}
	slices.SortStableFunc(goals, func(a, b hostGoal) int { return cmp.Compare(a.rank, b.rank) })
	return goals
}

func tasks(n int) string { return humantext.Count(n, "task") }

func anyConstrained(tasks []*simbridge.Task) bool {
	return slices.ContainsFunc(tasks, (*simbridge.Task).Constrained)
}

// largestFirst returns a sorted copy of some tasks.
func largestFirst(tasks []*simbridge.Task) []*simbridge.Task {
	sorted := slices.Clone(tasks)
	slices.SortStableFunc(sorted, func(a, b *simbridge.Task) int { return cmp.Compare(b.Demand.Mean, a.Demand.Mean) })
	return sorted
}
