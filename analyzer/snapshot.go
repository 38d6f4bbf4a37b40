package analyzer

import (
	"encoding/json"
	"fmt"

	"github.com/mapek-project/mapek/internal/recent"
	"github.com/mapek-project/mapek/internal/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// saved is an analyzer as a snapshot holds it. Rules go by their names in the set that it holds too.
type saved struct {
	Rules   *knowledge.RuleSet    `json:"rules"`
	Watches map[string]savedWatch `json:"watches,omitempty"`
}

type savedWatch struct {
	Situations map[string]savedSituation  `json:"situations,omitempty"`
	Sequences  []recent.Entry[[]progress] `json:"sequences,omitempty"`
	Raised     []recent.Entry[struct{}]   `json:"raised,omitempty"`
	Failure    Failure                    `json:"failure,omitzero"`
}

type savedSituation struct {
	Members   []savedMember      `json:"members,omitempty"`
	Cause     *knowledge.Symptom `json:"cause,omitempty"`
	Before    []knowledge.ID     `json:"before,omitempty"`
	Holds     bool               `json:"holds,omitempty"`
	Fresh     bool               `json:"fresh,omitempty"`
	Standing  bool               `json:"standing,omitempty"`
	Overruled bool               `json:"overruled,omitempty"`
	Try       timers.Saved       `json:"try,omitzero"`
}

type savedMember struct {
	Role    int          `json:"role,omitempty"`
	Subject string       `json:"subject"`
	Symptom knowledge.ID `json:"symptom"`
	Lapse   timers.Saved `json:"lapse,omitzero"`
}

// Snapshot returns all that the analyzer knows beside its view, as JSON.
func (a *Analyzer) Snapshot() ([]byte, error) {
	all := saved{Rules: a.set.Record(), Watches: map[string]savedWatch{}}
	for _, w := range a.watches {
		kept := savedWatch{
			Situations: map[string]savedSituation{}, Failure: w.failure,
			Sequences: recent.Save(&w.sequences, func(steps []progress) []progress { return steps }),
			Raised:    recent.Save(w.raised, func(nothing struct{}) struct{} { return nothing }),
		}
		for subject, s := range w.situations {
			members := make([]savedMember, len(s.members))
			for i, m := range s.members {
				members[i] = savedMember{m.role, m.subject, m.symptom, m.lapse.Save()}
			}
			kept.Situations[subject] = savedSituation{members, s.cause, s.before, s.holds, s.fresh, s.standing, s.overruled, s.try.Save()}
		}
		all.Watches[w.Name] = kept
	}
	return json.Marshal(all)
}

// Restore brings a new analyzer to where a snapshot was taken.
func (a *Analyzer) Restore(snapshot []byte) error {
	var all saved
	if err := json.Unmarshal(snapshot, &all); err != nil {
		return err
	}
	set, err := a.set.Update(all.Rules)
	if err != nil {
		return fmt.Errorf("the saved rules: %w", err)
	}
	view := a.view
	*a = *New(knowledge.NewView(), set) // so that the rules do not catch up with the view's symptoms
	a.view, a.env.View = view, view
	for _, w := range a.watches {
		kept := all.Watches[w.Name]
		w.failure = kept.Failure
		recent.Restore(&w.sequences, kept.Sequences)
		recent.Restore(w.raised, kept.Raised)
		for subject, situation := range kept.Situations {
			a.restoreSituation(w, subject, situation)
		}
	}
	return nil
}

func (a *Analyzer) restoreSituation(w *watch, subject string, kept savedSituation) {
	s := w.situationOf(subject)
	s.cause, s.before, s.holds, s.fresh, s.standing, s.overruled = kept.Cause, kept.Before, kept.Holds, kept.Fresh, kept.Standing, kept.Overruled
	a.tries.Restore(&s.try, kept.Try, s)
	for _, each := range kept.Members {
		m := &member{memberKey: memberKey{each.Role, each.Subject}, symptom: each.Symptom}
		s.add(m)
		a.lapses.Restore(&m.lapse, each.Lapse, m)
	}
}
