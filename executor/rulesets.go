package executor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// maxSpareSets bounds the replaced rule sets that are kept only because the planner may lag.
const maxSpareSets = 8

// ruleSets holds the rules by which late steps are worked out. A plan keeps the set that made it,
// and can reach the log after that set has been replaced.
type ruleSets struct {
	// latest compiles the next set, with the same functions. It is nil in an executor that was given no rules.
	latest *rules.Set
	// kept are oldest first. A set that has no late steps is not among them.
	kept []*keptSet
}

type keptSet struct {
	set *rules.Set
	// plans holds the rules that may have late steps, by digest.
	plans map[string]*program.Plan
	// runs counts the running plans that it made.
	runs int
	keptState
}

type keptState struct {
	// Replaced says that a later set is in force, and Passed that the planner has gone on to one.
	Replaced bool `json:"replaced,omitempty"`
	Passed   bool `json:"passed,omitempty"`
}

// savedSet is a kept set as a snapshot holds it.
type savedSet struct {
	Rules *knowledge.RuleSet `json:"rules"`
	keptState
}

// UseRules gives a new executor the rules that the log opens with. Without them it drops every step
// that has a condition or reads another step.
func (e *Executor) UseRules(set *rules.Set) {
	e.ruleSets = ruleSets{}
	e.ruleSets.add(set)
}

func newKeptSet(set *rules.Set) *keptSet {
	kept := &keptSet{set: set, plans: map[string]*program.Plan{}}
	for _, plan := range program.Of(set).Plans {
		if slices.ContainsFunc(plan.Steps, program.Step.MayBeLate) {
			kept.plans[plan.Digest] = plan
		}
	}
	return kept
}

func (r *ruleSets) add(set *rules.Set) {
	r.latest = set
	for _, older := range r.kept {
		older.Replaced = true
	}
	if kept := newKeptSet(set); len(kept.plans) > 0 {
		r.kept = append(r.kept, kept)
	}
	r.prune()
}

// update follows a rule set in the log.
func (r *ruleSets) update(record *knowledge.RuleSet) error {
	if r.latest == nil {
		return nil
	}
	set, err := r.latest.Update(record)
	if err != nil {
		return err
	}
	if last := len(r.kept) - 1; last < 0 || r.kept[last].set != set || r.kept[last].Replaced {
		r.add(set)
	}
	return nil
}

// take finds the latest set that has the rule of a new plan, if that has late steps.
func (r *ruleSets) take(begun *run) {
	digest := digestOf(begun.plan)
	if digest == "" {
		return
	}
	for i, kept := range slices.Backward(r.kept) {
		if kept.plans[digest] == nil {
			continue
		}
		kept.lend(begun)
		if i > 0 && r.kept[i-1].plans[digest] == nil { // only then is it sure which of the two made it
			for _, older := range r.kept[:i] {
				older.Passed = true
			}
		}
		break
	}
	r.prune()
}

func (k *keptSet) lend(r *run) {
	k.runs++
	r.set = k
	r.rule = k.plans[digestOf(r.plan)]
}

func digestOf(plan *knowledge.Plan) string {
	for i := range plan.Steps {
		if late := plan.Steps[i].Late; late != nil {
			return late.Digest
		}
	}
	return ""
}

// giveBack follows the end of a plan.
func (r *ruleSets) giveBack(ended *run) {
	if ended.set != nil {
		ended.set.runs--
		r.prune()
	}
}

// prune forgets the sets that no plan needs any more.
func (r *ruleSets) prune() {
	spare := 0
	for i, kept := range slices.Backward(r.kept) {
		if kept.runs > 0 || !kept.Replaced {
			continue
		}
		spare++
		if kept.Passed || spare > maxSpareSets {
			r.kept = slices.Delete(r.kept, i, i+1)
		}
	}
}

func (r *ruleSets) save() (sets []savedSet) {
	for _, kept := range r.kept {
		sets = append(sets, savedSet{Rules: kept.set.Record(), keptState: kept.keptState})
	}
	return sets
}

func (r *ruleSets) restore(sets []savedSet) error {
	r.kept = nil
	for _, saved := range sets {
		if r.latest == nil {
			return errors.New("the snapshot holds rules, but the executor was given none")
		}
		set, err := r.latest.Update(saved.Rules)
		if err != nil {
			return fmt.Errorf("the saved rules: %w", err)
		}
		kept := newKeptSet(set)
		kept.keptState = saved.keptState
		r.kept = append(r.kept, kept)
		r.latest = set
	}
	return nil
}
