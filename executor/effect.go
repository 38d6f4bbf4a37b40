package executor

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// effect reports whether a step has an effect that sensors report, and whether they show it.
func effect(view *knowledge.View, step *knowledge.Step) (visible, shown bool) {
	switch step.Do {
	case knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoSetFrequency, knowledge.DoCordon, knowledge.DoUncordon:
		host := view.Host(step.Subject)
		visible = host != nil && !step.With.Get("khz").Known() // sensors report a speed only as a fraction
		return visible, visible && hostShows(host, step)
	case knowledge.DoMigrate, knowledge.DoInstall, knowledge.DoStart, knowledge.DoStop, knowledge.DoDelete:
		task := view.Task(step.Subject)
		return task != nil, task != nil && taskShows(task, step)
	case knowledge.DoEvict:
		task := view.Task(step.Subject)
		return true, task == nil || task.Host != step.Leaves()
	case knowledge.DoPlace:
		task := view.Task(step.Subject)
		return true, task == nil || task.State != knowledge.TaskWaiting
	default:
		return false, false
	}
}

func taskShows(task *knowledge.Task, step *knowledge.Step) bool {
	host, _ := step.With.Get("host").Text()
	switch step.Do {
	case knowledge.DoMigrate, knowledge.DoInstall:
		return task.Host == host
	case knowledge.DoStart:
		return task.State == knowledge.TaskRunning
	case knowledge.DoStop:
		return task.State != knowledge.TaskRunning
	default:
		return task.Host == ""
	}
}

func hostShows(host *knowledge.Host, step *knowledge.Step) bool {
	switch step.Do {
	case knowledge.DoPowerOn:
		return host.State == knowledge.HostOn
	case knowledge.DoPowerOff:
		return host.State == knowledge.HostOff || host.State == knowledge.HostBooting // a scheduler may wake it at once
	case knowledge.DoCordon, knowledge.DoUncordon:
		return host.Cordoned() == (step.Do == knowledge.DoCordon)
	default:
		const tolerance = 0.01
		speed, _ := step.With.Get("speed").Number()
		return math.Abs(host.Speed-speed) <= tolerance
	}
}

func tookEffect(view *knowledge.View, step *knowledge.Step) bool {
	_, shown := effect(view, step)
	return shown
}

func awaitsEffect(view *knowledge.View, step *knowledge.Step) bool {
	visible, shown := effect(view, step)
	return visible && !shown
}

// needless reports whether a step that is about to start has its effect already. An attempt that
// failed may have worked all the same, a host that is wanted on may still be, and a scheduler
// moves tasks by itself.
func needless(view *knowledge.View, s *step) bool {
	switch s.Do {
	case knowledge.DoEvict:
		// Once it has been sent, only the effector knows whether the task found a new home.
		return s.Attempts == 0 && tookEffect(view, s.Step)
	case knowledge.DoPlace:
		return tookEffect(view, s.Step)
	default:
		return (s.Attempts > 0 || s.Do == knowledge.DoPowerOn && s.run.plan.Strategy != "") && tookEffect(view, s.Step)
	}
}
