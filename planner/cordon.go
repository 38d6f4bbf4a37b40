package planner

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// withCordons fits a plan to a cluster whose own scheduler could put work on a host at any moment:
// a host is cordoned before it is emptied, and uncordoned once it has woken. A plan that has such
// a step for a host already is left to it.
func withCordons(view *knowledge.View, steps []knowledge.Step) []knowledge.Step {
	if !view.Names(knowledge.DoCordon) {
		return steps
	}
	type act struct{ do, host string }
	listed, stops := map[act]bool{}, map[string]*knowledge.Step{}
	for i, step := range steps {
		if listed[act{step.Do, step.Subject}] = true; step.Do == knowledge.DoPowerOff {
			stops[step.Subject] = &steps[i]
		}
	}
	fitted, ahead := make([]knowledge.Step, 0, 2*len(steps)), map[knowledge.ID]bool{}
	for _, step := range steps {
		ahead[step.ID] = true
	}
	// cordons are by host, and uncordons by the wake that they follow.
	cordons, uncordons := map[string]knowledge.ID{}, map[knowledge.ID]knowledge.ID{}
	for _, step := range steps {
		host := step.Leaves()
		if step.Do == knowledge.DoPowerOff {
			host = step.Subject
		}
		step.After = followingUncordons(step.After, uncordons)
		if stop := stops[host]; stop != nil && !listed[act{knowledge.DoCordon, host}] {
			if cordons[host] == "" {
				cordons[host] = stepID(stop.ID, 1)
				after := slices.DeleteFunc(followingUncordons(stop.After, uncordons), func(id knowledge.ID) bool { return ahead[id] })
				fitted = append(fitted, knowledge.Step{ID: cordons[host], Do: knowledge.DoCordon, Subject: host, After: after})
			}
			step.After = append(step.After, cordons[host])
		}
		fitted, ahead[step.ID] = append(fitted, step), false
		if step.Do == knowledge.DoPowerOn && !listed[act{knowledge.DoUncordon, step.Subject}] {
			uncordons[step.ID] = stepID(step.ID, 1)
			fitted = append(fitted, knowledge.Step{ID: uncordons[step.ID], Do: knowledge.DoUncordon, Subject: step.Subject, After: []knowledge.ID{step.ID}})
		}
	}
	return fitted
}

// followingUncordons returns a copy in which each wake gives way to its uncordon.
func followingUncordons(after []knowledge.ID, uncordons map[knowledge.ID]knowledge.ID) []knowledge.ID {
	after = slices.Clone(after)
	for i, id := range after {
		if uncordon, ok := uncordons[id]; ok {
			after[i] = uncordon
		}
	}
	return after
}
