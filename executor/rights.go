package executor

import (
	"errors"
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

func (e *Executor) refuseUnlisted(s *step) {
	e.finish(s, knowledge.Refused, fmt.Sprintf("no effector lists the action %q", s.Do))
}

// modeOf returns the effector's mode, as the limits change it for a step.
func (e *Executor) modeOf(s *step) knowledge.Mode {
	return e.view.ModeOfStep(s.Step, s.Shrinks)
}

// serves reports whether the step is an action, or has no use without it.
func (s *step) serves(action string) bool {
	return s.Do == action || s.cordons() && s.Shrinks != "" && action == knowledge.DoPowerOff
}

// checkRights returns why no wait would allow a step.
func (e *Executor) checkRights(s *step, mode knowledge.Mode) error {
	if mode == knowledge.ModeApprove && !s.run.Approved && !s.restores() {
		return errors.New("it needs approval now, which its plan began without")
	}
	if host := e.host(s.Shrinks); host != nil && e.standing(host).Protection().Cause == knowledge.CauseProtected {
		return fmt.Errorf("%s is protected", host.Name)
	}
	if s.interruptsTask() {
		if task := e.view.Task(s.Subject); task != nil && e.view.Safety().Protects(task.Name, task.Labels) {
			return fmt.Errorf("%s is protected", task.Name)
		}
	}
	if s.servesOrderFor(s.Shrinks) {
		// The loop's own plan would wait for the reserve. Whoever gave an order is better told at once.
		if obstacle := e.capacityLimit(s); obstacle.Cause.IsReserve() {
			return errors.New(obstacle.Reason)
		}
	}
	return e.checkNotTakenOver(s)
}

// checkNotTakenOver returns an error if a step touches a host that someone else has drained or switched off.
func (e *Executor) checkNotTakenOver(s *step) error {
	touched := ""
	switch {
	case s.row.Copies():
		touched = s.Arrives()
	case s.addsHost() && s.servesOrderFor(s.Subject): // an operator may wake what someone else switched off
	case s.row.Subject == knowledge.SubjectHost && !s.row.LiftsMark():
		touched = s.Subject
	}
	for _, name := range []string{s.Shrinks, touched} {
		host := e.host(name)
		if host == nil {
			continue
		}
		if obstacle := e.standing(host).TakenOver(); obstacle.Blocks() {
			return fmt.Errorf("%s is left alone: %s", name, obstacle.Reason)
		}
	}
	return nil
}

// host returns a host, or nil. Most steps name none, and this spares them the lookup.
func (e *Executor) host(name string) *knowledge.Host {
	if name == "" {
		return nil
	}
	return e.view.Host(name)
}

func (e *Executor) standing(host *knowledge.Host) knowledge.Standing {
	return e.view.Standing(host, e.now)
}
