package main

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// maxCandidates bounds the search by counting, so that a faster machine decides the same.
const maxCandidates = 8

// terms look an hour ahead, and weigh unmet demand far above the energy that it takes to meet it.
var terms = simbridge.Terms{Horizon: 3600, Unserved: 10}

// nearby places a waiting task in the same rack as its data, on the host where that costs least.
// It keeps nothing between rounds. One that does is also a [planner.Stateful].
type nearby struct{}

func newNearby() planner.Strategy { return nearby{} }

// Check implements [planner.Strategy].
func (nearby) Check(goal string, settings knowledge.Data) error {
	if _, named := settings.Get("label").Text(); goal != "place" || !named {
		return fmt.Errorf("nearby needs the goal place and the name of a label, not %q with {%v}", goal, settings)
	}
	return nil
}

// Plan implements [planner.Strategy]. The model counts each choice at once, so the next task sees less room.
func (nearby) Plan(round *planner.Round) error {
	for _, goal := range round.Goals {
		task := round.Model().Task(goal.Subject)
		if task == nil || task.Host != nil || task.Pinned != "" {
			round.Decline(goal, "it is no longer waiting for a host")
			continue
		}
		label := goal.Settings.Get("label").String()
		candidates := placesFor(task, label, round.Model().Hosts)
		if len(candidates) == 0 {
			round.Decline(goal, fmt.Sprintf("no running host in %s %q has room", label, task.Labels[label]))
		} else if _, err := round.Choose(goal, terms, candidates...); err != nil {
			return err
		}
	}
	return nil
}

func placesFor(task *simbridge.Task, label string, hosts []*simbridge.Host) (candidates []simbridge.Candidate) {
	for _, host := range hosts {
		if len(candidates) < maxCandidates && host.On && host.Labels[label] == task.Labels[label] && host.Admits(task) == nil {
			put := simbridge.Change{Verb: simbridge.Put, Task: task, Host: host}
			candidates = append(candidates, simbridge.Candidate{Summary: put.String(), Changes: []simbridge.Change{put}})
		}
	}
	return candidates
}
