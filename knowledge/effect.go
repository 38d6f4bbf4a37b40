package knowledge

import "time"

// applyEffect records what an action is known to have changed. The next step of a plan then
// need not wait for a sensor, and a sensor that disagrees later still has the last word.
func (v *View) applyEffect(action *Action, now time.Time) {
	switch action.Name {
	case DoInstall, DoStart, DoStop, DoDelete, DoMigrate:
		if before := v.Task(action.Subject); before != nil {
			if after := taskAfter(*before, action); after.placement() != before.placement() {
				v.replaceTask(before, &after)
			}
		}
	case DoPowerOn, DoPowerOff, DoSetFrequency:
		if action.State == Done && v.Host(action.Subject) != nil {
			v.updateHost(hostAfter(action), now)
		}
	}
}

func (t *Task) placement() [3]string { return [...]string{string(t.State), t.Host, t.Target} }

func taskAfter(task Task, action *Action) Task {
	host, _ := action.With.Get("host").Text()
	copies := action.Name == DoInstall || action.Name == DoMigrate
	switch {
	case copies && action.State == Started && host != task.Host:
		task.Target = host
	case copies && action.State == Failed:
		task.Target = ""
	case action.State != Done:
	case action.Name == DoMigrate:
		task.Host, task.Target = host, ""
	case action.Name == DoInstall:
		task.State, task.Host, task.Target = TaskStopped, host, ""
	case action.Name == DoStart:
		task.State = TaskRunning
	case action.Name == DoStop:
		task.State = TaskStopped
	case action.Name == DoDelete:
		task.State, task.Host = TaskWaiting, ""
	}
	return task
}

func hostAfter(action *Action) HostFact {
	fact := HostFact{Name: action.Subject}
	switch action.Name {
	case DoPowerOn:
		fact.State = HostOn
	case DoPowerOff:
		fact.State = HostOff
	default:
		fact.Speed, _ = action.With.Get("speed").Number()
	}
	return fact
}
