package executor

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// handleResult follows an effector's answer.
func (e *Executor) handleResult(result *knowledge.Result) {
	s := e.unfinished[result.Action]
	if s == nil || s.Phase != sent {
		return // delivery is at least once, so answers repeat
	}
	if len(s.Reads) > 0 {
		kept := result.Keeping(s.Reads)
		s.Output = kept.Output
		s.OutputError = kept.OutputError
	}
	switch {
	case result.Error != "":
		e.retry(s, result)
	case s.Reported:
		e.setPhase(s, accepted)
	case s.row.Confirm != "":
		e.awaitConfirmingSymptom(s)
	case e.view.Safety().Confirm && e.effectOf(s) == notShown:
		e.noteWakeSent(s)
		e.setPhase(s, confirming)
		e.confirming[s.Subject] = append(e.confirming[s.Subject], s)
	default:
		e.finish(s, knowledge.Done, "")
	}
}

// timeOut looks at the world, since no answer means only that the effect is unknown.
func (e *Executor) timeOut(s *step) {
	timeout := format(e.timeout(s))
	switch {
	case s.Phase == clearing:
		e.finish(s, knowledge.Failed, "the effector reported success, but "+e.notCleared(s, e.timeout(s)))
	case s.evicts() && s.Phase != confirming:
		e.finish(s, knowledge.Failed, "it had not moved within "+timeout)
	case e.effectOf(s) == shown:
		e.finish(s, knowledge.Done, "no answer came, but sensors show the effect")
	case s.Phase == confirming:
		e.finish(s, knowledge.Failed, "the effector reported success, but no sensor showed the effect within "+timeout)
	case s.migrates() && e.migrationProgress(s) != "":
		e.finish(s, knowledge.Failed, "it had not moved within "+timeout+", and is called off"+e.migrationProgress(s))
	default:
		e.finish(s, knowledge.Failed, "no answer within "+timeout+", so its effect is unknown")
	}
}

// handleFacts follows what sensors report.
func (e *Executor) handleFacts(facts *knowledge.Facts) {
	for _, report := range facts.Reports {
		s := e.unfinished[report.Action]
		switch {
		case s == nil || !s.underWay() || !s.Reported:
		case report.Error != "":
			e.finish(s, knowledge.Failed, report.Error)
		default:
			e.finish(s, knowledge.Done, "")
		}
	}
	for _, host := range facts.Hosts {
		if host.State != "" && host.State != knowledge.HostOn {
			e.loseHost(host)
		}
	}
	e.confirm(facts)
	if e.view.TaskCount() > 0 && slices.ContainsFunc(facts.Hosts, e.hasJustComeOn) {
		e.stopWaitingForOverdue()
	}
	for _, host := range facts.Hosts {
		e.liftCordon(host.Name, "")
		e.wakeStraggler(host.Name)
	}
}

func (e *Executor) hasJustComeOn(fact knowledge.HostFact) bool {
	host := e.view.Host(fact.Name)
	return fact.State == knowledge.HostOn && host != nil && host.Since.Equal(e.now) && !host.Found
}

// stopWaitingForOverdue drops the steps that are to bring a task to a host whose boot is overdue, so
// that the planner can send it elsewhere. The boot goes on, and so does the lifting of its cordon.
func (e *Executor) stopWaitingForOverdue() {
	var waiting []*step
	for _, s := range e.unfinished {
		if s.WaitsFor == 0 {
			continue
		}
		if host := e.host(s.Arrives()); host != nil && host.Overdue(e.now) {
			waiting = append(waiting, s)
		}
	}
	slices.SortFunc(waiting, byID)
	for _, s := range waiting {
		if e.unfinished[s.ID] != nil {
			e.finish(s, knowledge.Dropped, s.Arrives()+knowledge.ReasonOverdue)
		}
	}
}

// loseHost ends the steps that need a host which is not on, or that wait for word of one which was removed.
func (e *Executor) loseHost(host knowledge.HostFact) {
	if host.State == knowledge.HostRemoved {
		reason := host.Name + " was removed before a sensor showed the effect"
		for len(e.confirming[host.Name]) > 0 {
			e.finish(e.confirming[host.Name][0], knowledge.Failed, reason)
		}
		e.recheckHeld = true
	}
	for _, s := range e.needing(host.Name) {
		reason := fmt.Sprintf("its host %s is %s", host.Name, host.State)
		if s.underWay() {
			e.finish(s, knowledge.Failed, reason)
		} else if e.unfinished[s.ID] != nil {
			e.finish(s, knowledge.Dropped, reason)
		}
	}
}

// needing returns the unfinished steps that need a host, those that wait for no other first.
func (e *Executor) needing(host string) []*step {
	if e.needed[host] == 0 {
		return nil
	}
	var steps []*step
	for _, s := range e.unfinished {
		if slices.Contains(s.Needs, host) {
			steps = append(steps, s)
		}
	}
	slices.SortFunc(steps, func(a, b *step) int {
		return cmp.Or(falseFirst(a.WaitsFor > 0, b.WaitsFor > 0), cmp.Compare(a.ID, b.ID))
	})
	return steps
}

// confirm ends the steps whose effect some facts report.
func (e *Executor) confirm(facts *knowledge.Facts) {
	if len(e.confirming) == 0 {
		return
	}
	var steps []*step
	for _, host := range facts.Hosts {
		steps = append(steps, e.confirming[host.Name]...)
	}
	for _, task := range facts.Tasks {
		steps = append(steps, e.confirming[task.Name]...)
	}
	for _, s := range steps {
		if e.unfinished[s.ID] != nil && e.effectOf(s) != notShown {
			e.finish(s, knowledge.Done, "")
		}
	}
}

// alreadyDone reports whether a step that is about to start has its effect. An attempt that failed
// may have worked all the same, a host that is wanted on may still be, and a scheduler moves tasks
// by itself.
func (e *Executor) alreadyDone(s *step) bool {
	mayBeDone := s.Attempts > 0
	switch {
	case s.evicts():
		// Once it has been sent, only the effector knows whether the task found a new home.
		mayBeDone = s.Attempts == 0
	case s.row.Effect == knowledge.EffectTaskPlaced, s.addsHost() && s.run.plan.Strategy != "":
		mayBeDone = true
	}
	return mayBeDone && e.effectOf(s) == shown
}

// visibility is what sensors say of a step's effect.
type visibility int

const (
	invisible visibility = iota // no sensor would report it
	notShown
	shown
)

func shownIf(condition bool) visibility {
	if condition {
		return shown
	}
	return notShown
}

func (e *Executor) effectOf(s *step) visibility {
	switch s.row.Subject {
	case knowledge.SubjectHost:
		return effectOnHost(s, e.view.Host(s.Subject))
	case knowledge.SubjectTask:
		return effectOnTask(s, e.view.Task(s.Subject))
	default:
		return invisible
	}
}

func effectOnHost(s *step, host *knowledge.Host) visibility {
	// Sensors report a speed only as a fraction, never in kilohertz.
	if host == nil || s.With.Get(knowledge.ArgKHz).Known() {
		return invisible
	}
	switch s.row.Effect {
	case knowledge.EffectHostOn:
		return shownIf(host.State == knowledge.HostOn)
	case knowledge.EffectHostOff: // a scheduler may wake it at once
		return shownIf(host.State == knowledge.HostOff || host.State == knowledge.HostBooting)
	case knowledge.EffectCordoned, knowledge.EffectUncordoned:
		return shownIf(host.Cordoned() == s.cordons())
	case knowledge.EffectSoftCordoned:
		return shownIf(host.SoftCordoned())
	case knowledge.EffectSoftUncordoned:
		return shownIf(!host.SoftCordoned())
	case knowledge.EffectSpeedSet:
		const tolerance = 0.01
		speed, _ := s.With.Speed()
		return shownIf(math.Abs(host.Speed-speed) <= tolerance)
	default:
		return invisible
	}
}

func effectOnTask(s *step, task *knowledge.Task) visibility {
	switch effect := s.row.Effect; {
	case effect == knowledge.EffectTaskEvicted:
		return shownIf(task == nil || task.Host != s.Leaves())
	case effect == knowledge.EffectTaskPlaced:
		return shownIf(task == nil || task.State != knowledge.TaskWaiting)
	case task == nil:
		return invisible
	case s.row.Copies():
		return shownIf(task.Host == s.Arrives())
	case effect == knowledge.EffectTaskRunning:
		return shownIf(task.State == knowledge.TaskRunning)
	case effect == knowledge.EffectTaskStopped:
		return shownIf(task.State != knowledge.TaskRunning)
	case effect == knowledge.EffectTaskDeleted:
		return shownIf(task.Host == "")
	default:
		return invisible
	}
}
