package executor

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// effect reports whether a step has an effect that sensors report, and whether they show it.
func effect(view *knowledge.View, step *knowledge.Step) (visible, shown bool) {
	switch step.Do {
	case knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoSetFrequency:
		host := view.Host(step.Subject)
		return host != nil, host != nil && hostShows(host, step)
	case knowledge.DoMigrate, knowledge.DoInstall, knowledge.DoStart, knowledge.DoStop, knowledge.DoDelete:
		task := view.Task(step.Subject)
		return task != nil, task != nil && taskShows(task, step)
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
		return host.State == knowledge.HostOff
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
