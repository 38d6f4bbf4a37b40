package knowledge

import (
	"cmp"
	"time"
)

// Apply brings the view up to date with one record.
func (v *View) Apply(record Record) {
	if v.isChange(record) {
		v.control.Changes++
	}
	switch body := record.Body.(type) {
	case *RuleSet:
		v.rules.clear()
		for _, file := range body.Files {
			v.rules.put(file.Name, &file)
		}
		v.declared = body.Labels
		v.powerCap = body.PowerCap
		v.control.Declared = body.Actions
		v.setSafety(v.safety)
	case *Effectors:
		v.setEffectors(body.List)
		v.setSafety(body.Safety)
	case *Tick:
		v.abandonTimings(body)
	case *Facts:
		v.applyFacts(body, record.Time)
	case *Symptom:
		v.countSymptom(body.Trigger(), -1)
		v.applySymptom(body)
		v.countSymptom(body.Trigger(), +1)
	case *Evidence:
		v.applyEvidence(body)
	case *Forgotten:
		v.countSymptom(body.Trigger, -1)
		delete(v.symptoms, body.Trigger)
	case *Request:
		if body.State == Raised {
			v.keepRequest(body)
		}
	case *Plan:
		v.closeDraft(body, record.Time)
		if body.State == Planned {
			v.replacePlan(body.ID, body)
		}
	case *Action:
		v.actions.put(string(body.ID), body)
		v.applyEffect(body, record.Time)
		v.redirect(body.Subject)
		v.countFailures(body, record.Time)
		v.recordEnd(body, record.Time)
	case *Command:
		v.applyCommand(body)
	case *HostOrder:
		v.applyHostOrder(body)
	case *Progress:
		v.applyProgress(body)
	case *Outcome:
		v.applyOutcome(body)
		v.forgetPlan(body.ID)
	}
}

func (v *View) applyFacts(facts *Facts, now time.Time) {
	for _, sensor := range facts.Sensors {
		v.sensors.put(pairKey(sensor.Type, sensor.Source), &sensor)
	}
	v.applyFPGAFacts(facts)
	for _, fact := range facts.Hosts {
		v.updateHost(v.withLearntTimes(fact), now)
		v.endTiming(fact, now)
	}
	for _, fact := range facts.Tasks {
		v.updateTask(fact, now)
	}
	v.applyBatchFacts(facts, now)
	v.applyWorkflowFacts(facts, now)
	for _, fact := range facts.Loads {
		v.loads[fact.Host] = Load{fact, now}
		v.outdate(fact.Host)
		v.noteLoad(fact.Host, now)
		if fact.Watts > 0 {
			v.power[fact.Host] = Power{fact.Watts, now}
		}
	}
	for _, fact := range facts.Usage {
		v.setUsage(fact.Task, fact.MIPS)
	}
	for _, fact := range facts.Power {
		v.power[fact.Host] = Power{fact.Watts, now}
	}
	if facts.Tariff != nil {
		v.tariff = facts.Tariff
	}
}

func (v *View) updateHost(fact HostFact, now time.Time) {
	if fact.State == HostRemoved {
		v.removeHost(fact.Name)
		return
	}
	var host Host
	if known := v.Host(fact.Name); known != nil {
		host = *known
	} else {
		host = Host{Name: fact.Name, Order: v.hostsSeen, Speed: 1, queued: v.QueueOf(fact.Name) != nil}
		v.hostsSeen++
	}
	wasAvailable := host.available()
	if fact.State == HostOn && (host.State != HostOn || host.Sleep == SleepInDoubt) {
		host.Sleep = ""
	}
	if fact.State == HostOff && v.MayBeStopping(&host, now) {
		host.Sleep = cmp.Or(host.Sleep, SleepInDoubt)
		host.Doubted = time.Time{}
	}
	if fact.State == HostOn || fact.State == HostOff && host.State == HostFailed {
		host.SetAside = ""
	}
	if fact.State != "" && fact.State != host.State {
		host.Found = host.State == ""
		host.State, host.Since = fact.State, now
	}
	host.Speed = cmp.Or(fact.Speed, host.Speed)
	host.Hardware = cmp.Or(fact.Hardware, host.Hardware)
	host.Hardware = v.withLearntRate(&host)
	host.Calibration = cmp.Or(fact.Calibration, host.Calibration)
	host.Capacity = capacityLabels.update(host.Capacity, fact.Capacity, host.Labels, fact.Labels)
	if fact.Labels != nil {
		host.Labels = fact.Labels
	}
	host.tolerations = TolerationsFor(host.Labels)
	// A host whose switching off failed may have been given its tasks back, and then it is missed like any other.
	inService := host.Sleep == "" || host.Sleep == SleepInDoubt && v.Occupancy(host.Name).Tasks > 0
	switch {
	case host.available():
		host.Lost = time.Time{}
	case wasAvailable && inService:
		host.Lost = now
	}
	v.putHost(&host)
}

// putHost is the only writer of hosts, so that the tally follows each change.
func (v *View) putHost(host *Host) {
	v.hosts.put(host.Name, host)
	v.retally(host)
}

// removeHost forgets a host and the tasks on it. A task on its way there stays where it was.
func (v *View) removeHost(name string) {
	for _, task := range v.TasksAt(name) {
		after := *task
		if task.Host == name {
			after.State = TaskFinished
		} else {
			after.Target = ""
		}
		v.replaceTask(task, &after)
	}
	v.leaveQueue(name)
	v.forgetTimes(name)
	v.fpgas.delete(name)
	v.hosts.delete(name)
	v.control.Spending.tally = nil
	delete(v.loads, name)
	delete(v.power, name)
	delete(v.occupancy, name)
}

func (v *View) updateTask(fact TaskFact, now time.Time) {
	before := v.Task(fact.Name)
	task := Task{Name: fact.Name, Order: v.tasksSeen}
	if before != nil {
		task = *before
	} else {
		v.tasksSeen++
	}
	task.State, task.Host = fact.State, fact.Host
	task.Reservation = cmp.Or(fact.Reservation, task.Reservation)
	task.Runtime = cmp.Or(fact.Runtime, task.Runtime)
	if fact.StartWithin != 0 {
		task.StartBy = now.Add(fact.StartWithin.Duration())
	}
	task.Uses = usesLabels.update(task.Uses, fact.Uses, task.Labels, fact.Labels)
	if fact.Labels != nil {
		task.Labels = fact.Labels
	}
	v.followMigration(&task, fact.Migration, now)
	if task.Target == task.Host {
		task.Target = ""
	}
	v.replaceTask(before, &task)
	if before != nil && before.Host != "" && v.Occupancy(before.Host).Tasks == 0 {
		v.editHost(before.Host, func(h *Host) { h.Vacated = now })
	}
}

// replaceTask is the only writer of tasks, so that occupancy always adds up.
func (v *View) replaceTask(before, after *Task) {
	after = v.taskPool.share(before, after)
	if before != nil {
		v.occupy(before, -1)
	}
	v.relist(after)
	v.reindexTask(before, after)
	v.routes.followTask(after.Name)
	if after.State == TaskFinished {
		v.tasks.delete(after.Name)
		v.forgetMoves(after.Name)
		return
	}
	v.occupy(after, +1)
	v.tasks.put(after.Name, after)
}

func (v *View) occupy(task *Task, sign int) {
	for _, host := range [...]string{task.Host, task.Target} {
		if host != "" {
			held := v.occupancy[host]
			held.Tasks += sign
			held.Memory += Megabytes(sign) * task.Memory
			v.setOccupancy(host, held)
		}
	}
	v.countUses(task, sign)
}

// countUses adds a task's named resources to the sums of its hosts, or takes them off.
func (v *View) countUses(task *Task, sign int) {
	for _, host := range [...]string{task.Host, task.Target} {
		if v.occupancy[host].Tasks == 0 {
			delete(v.used, host)
			continue
		}
		used := v.used[host]
		for _, amount := range task.Uses {
			used.Set(amount.Resource, used.Of(amount.Resource)+Quantity(sign)*amount.Quantity)
		}
		if used != nil {
			v.used[host] = used
		}
	}
}

// setOccupancy keeps no entry for an empty host, so that hosts which come and go leave nothing behind.
func (v *View) setOccupancy(host string, held Occupancy) {
	v.outdate(host)
	if held == (Occupancy{}) {
		delete(v.occupancy, host)
	} else {
		v.occupancy[host] = held
	}
}

func (v *View) forgetPlan(id ID) {
	plan := v.Plan(id)
	if plan == nil {
		return
	}
	for _, step := range plan.Steps {
		v.actions.delete(string(step.ID))
		if step.Undo != nil {
			v.actions.delete(string(step.Undo.ID))
		}
	}
	v.replacePlan(id, nil)
}
