package knowledge

import (
	"maps"
	"slices"
	"time"
)

// applyEffect records what an action is known to have changed. The next step of a plan then
// need not wait for a sensor, and a sensor that disagrees later still has the last word.
func (v *View) applyEffect(action *Action, now time.Time) {
	if action.Filled {
		v.applyFilling(action)
	}
	row := v.ActionType(action.Name)
	v.spend(action, row.Capacity, now)
	switch {
	case row.Subject == SubjectHost && v.Host(action.Subject) != nil:
		v.startTiming(action, row.Effect, now)
		v.notePower(action, row, now)
		if action.State == Done {
			v.applyToHost(action, row.Effect, now)
		}
	case row.Subject == SubjectTask && v.Task(action.Subject) != nil:
		if row.Effect == EffectTaskMigrated {
			v.noteMove(v.Task(action.Subject), action, now)
		}
		v.applyToTask(action, row)
	case action.Name == DoLaunch:
		v.trackLaunch(action)
	}
}

func (v *View) applyToHost(action *Action, effect Effect, now time.Time) {
	switch effect {
	case EffectHostOn:
		v.updateHost(HostFact{Name: action.Subject, State: HostOn}, now)
	case EffectHostOff:
		v.updateHost(HostFact{Name: action.Subject, State: HostOff}, now)
	case EffectSpeedSet:
		speed, _ := action.With.Speed()
		v.updateHost(HostFact{Name: action.Subject, Speed: speed}, now)
	case EffectCordoned, EffectUncordoned:
		v.setMark(v.Host(action.Subject), LabelCordoned, effect == EffectCordoned)
	case EffectSoftCordoned, EffectSoftUncordoned:
		v.setMark(v.Host(action.Subject), LabelSoftCordoned, effect == EffectSoftCordoned)
	default:
	}
}

func (v *View) setMark(host *Host, label string, marked bool) {
	if (host.Labels[label] == "true") == marked {
		return
	}
	labels := map[string]string{}
	maps.Copy(labels, host.Labels)
	if marked {
		labels[label] = "true"
	} else {
		delete(labels, label)
	}
	v.editHost(host.Name, func(h *Host) { h.Labels = labels })
}

// notePower keeps a host's record of what the loop has tried to do to it.
func (v *View) notePower(action *Action, row *ActionType, now time.Time) {
	begins := action.State == Started && action.Attempt == 1
	fellShort := action.Ended() && action.State != Done
	switchesOff, wakes := row.Effect == EffectHostOff, row.Capacity == AddsHost
	if wakes {
		v.noteWake(action, now)
	}
	switch {
	case switchesOff && begins:
		v.editHost(action.Subject, func(h *Host) { h.Sleep = SleepAsked })
	case switchesOff && fellShort && action.Attempt > 0:
		v.editHost(action.Subject, func(h *Host) { h.Sleep, h.Doubted = SleepInDoubt, now })
	case wakes && begins && len(v.safety.Budgets) > 0:
		tooOld := func(boot time.Time) bool { return now.Sub(boot) >= day }
		v.editHost(action.Subject, func(h *Host) {
			h.Boots = append(slices.DeleteFunc(slices.Clone(h.Boots), tooOld), now)
		})
	case wakes && fellShort && (action.State == Failed || v.isWakeAll(action)):
		reason := action.Reason
		if action.State == Observed {
			reason = "its " + action.Name + " is only observed"
		}
		v.editHost(action.Subject, func(h *Host) { h.SetAside = reason })
	}
}

// failingCalls is for how long the calls to wake a host may fail before it is overdue.
const failingCalls = time.Minute

// noteWake keeps the times by which a boot is judged overdue.
func (v *View) noteWake(action *Action, now time.Time) {
	host := v.Host(action.Subject)
	switch {
	case action.Ended() && action.Attempt > 0:
		v.editHost(host.Name, func(h *Host) {
			h.Woken = time.Time{}
			h.Stalled = time.Time{}
		})
	case action.State != Started:
	case action.Attempt == 1:
		v.editHost(host.Name, func(h *Host) { h.Woken = now })
	case host.Stalled.IsZero() && now.Sub(host.Woken) >= failingCalls:
		v.editHost(host.Name, func(h *Host) { h.Stalled = now })
	}
}

func (v *View) isWakeAll(action *Action) bool {
	plan := v.Plan(action.Cause)
	return plan != nil && plan.Ordered && plan.HostOrder() == ""
}

func (v *View) applyToTask(action *Action, row *ActionType) {
	before := v.Task(action.Subject)
	task := *before
	if row.Copies() {
		task.Target = v.trackCopy(before, action)
	}
	if action.State == Done {
		task.apply(row.Effect, action.With)
	}
	if task.State != before.State || task.Host != before.Host || task.Target != before.Target {
		v.replaceTask(before, &task)
	}
}

func (t *Task) apply(effect Effect, with Data) {
	switch effect {
	case EffectTaskMigrated:
		t.Host = with.Host()
	case EffectTaskInstalled:
		t.State, t.Host = TaskStopped, with.Host()
	case EffectTaskRunning:
		t.State = TaskRunning
	case EffectTaskStopped:
		t.State = TaskStopped
	case EffectTaskDeleted:
		t.State, t.Host = TaskWaiting, ""
	case EffectTaskEvicted:
		if t.Host == with.From() { // otherwise a task of that name elsewhere has taken its place
			t.State = TaskFinished
		}
	default:
	}
}

// doubtSamples is for how many load samples the target of a failed copy stays reserved, where
// effects are confirmed. The copy may be going on all the same, if its answer was lost or wrong.
// Samples are counted, since a clock can jump.
const doubtSamples = 3

// trackCopy follows an action that copies a task, and returns the host on which it now reserves room.
func (v *View) trackCopy(task *Task, action *Action) string {
	switch {
	case action.State == Done:
		delete(v.control.Doubts, task.Name)
		return ""
	case action.State == Started:
		delete(v.control.Doubts, task.Name)
		if destination := action.With.Host(); destination != task.Host {
			return destination
		}
	case action.Attempt == 0:
	case !v.safety.Confirm:
		return ""
	case action.Ended():
		put(&v.control.Doubts, task.Name, 0)
	}
	return task.Target
}

// isDown reports whether a host is known to be off or failed.
func (v *View) isDown(name string) bool {
	host := v.Host(name)
	return host != nil && (host.State == HostOff || host.State == HostFailed)
}

// noteLoad follows a host's load sample, and counts it against the failed copies to that host. If
// their target is down, the samples of their source count.
func (v *View) noteLoad(sampled string, now time.Time) {
	v.control.LastLoad = now
	for name, samples := range v.control.Doubts {
		switch task := v.Task(name); {
		case task == nil || task.Target == "":
			delete(v.control.Doubts, name)
		case task.Migration.Active: // a sensor will say when it has ended
		case task.Target != sampled && (task.Host != sampled || !v.isDown(task.Target)):
		case samples+1 < doubtSamples:
			v.control.Doubts[name]++
		default:
			after := *task
			after.Target = ""
			v.replaceTask(task, &after)
			delete(v.control.Doubts, name)
		}
	}
}
