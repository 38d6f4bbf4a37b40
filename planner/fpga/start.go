package fpga

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// way is how a task gets to run.
type way int

const (
	reusing way = iota // on a configuration that is loaded already
	loading
	onCPU
)

// offer is a node's price for starting a task now.
type offer struct {
	simbridge.Launch
	way           way
	node          *node
	configuration int
}

// run is a task with room booked for it.
type run struct {
	Task   task `json:"task"`
	Node   int  `json:"node"`
	Region int  `json:"region"`
	// Launch is the step that starts it, until that is done.
	Launch knowledge.ID `json:"launch,omitzero"`
	// Unloaded are the regions that its plan unloads.
	Unloaded []int `json:"unloaded"`
}

func (s *strategy) offer(t *task, n *node, c int) offer {
	if n.CPU != nil {
		return offer{simbridge.LaunchOnCPU(&t.FPGATask, n.CPU, s.busyCores(n)), onCPU, n, none}
	}
	way := loading
	if n.idleWith(c) >= 0 {
		way = reusing
	}
	return offer{simbridge.LaunchOnFPGA(&t.FPGATask, &n.FPGA, &s.catalogue[c], way == reusing), way, n, c}
}

// busyCores includes those that batch jobs hold.
func (s *strategy) busyCores(n *node) int {
	return len(n.Busy) + s.round.View.Occupancy(n.FPGA.Host).Cores
}

// start offers the planner some ways to start a task, of which the first is the best, and books the
// room of the one that it commits. It reports false if doing nothing is cheaper.
func (s *strategy) start(t *task, nothing knowledge.Price, offers ...offer) bool {
	choice := planner.Offer{Horizon: offers[0].Time(), Nothing: nothing}
	if s.Settings.Goal != goalPartial {
		choice.ImposedBy = s.Settings.Goal
	}
	for _, o := range offers {
		choice.Candidates = append(choice.Candidates, s.price(t, o))
	}
	r := &run{Task: *t}
	var steps []knowledge.Step
	choice.Steps = func(chosen int) []knowledge.Step {
		r.Node = offers[chosen].node.Index
		r.Region, r.Unloaded = s.book(offers[chosen])
		steps = s.steps(r, offers[chosen])
		return steps
	}
	chosen, err := s.round.Offer(s.goal, choice)
	s.err = cmp.Or(s.err, err)
	if chosen == planner.NoCandidate {
		return false
	}
	r.Launch = steps[len(steps)-1].ID
	s.Running[t.Name] = r
	s.Unanswered++
	return true
}

// startNow is start for a task with no better place to wait for, so that doing nothing must lose.
func (s *strategy) startNow(t *task, offers ...offer) {
	started := s.start(t, offers[0].Postponed(), offers...)
	if !started {
		s.discard(t, "is given up, as no price can be put on it")
	}
}

func (s *strategy) book(o offer) (number int, unloaded []int) {
	n := o.node
	r := region{Configuration: o.configuration, Ends: s.now + o.Time()}
	if o.way != onCPU {
		r.Area = s.catalogue[o.configuration].Area
	}
	if o.way == reusing {
		at := n.idleWith(o.configuration)
		r.Number = n.Idle[at].Number
		n.Idle = slices.Delete(n.Idle, at, at+1)
	} else {
		n.LastRegion++
		r.Number = n.LastRegion
	}
	switch {
	case o.way != loading:
	case s.Settings.Goal == goalPartial:
		unloaded = n.unload(r.Area)
	default:
		unloaded = n.unload(n.FPGA.Area)
	}
	n.occupy(r)
	return r.Number, unloaded
}

func (s *strategy) steps(r *run, o offer) []knowledge.Step {
	host := knowledge.Field{Name: knowledge.ArgHost, Value: knowledge.String(o.node.FPGA.Host)}
	start := knowledge.Step{Do: knowledge.DoLaunch, Subject: r.Task.Name, Needs: []string{o.node.FPGA.Host}}
	if o.way == onCPU {
		start.With = knowledge.Data{host}
		return []knowledge.Step{start}
	}
	configuration := knowledge.Field{Name: "configuration", Value: knowledge.String(s.catalogue[o.configuration].Name)}
	region := knowledge.Field{Name: "region", Value: knowledge.Number(float64(r.Region))}
	start.With = knowledge.Data{host, configuration, region}
	if o.way == reusing {
		return []knowledge.Step{start}
	}
	unload, _ := json.Marshal(append([]int{}, r.Unloaded...)) // numbers cannot fail
	start.After = []knowledge.ID{s.round.StepID(s.goal, 0)}
	return []knowledge.Step{{
		Do: knowledge.DoReconfigure, Subject: o.node.FPGA.Host, Needs: start.Needs,
		Timeout: knowledge.TimeAllowed(o.Load),
		With: knowledge.Data{
			configuration, region,
			{Name: "unload", Value: knowledge.JSON(string(unload))},
			{Name: "task", Value: knowledge.String(r.Task.Name)},
		},
	}, start}
}

func (s *strategy) price(t *task, o offer) knowledge.Price {
	switch host := o.node.FPGA.Host; o.way {
	case onCPU:
		return o.Price("run " + t.Name + " on a core of " + host)
	case reusing:
		return o.Price("run " + t.Name + " on " + host + ", which holds " + s.catalogue[o.configuration].Name)
	default:
		return o.Price("load " + s.catalogue[o.configuration].Name + " on " + host + " and run " + t.Name)
	}
}
