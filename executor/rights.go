package executor

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// modeOf returns the effector's mode, as far as the limits lower it for a step.
func (e *Executor) modeOf(s *step, effector knowledge.Effector) knowledge.Mode {
	mode := effector.Mode
	for _, limit := range e.view.Safety().Modes {
		applies := func(name string) bool {
			var labels map[string]string
			if host := e.view.Host(name); host != nil {
				labels = host.Labels
			}
			return limit.Hosts.Picks(name, labels) && (limit.Except == nil || !limit.Except.Picks(name, labels))
		}
		lowers := mode == knowledge.ModeAct || !limit.Mode.Acts()
		if lowers && (len(limit.Actions) == 0 || slices.ContainsFunc(limit.Actions, s.serves)) && slices.ContainsFunc(e.concerned(s), applies) {
			mode = limit.Mode
		}
	}
	return mode
}

// serves reports whether the step is an action, or has no use without it.
func (s *step) serves(action string) bool {
	return s.Do == action || s.Do == knowledge.DoCordon && s.Shrinks != "" && action == knowledge.DoPowerOff
}

// concerned returns the hosts that a task's step is between, and otherwise its subject.
func (e *Executor) concerned(s *step) []string {
	var hosts []string
	if task := e.view.Task(s.Subject); task != nil {
		destination, _ := s.With.Get("host").Text()
		hosts = slices.DeleteFunc([]string{task.Host, destination}, func(name string) bool { return name == "" })
	}
	if len(hosts) == 0 {
		return []string{s.Subject}
	}
	return hosts
}

// forbidden returns why no wait would allow a step, or "".
func (e *Executor) forbidden(s *step, mode knowledge.Mode) string {
	safety := e.view.Safety()
	if mode == knowledge.ModeApprove && !s.run.Approved && !s.run.plan.Ordered && !s.Undoes {
		return "it needs approval now, which its plan began without"
	}
	if host := e.hostOf(s.Shrinks); host != nil && safety.Protects(host.Name, host.Labels) {
		return host.Name + " is protected"
	}
	touched := []string{s.Shrinks}
	switch s.Do {
	case knowledge.DoStop, knowledge.DoMigrate, knowledge.DoInstall, knowledge.DoEvict:
		if task := e.view.Task(s.Subject); task != nil && s.Do != knowledge.DoInstall && safety.Protects(task.Name, task.Labels) {
			return task.Name + " is protected"
		}
		if destination, _ := s.With.Get("host").Text(); s.Do != knowledge.DoStop && s.Do != knowledge.DoEvict {
			touched = append(touched, destination)
		}
	case knowledge.DoPowerOn, knowledge.DoSetFrequency, knowledge.DoSetGovernor, knowledge.DoCordon:
		touched = append(touched, s.Subject)
	}
	for _, name := range touched {
		if host := e.hostOf(name); host != nil {
			if reason := safety.LeftAlone(host); reason != "" {
				return name + " is left alone: " + reason
			}
		}
	}
	return ""
}

func (e *Executor) hostOf(name string) *knowledge.Host {
	if name == "" {
		return nil
	}
	return e.view.Host(name)
}
