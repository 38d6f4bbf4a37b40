package planner

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/largejson"
	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// saved is a planner as a snapshot holds it.
type saved struct {
	Rules      *knowledge.RuleSet         `json:"rules"`
	Forecasts  *forecasts                 `json:"forecasts,omitempty"`
	Since      time.Time                  `json:"since,omitzero"`
	WakeFailed bool                       `json:"wake_failed,omitzero"`
	Reserve    *keeper                    `json:"reserve,omitempty"`
	Goals      []savedGoal                `json:"goals,omitempty"`
	Fallbacks  map[knowledge.ID]*fallback `json:"fallbacks,omitempty"`
	Strategies map[string]json.RawMessage `json:"strategies,omitempty"`
}

// savedGoal is a goal that has gathered or, with Revisit, is parked.
type savedGoal struct {
	*Goal
	Origin  origin       `json:"origin"`
	Answers int          `json:"answers,omitempty"`
	Revisit timers.Saved `json:"revisit,omitzero"`
}

// Snapshot returns all that the planner and its strategies know beside the view, as JSON.
func (p *Planner) Snapshot() ([]byte, error) { return p.saved().Bytes() }

// WriteSnapshot writes what [Planner.Snapshot] returns, without holding all of it in memory.
func (p *Planner) WriteSnapshot(to io.Writer) error { return p.saved().Write(to) }

func (p *Planner) saved() largejson.Value {
	s := saved{Rules: p.set.Record(), Since: p.since, WakeFailed: p.wakeFailed, Reserve: &p.keeper, Fallbacks: p.fallbacks}
	for _, goal := range slices.AppendSeq(slices.Clone(p.gathered), maps.Values(p.parked)) {
		s.Goals = append(s.Goals, savedGoal{goal, goal.origin, goal.answers, goal.revisit.Save()})
	}
	learnt := largejson.Members{"tasks": largejson.Map(p.forecasts.Tasks)}
	large := largejson.Members{"forecasts": largejson.Object(learnt, forecasts{Trend: p.forecasts.Trend})}
	strategies := largejson.Members{}
	for name, strategy := range p.strategies {
		if stateful, ok := strategy.(Stateful); ok {
			strategies[name] = savedStrategy(name, stateful)
		}
	}
	if len(strategies) > 0 {
		large["strategies"] = largejson.Object(strategies, nil)
	}
	return largejson.Object(large, s)
}

func savedStrategy(name string, strategy Stateful) largejson.Value {
	return largejson.From(func(to io.Writer) error {
		if err := largejson.Text(strategy.Snapshot).Write(to); err != nil {
			return fmt.Errorf("strategy %s: %w", name, err)
		}
		return nil
	})
}

// Restore brings a new planner to where a snapshot was taken. The view must have been restored.
func (p *Planner) Restore(snapshot []byte) error {
	s := saved{Forecasts: &p.forecasts, Reserve: &p.keeper}
	if err := json.Unmarshal(snapshot, &s); err != nil {
		return err
	}
	set, err := p.set.Update(s.Rules)
	if err != nil {
		return fmt.Errorf("the saved rules: %w", err)
	}
	if err := p.view.Migrate(snapshot); err != nil {
		return err
	}
	p.set = set
	p.listLearners()
	maps.Copy(p.fallbacks, s.Fallbacks)
	p.since = s.Since
	p.wakeFailed = s.WakeFailed
	for _, kept := range s.Goals {
		p.restoreGoal(kept)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Strategies)) {
		if err := p.restoreStrategy(p.strategies[name], s.Strategies[name]); err != nil {
			return fmt.Errorf("strategy %s: %w", name, err)
		}
	}
	return p.checkRules()
}

func (p *Planner) restoreGoal(kept savedGoal) {
	goal := kept.Goal
	goal.origin = kept.Origin
	goal.answers = kept.Answers
	p.revisits.Restore(&goal.revisit, kept.Revisit, goal)
	if kept.Revisit == (timers.Saved{}) {
		p.gathered = append(p.gathered, goal)
	} else {
		p.parked[goal.key()] = goal
	}
}

func (p *Planner) restoreStrategy(strategy Strategy, state []byte) error {
	if stateful, ok := strategy.(Stateful); ok {
		if err := stateful.Restore(state); err != nil {
			return err
		}
	}
	if resumer, ok := strategy.(Resumer); ok {
		resumer.Resume(p.view)
	}
	return nil
}
