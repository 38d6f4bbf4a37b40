package planner

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// bookings are the unfinished steps that later steps may have to wait for, by host.
type bookings struct {
	power      map[string]knowledge.ID
	departures map[string][]departure
}

// departure is a task whose memory a host holds until a step ends.
type departure struct {
	step   knowledge.ID
	memory knowledge.Megabytes
	// apart is the task's anti-affinity label.
	apart string
}

func newBookings() *bookings {
	return &bookings{power: map[string]knowledge.ID{}, departures: map[string][]departure{}}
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
// as many departures as the task's memory needs, and that of any task it must be apart from.
func (b *bookings) beforeArrival(host *simbridge.Host, task *simbridge.Task) []knowledge.ID {
	after := b.switching(host)
	apart := task.Labels[knowledge.LabelApart]
	if host.Memory == 0 && apart == "" {
		return after
	}
	held := host.Held + task.Memory
	for _, leaving := range b.departures[host.Name] {
		held += leaving.memory
	}
	for _, leaving := range b.departures[host.Name] {
		if host.Memory != 0 && held > host.Memory || apart != "" && leaving.apart == apart {
			after, held = append(after, leaving.step), held-leaving.memory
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

// patience is added to twice a step's expected time to give its timeout.
const patience knowledge.Seconds = 300

// stepWriter turns changes into the steps of a plan.
type stepWriter struct {
	plan   *knowledge.Plan
	booked *bookings
	// live says that tasks can migrate, and delegated that the cluster's own scheduler places them.
	live, delegated bool
}

// write adds the steps for a change that the model has not seen yet.
func (w *stepWriter) write(change simbridge.Change) {
	switch host := change.Host; change.Verb {
	case simbridge.Put:
		w.put(change.Task, host)
	case simbridge.PowerOn:
		w.booked.power[host.Name] = w.add(knowledge.DoPowerOn, host.Name, nil, host.Boot.Duration, w.booked.switching(host)...)
	case simbridge.PowerOff:
		w.booked.power[host.Name] = w.add(knowledge.DoPowerOff, host.Name, nil, host.Stop.Duration, w.booked.beforePowerOff(host)...)
	case simbridge.SetSpeed:
		with := knowledge.Data{{Name: "speed", Value: knowledge.Number(host.Frequency(change.Speed).Speed)}}
		w.add(knowledge.DoSetFrequency, host.Name, with, 0, w.booked.switching(host)...)
	}
}

// put places or moves a task. Nothing happens to the task until its destination is ready.
func (w *stepWriter) put(task *simbridge.Task, to *simbridge.Host) {
	after, transfer := w.booked.beforeArrival(to, task), to.TransferTime(task.Memory)
	if task.Host == nil && w.delegated {
		w.add(knowledge.DoPlace, task.Name, knowledge.Data{hostField("host", to)}, 0, after...)
		return
	}
	if from := task.Host; from != nil {
		apart := task.Labels[knowledge.LabelApart]
		if w.live || w.delegated {
			do, with := knowledge.DoMigrate, knowledge.Data{hostField("from", from), hostField("host", to)}
			if w.delegated {
				do = knowledge.DoEvict
			}
			w.booked.depart(from.Name, departure{w.add(do, task.Name, with, transfer, after...), task.Memory, apart})
			return
		}
		with := knowledge.Data{hostField("host", from)}
		stopped := w.add(knowledge.DoStop, task.Name, with, 0, after...)
		w.undoneBy(knowledge.DoStart, 0)
		deleted := w.add(knowledge.DoDelete, task.Name, with, 0, stopped)
		w.undoneBy(knowledge.DoInstall, from.TransferTime(task.Memory))
		w.booked.depart(from.Name, departure{deleted, task.Memory, apart})
		after = []knowledge.ID{deleted}
	}
	with := knowledge.Data{hostField("host", to)}
	installed := w.add(knowledge.DoInstall, task.Name, with, transfer, after...)
	w.undoneBy(knowledge.DoDelete, 0)
	w.add(knowledge.DoStart, task.Name, with, 0, installed)
	w.plan.Steps[len(w.plan.Steps)-1].Settles = true
}

// undoneBy gives the last step its opposite, so that a move which fails half-way puts its task back.
func (w *stepWriter) undoneBy(do string, expected knowledge.Seconds) {
	last := &w.plan.Steps[len(w.plan.Steps)-1]
	last.Undo = &knowledge.Step{ID: stepID(last.ID, 0), Do: do, Subject: last.Subject, With: last.With, Timeout: 2*expected + patience}
}

func (w *stepWriter) add(do, subject string, with knowledge.Data, expected knowledge.Seconds, after ...knowledge.ID) knowledge.ID {
	id := stepID(w.plan.ID, len(w.plan.Steps))
	w.plan.Steps = append(w.plan.Steps, knowledge.Step{
		ID: id, Do: do, Subject: subject, With: with, After: after, Timeout: 2*expected + patience,
	})
	return id
}

func hostField(name string, host *simbridge.Host) knowledge.Field {
	return knowledge.Field{Name: name, Value: knowledge.String(host.Name)}
}
