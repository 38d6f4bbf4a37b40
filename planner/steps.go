package planner

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// bookings are the unfinished steps that later steps may have to wait for, by host.
type bookings struct {
	power map[string]knowledge.ID
	// marks set or lift a soft cordon.
	marks      map[string]knowledge.ID
	departures map[string][]departure
}

// departure is a task that holds room on a host until a step ends.
type departure struct {
	step  knowledge.ID
	holds knowledge.Resources
	// apart and service are the task's labels of those names.
	apart, service string
}

func departureOf(step knowledge.ID, holds knowledge.Resources, constraints *knowledge.Constraints) departure {
	return departure{step, holds, constraints.Apart, constraints.Service}
}

// bars reports whether a task may not arrive until this one has gone.
func (d departure) bars(task *simbridge.Task) bool {
	mustBeApart := d.apart != "" && knowledge.ShareGroup(d.apart, task.Apart)
	isReplica := d.service != "" && d.service == task.Service && task.Host != nil
	return mustBeApart || isReplica
}

func newBookings() *bookings {
	return &bookings{
		power: map[string]knowledge.ID{}, marks: map[string]knowledge.ID{}, departures: map[string][]departure{},
	}
}

func (b *bookings) depart(host string, leaving departure) {
	b.departures[host] = append(b.departures[host], leaving)
}

// switching returns the step that is switching the host on or off, if any.
func (b *bookings) switching(host *simbridge.Host) []knowledge.ID {
	if step, ok := b.power[host.Name]; ok {
		return []knowledge.ID{step}
	}
	return nil
}

// beforeArrival returns the steps that must end before the host can take the task: its boot,
// as many departures as the task needs to fit, and that of any task it must be apart from.
func (b *bookings) beforeArrival(host *simbridge.Host, task *simbridge.Task) []knowledge.ID {
	var free knowledge.Resources
	free.Add(host.Free())
	for _, leaving := range b.departures[host.Name] {
		free.Take(leaving.holds) // the model counts it as gone
	}
	after := b.switching(host)
	for _, leaving := range b.departures[host.Name] {
		if !task.Needs().Fits(free) || leaving.bars(task) {
			after = append(after, leaving.step)
			free.Add(leaving.holds)
		}
	}
	return after
}

// beforePowerOff returns the steps that must end before the host is empty and on.
func (b *bookings) beforePowerOff(host *simbridge.Host) []knowledge.ID {
	after := b.switching(host)
	for _, leaving := range b.departures[host.Name] {
		after = append(after, leaving.step)
	}
	return after
}

// stepWriter turns changes into the steps of a plan.
type stepWriter struct {
	view      *knowledge.View
	plan      *knowledge.Plan
	booked    *bookings
	placement knowledge.Placement
	// marks are the plan's steps that set or lift a soft cordon.
	marks []knowledge.ID
}

// write adds the steps for a change that the model has not seen yet.
func (w *stepWriter) write(change simbridge.Change) {
	host := change.Host
	switch change.Verb {
	case simbridge.Put:
		w.put(change.Task, host)
	case simbridge.PowerOn:
		wake := w.add(knowledge.DoPowerOn, host.Name, nil, host.Boot.Duration, w.booked.switching(host))
		w.booked.power[host.Name] = wake.ID
	case simbridge.PowerOff:
		stop := w.add(knowledge.DoPowerOff, host.Name, nil, host.Stop.Duration, w.booked.beforePowerOff(host))
		w.booked.power[host.Name] = stop.ID
	case simbridge.SetSpeed:
		w.add(knowledge.DoSetFrequency, host.Name, atSpeed(change), 0, w.booked.switching(host))
	case simbridge.SoftCordon:
		w.mark(knowledge.DoSoftCordon, host)
	case simbridge.SoftUncordon:
		w.mark(knowledge.DoSoftUncordon, host)
	}
}

// mark sets or lifts a soft cordon, after any earlier step that does.
func (w *stepWriter) mark(do string, host *simbridge.Host) {
	var after []knowledge.ID
	if earlier, marking := w.booked.marks[host.Name]; marking {
		after = append(after, earlier)
	}
	step := w.add(do, host.Name, nil, 0, after)
	w.booked.marks[host.Name] = step.ID
	w.marks = append(w.marks, step.ID)
}

// steering returns the steps that must end for the scheduler to favour a host.
func (w *stepWriter) steering(to *simbridge.Host) []knowledge.ID {
	if step, marking := w.booked.marks[to.Name]; marking && !slices.Contains(w.marks, step) {
		return append(slices.Clone(w.marks), step)
	}
	return w.marks
}

// shrinkAfterWakes has a plan that switches a host off begin with its wakes, since the budgets may
// let that host go only once the others are on.
func (w *stepWriter) shrinkAfterWakes() {
	if !slices.ContainsFunc(w.plan.Steps, switchesOff) {
		return
	}
	var wakes []knowledge.ID // those so far, so that no step comes to wait for a later one
	for i := range w.plan.Steps {
		step := &w.plan.Steps[i]
		if step.Do == knowledge.DoPowerOn {
			wakes = append(wakes, step.ID)
		}
		if !switchesOff(*step) && step.Leaves() == "" {
			continue
		}
		for _, wake := range wakes {
			if !slices.Contains(step.After, wake) {
				step.After = append(step.After, wake)
			}
		}
	}
}

func switchesOff(step knowledge.Step) bool { return step.Do == knowledge.DoPowerOff }

// put places or moves a task. Nothing happens to the task until its destination is ready.
func (w *stepWriter) put(task *simbridge.Task, to *simbridge.Host) {
	after := w.booked.beforeArrival(to, task)
	delegated := w.placement == knowledge.PlacementDelegated
	switch {
	case task.Host == nil && delegated:
		w.add(knowledge.DoPlace, task.Name, onHost(to), 0, after)
	case task.Host == nil:
		w.install(task, to, after)
	case delegated:
		w.move(knowledge.DoEvict, task, to, append(after, w.steering(to)...))
	case w.placement == knowledge.PlacementLive:
		w.move(knowledge.DoMigrate, task, to, after)
	default:
		removed := w.remove(task, after)
		w.install(task, to, []knowledge.ID{removed})
	}
}

// move takes a task to another host in one step.
func (w *stepWriter) move(do string, task *simbridge.Task, to *simbridge.Host, after []knowledge.ID) {
	with := append(knowledge.Data{{Name: knowledge.ArgFrom, Value: knowledge.String(task.Host.Name)}}, onHost(to)...)
	move := w.add(do, task.Name, with, w.view.SlowTransferTime(task.Memory, w.view.Host(to.Name)), after)
	w.booked.depart(task.Host.Name, departureOf(move.ID, task.Needs(), task.Constraints))
}

// remove stops and deletes a task, and returns the step after which it is on no host.
func (w *stepWriter) remove(task *simbridge.Task, after []knowledge.ID) knowledge.ID {
	from := task.Host
	stop := w.add(knowledge.DoStop, task.Name, onHost(from), 0, after)
	addUndo(stop, 0)
	deletion := w.add(knowledge.DoDelete, task.Name, onHost(from), 0, []knowledge.ID{stop.ID})
	addUndo(deletion, from.TransferTime(task.Memory))
	w.booked.depart(from.Name, departureOf(deletion.ID, task.Needs(), task.Constraints))
	return deletion.ID
}

// install copies a task to a host and starts it there.
func (w *stepWriter) install(task *simbridge.Task, to *simbridge.Host, after []knowledge.ID) {
	install := w.add(knowledge.DoInstall, task.Name, onHost(to), to.TransferTime(task.Memory), after)
	addUndo(install, 0)
	start := w.add(knowledge.DoStart, task.Name, onHost(to), 0, []knowledge.ID{install.ID})
	start.Settles = true
}

// add appends a step that is expected to take some time. The result is valid until the next add.
func (w *stepWriter) add(
	do, subject string, with knowledge.Data, expected knowledge.Seconds, after []knowledge.ID,
) *knowledge.Step {
	index := len(w.plan.Steps)
	w.plan.Steps = append(w.plan.Steps, knowledge.Step{
		ID: stepID(w.plan.ID, index), Do: do, Subject: subject, With: with,
		After: after, Timeout: knowledge.TimeAllowed(expected),
	})
	return &w.plan.Steps[index]
}

// addUndo gives a step its opposite, so that a move which fails half-way puts its task back.
func addUndo(step *knowledge.Step, expected knowledge.Seconds) {
	step.Undo = &knowledge.Step{
		ID: stepID(step.ID, 0), Do: knowledge.BuiltInAction(step.Do).Undo, Subject: step.Subject, With: step.With,
		Timeout: knowledge.TimeAllowed(expected),
	}
}

func atSpeed(change simbridge.Change) knowledge.Data {
	speed := change.Host.Frequency(change.Speed).Speed
	return knowledge.Data{{Name: knowledge.ArgSpeed, Value: knowledge.Number(speed)}}
}

func onHost(host *simbridge.Host) knowledge.Data {
	return knowledge.Data{{Name: knowledge.ArgHost, Value: knowledge.String(host.Name)}}
}
