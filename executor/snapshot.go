package executor

import (
	"encoding/json"
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// saved is an executor as a snapshot holds it. The plans themselves are in the view.
type saved struct {
	Runs      map[knowledge.ID]savedRun  `json:"runs,omitempty"`
	Steps     map[knowledge.ID]savedStep `json:"steps,omitempty"`
	Deadlines deadlines                  `json:"deadlines,omitempty"`
}

type savedRun struct {
	Remaining int             `json:"remaining"`
	End       knowledge.State `json:"end"`
	Reason    string          `json:"reason,omitempty"`
}

type savedStep struct {
	WaitsFor  int            `json:"waits_for,omitempty"`
	Followers []knowledge.ID `json:"followers,omitempty"`
	Rehearsal bool           `json:"rehearsal,omitempty"`
	Effector  string         `json:"effector,omitempty"`
	Started   bool           `json:"started,omitempty"`
}

// Snapshot returns all that the executor knows beside its view, as JSON.
func (e *Executor) Snapshot() ([]byte, error) {
	all := saved{map[knowledge.ID]savedRun{}, map[knowledge.ID]savedStep{}, e.deadlines}
	for id, s := range e.unfinished {
		kept := savedStep{WaitsFor: s.waitsFor, Rehearsal: s.rehearsal, Effector: s.effector, Started: s.started}
		for _, follower := range s.followers {
			kept.Followers = append(kept.Followers, follower.ID)
		}
		all.Steps[id], all.Runs[s.run.plan.ID] = kept, savedRun{s.run.remaining, s.run.end, s.run.reason}
	}
	return json.Marshal(all)
}

// Restore brings a new executor, whose view is restored already, to where a snapshot was taken.
func (e *Executor) Restore(snapshot []byte) error {
	var all saved
	if err := json.Unmarshal(snapshot, &all); err != nil {
		return err
	}
	for id, kept := range all.Runs {
		r := &run{plan: e.view.Plan(id), remaining: kept.Remaining, end: kept.End, reason: kept.Reason}
		if r.plan == nil {
			return fmt.Errorf("plan %s is running, but the knowledge base lacks it", id)
		}
		for i, planned := range r.plan.Steps {
			if s, ok := all.Steps[planned.ID]; ok {
				e.unfinished[planned.ID] = &step{
					Step: &r.plan.Steps[i], run: r, waitsFor: s.WaitsFor, rehearsal: s.Rehearsal, effector: s.Effector, started: s.Started,
				}
			}
		}
	}
	for id, s := range e.unfinished {
		for _, follower := range all.Steps[id].Followers {
			if next := e.unfinished[follower]; next != nil {
				s.followers = append(s.followers, next)
			}
		}
	}
	e.deadlines = all.Deadlines
	return nil
}
