package fpga

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// slack is added to twice a load's expected time to give its timeout.
const slack knowledge.Seconds = 300

// way is how a task gets to run.
type way int

const (
	reusing way = iota // on a configuration that is loaded already
	loading
	onCPU
)

// offer is a node's price for starting a task now.
type offer struct {
	launch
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
		return offer{launchOnCPU(&t.FPGATask, n.CPU, s.busyCores(n)), onCPU, n, none}
	}
	way := loading
	if n.idleWith(c) >= 0 {
		way = reusing
	}
	return offer{launchOnFPGA(&t.FPGATask, &n.FPGA, &s.Catalogue[c], way == reusing), way, n, c}
}

// busyCores includes those that batch jobs hold.
func (s *strategy) busyCores(n *node) int {
	return len(n.Busy) + s.round.View.Occupancy(n.FPGA.Host).Cores
}

// start books the room that was offered, and commits the plan that uses it.
func (s *strategy) start(t *task, chosen offer, others ...offer) {
	n := chosen.node
	r := &run{Task: *t, Node: n.Index}
	r.Region, r.Unloaded = s.book(chosen)
	steps := s.steps(r, chosen)
	prediction := &knowledge.Prediction{Horizon: chosen.time(), Chosen: s.price(t, chosen), Nothing: chosen.postponed()}
	for _, other := range others {
		prediction.RunnersUp = append(prediction.RunnersUp, s.price(t, other))
	}
	s.err = cmp.Or(s.err, s.round.Commit(s.goal, steps, prediction))
	r.Launch, s.Running[t.Name] = steps[len(steps)-1].ID, r
	s.Unanswered++
}

func (s *strategy) book(o offer) (number int, unloaded []int) {
	n, r := o.node, region{Configuration: o.configuration, Ends: s.now + o.time()}
	if o.way != onCPU {
		r.Area = s.Catalogue[o.configuration].Area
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
	host := knowledge.Field{Name: "host", Value: knowledge.String(o.node.FPGA.Host)}
	start := knowledge.Step{Do: knowledge.DoLaunch, Subject: r.Task.Name, Needs: []string{o.node.FPGA.Host}}
	if o.way == onCPU {
		start.With = knowledge.Data{host}
		return []knowledge.Step{start}
	}
	configuration := knowledge.Field{Name: "configuration", Value: knowledge.String(s.Catalogue[o.configuration].Name)}
	region := knowledge.Field{Name: "region", Value: knowledge.Number(float64(r.Region))}
	start.With = knowledge.Data{host, configuration, region}
	if o.way == reusing {
		return []knowledge.Step{start}
	}
	unload, _ := json.Marshal(append([]int{}, r.Unloaded...)) // numbers cannot fail
	start.After = []knowledge.ID{s.round.StepID(s.goal, 0)}
	return []knowledge.Step{{
		Do: knowledge.DoReconfigure, Subject: o.node.FPGA.Host, Needs: start.Needs, Timeout: 2*o.load + slack,
		With: knowledge.Data{
			configuration, region,
			{Name: "unload", Value: knowledge.JSON(string(unload))}, {Name: "task", Value: knowledge.String(r.Task.Name)},
		},
	}, start}
}

func (s *strategy) price(t *task, o offer) knowledge.Price {
	switch host := o.node.FPGA.Host; o.way {
	case onCPU:
		return o.price("run " + t.Name + " on a core of " + host)
	case reusing:
		return o.price("run " + t.Name + " on " + host + ", which holds " + s.Catalogue[o.configuration].Name)
	default:
		return o.price("load " + s.Catalogue[o.configuration].Name + " on " + host + " and run " + t.Name)
	}
}
