package executor

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// liftName is that of the plans by which the executor takes back a cordon.
const liftName = "lift_cordon"

// checkCordon returns why emptying a host would be in vain, or an eviction is no longer allowed.
func (e *Executor) checkCordon(s *step) error {
	switch {
	case s.run.KeptOn[s.Shrinks] && e.view.UsesCordons():
		return errKeptOn(s.Shrinks)
	case s.uncordons():
		if host := e.view.Host(s.Subject); host != nil && host.Sleep == knowledge.SleepAsked {
			return fmt.Errorf("%s is being switched off", s.Subject)
		}
	case s.evicts() && s.Attempts == 0:
		if task := e.view.Task(s.Subject); task != nil && e.mustStay(task, s) {
			return fmt.Errorf("%s stays, as %s", task.Name, task.Labels[knowledge.LabelPinned])
		}
	case s.cordons() && s.Shrinks != "":
		return e.checkCanEmpty(s.run, s.Subject)
	}
	return nil
}

// mustStay reports whether a task has been pinned since its eviction was planned. A disruption budget
// that the plan's own evictions have spent comes back, and the effector waits for that.
func (e *Executor) mustStay(task *knowledge.Task, evict *step) bool {
	onlyBudget := task.Labels[knowledge.LabelPinnedBy] == string(knowledge.CauseDisruptionBudget)
	evictsOther := func(other knowledge.Step) bool {
		action := e.view.Action(other.ID)
		return other.Do == knowledge.DoEvict && action != nil && action.Attempt > 0
	}
	if onlyBudget && slices.ContainsFunc(evict.run.plan.Steps, evictsOther) {
		return false
	}
	return task.Labels[knowledge.LabelPinned] != ""
}

func errKeptOn(host string) error { return fmt.Errorf("%s is not to be switched off after all", host) }

// checkCanEmpty returns what would be left on a host after the rest of a plan.
func (e *Executor) checkCanEmpty(r *run, host string) error {
	if err := e.checkNoJobs(host); err != nil || e.view.Occupancy(host).Tasks == 0 {
		return err
	}
	leaving := map[string]bool{}
	for s := range e.steps(r) {
		if s.Leaves() == host {
			leaving[s.Subject] = true
		}
	}
	for _, task := range e.view.TasksAt(host) {
		switch pinned := task.Labels[knowledge.LabelPinned]; {
		case task.Host != host:
		case pinned != "":
			return fmt.Errorf("%s stays on %s, as %s", task.Name, host, pinned)
		case !leaving[task.Name]:
			return fmt.Errorf("%s has come to %s since the plan was made", task.Name, host)
		}
	}
	return nil
}

// cordonLimit keeps a plan from cordoning a host that has lately failed to go off, and would most
// likely do so again, or one that is on its way back into service.
func (e *Executor) cordonLimit(s *step) limit {
	if !s.cordons() {
		return limit{}
	}
	switch host := e.host(s.Shrinks); {
	case host == nil:
		return limit{}
	case e.view.MayBeStopping(host, e.now):
		reason := host.Name + " did not go off when it was last asked to, and stays in service for now"
		return limit{reason, host.Doubted.Add(e.view.PowerOffDoubt())}
	case host.Cordoned() && e.liftOf(host.Name) != nil:
		return limit{host.Name + " is being given back to its scheduler", e.nextMinute()}
	default:
		return limit{}
	}
}

// liftOf returns the running plan that lifts a host's cordon, or nil.
func (e *Executor) liftOf(host string) *knowledge.Plan {
	for plan := range e.view.PlansAbout(host) {
		if plan.Name == liftName && plan.Subject == host {
			return plan
		}
	}
	return nil
}

// reviewCordon follows the end of a step. If a host is not to go off after all, nothing more is
// evicted from it, and it is given back to its scheduler.
func (e *Executor) reviewCordon(s *step, state knowledge.State) {
	if !e.view.UsesCordons() {
		return
	}
	if s.removesHost() && !isSuccess(state) {
		s.run.keepOn(s.Subject)
		for other := range e.steps(s.run) {
			if other.Shrinks == s.Subject && !other.underWay() {
				e.finish(other, knowledge.Dropped, errKeptOn(s.Subject).Error())
			}
		}
	}
	// An uncordon that was refused would only be refused again.
	if !s.uncordons() || state != knowledge.Refused {
		e.liftCordon(s.Subject, s.run.plan.ID)
		e.liftCordon(s.Leaves(), s.run.plan.ID)
	}
}

// liftCordon plans to uncordon a running host that no unfinished step is about, so that no cordon
// outlives its plan, whatever has failed. A host that may still be shutting down keeps its cordon
// until a sensor reports it on, and one that an operator has withdrawn until that order ends.
func (e *Executor) liftCordon(name string, cause knowledge.ID) {
	host := e.host(name)
	if host == nil || !host.Cordoned() || host.State != knowledge.HostOn || host.Sleep != "" {
		return
	}
	if !e.view.ModeOf(knowledge.DoUncordon, host).Acts() || e.standing(host).Withdrawal().Blocks() {
		return
	}
	for plan := range e.view.PlansAbout(name) {
		if e.needsCordon(plan, name) {
			return
		}
	}
	header := knowledge.Header{Name: liftName, Subject: name, Cause: cause, Reason: "no plan needs its cordon any more"}
	e.emit(e.orderedPlan(header, knowledge.Step{Do: knowledge.DoUncordon, Subject: name}))
}

// needsCordon reports whether a plan has an unfinished step about a host. One that has yet to
// cordon the host itself has no need of an earlier plan's cordon.
func (e *Executor) needsCordon(plan *knowledge.Plan, host string) bool {
	needs := false
	for i := range plan.Steps {
		step := &plan.Steps[i]
		// A soft cordon may wait through a pause, and is no reason to keep a host closed.
		steers := step.Do == knowledge.DoSoftCordon || step.Do == knowledge.DoSoftUncordon
		if steers || step.Subject != host && step.Leaves() != host {
			continue
		}
		action := e.view.Action(step.ID)
		if action != nil && action.Ended() {
			continue
		}
		putOff := action != nil && action.Attempt == 0 || e.view.Awaits(plan.ID)
		if step.Do == knowledge.DoCordon && putOff {
			return false
		}
		needs = true
	}
	return needs
}
