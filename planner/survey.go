package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// survey builds the model for a round: what sensors report, with every unfinished step of a
// running plan counted as done. That is how a plan reserves capacity, and why the reservation
// ends by itself when the plan does.
func (p *Planner) survey(now time.Time) (*simbridge.Model, *bookings) {
	s := survey{view: p.view, now: now, booked: newBookings()}
	hostRows := inOrder(slices.Collect(p.view.Hosts()), func(h *knowledge.Host) int { return h.Order })
	hosts, hostStore := make([]*simbridge.Host, len(hostRows)), make([]simbridge.Host, len(hostRows))
	s.hosts = make(map[string]*simbridge.Host, len(hostRows))
	inUse := 0
	for i, row := range hostRows {
		hosts[i], s.hosts[row.Name] = &hostStore[i], &hostStore[i]
		s.describeHost(hosts[i], row, p.forecasts.LastLoad)
		if p.view.Occupancy(row.Name).Tasks > 0 {
			inUse++
		}
	}
	s.bookRunningPlans()

	taskRows := inOrder(slices.Collect(p.view.Tasks()), func(t *knowledge.Task) int { return t.Order })
	known := make([]*forecast, len(taskRows))
	for i, row := range taskRows {
		known[i] = p.forecasts.Tasks[row.Name]
	}
	usual := p.forecasts.usual(taskRows, known, inUse)
	tasks, taskStore := make([]*simbridge.Task, len(taskRows)), make([]simbridge.Task, len(taskRows))
	for i, row := range taskRows {
		tasks[i] = &taskStore[i]
		s.describeTask(tasks[i], row, usual, known[i])
	}

	model := simbridge.NewModel(hosts, tasks)
	_, model.Live = p.view.EffectorFor(knowledge.DoMigrate)
	return model, s.booked
}

func inOrder[T any](rows []*T, order func(*T) int) []*T {
	slices.SortFunc(rows, func(a, b *T) int { return cmp.Compare(order(a), order(b)) })
	return rows
}

type survey struct {
	view  *knowledge.View
	now   time.Time
	hosts map[string]*simbridge.Host
	// moving holds where each task in flight is going, which is "" if it is not yet said.
	moving map[string]string
	booked *bookings
}

// undescribed stands in for the hardware of a host that is unusable for want of it.
var undescribed = &knowledge.Hardware{Cores: 1, CoreMIPS: 1, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{0, 0}}}}

func (s *survey) describeHost(host *simbridge.Host, row *knowledge.Host, lastLoad time.Time) {
	safety := s.view.Safety()
	*host = simbridge.Host{Name: row.Name, Protected: safety.Protects(row.Name, row.Labels), Hardware: cmp.Or(row.Hardware, undescribed), Labels: row.Labels}
	host.On, host.Drawing, host.Step = row.State == knowledge.HostOn, row.State != knowledge.HostOff, host.Frequency(row.Speed)
	if host.ReachesFullSpeed() {
		host.Step = host.Frequency(1)
	}
	switch {
	case row.Hardware == nil:
		host.Unusable = "no sensor has described its hardware"
	case row.State == knowledge.HostOff:
		host.Unusable = s.view.Unwakeable(row, s.now)
	case safety.LeftAlone(row) != "":
		host.Unusable = safety.LeftAlone(row)
	case host.On && row.Sleep == knowledge.SleepInDoubt:
		host.Unusable = "it was told to switch off, and no sensor has reported it on since"
	case host.On && row.Cordoned():
		host.Unusable = "it is cordoned"
	case !host.On:
		host.Unusable = "its state is " + cmp.Or(string(row.State), "unknown")
	case !s.vouchedFor(row, lastLoad):
		host.Unusable = "it has no recent load sample"
	}
}

// vouchedFor reports whether there is data on a running host. The report that it came on counts,
// until other hosts have sent samples and it has not.
func (s *survey) vouchedFor(row *knowledge.Host, lastLoad time.Time) bool {
	if load, ok := s.view.Load(row.Name); ok && s.now.Sub(load.Time) <= knowledge.SampleLife {
		return true
	}
	return s.now.Sub(row.Since) <= knowledge.SampleLife && !lastLoad.After(row.Since)
}

func (s *survey) describeTask(task *simbridge.Task, row *knowledge.Task, usual usual, known *forecast) {
	*task = simbridge.Task{Name: row.Name, Reservation: row.Reservation, Labels: row.Labels, Host: s.hosts[row.Host]}
	var measured bool
	task.Demand, task.Latest, measured = usual.expect(row, known, s.now)
	switch destination, moving := s.moving[row.Name]; {
	case moving:
		task.Pinned, task.Host = simbridge.InFlight, cmp.Or(s.hosts[destination], task.Host)
	case row.Target != "":
		task.Pinned, task.Host = "it may be on its way to "+row.Target, cmp.Or(s.hosts[row.Target], task.Host)
	case row.Labels[knowledge.LabelPinned] != "":
		task.Pinned = row.Labels[knowledge.LabelPinned]
	case row.State == knowledge.TaskWaiting:
	case task.Host == nil:
		task.Pinned = "it is on a host that no sensor has reported"
	case row.State != knowledge.TaskRunning:
		task.Pinned = "it is " + string(row.State)
	case s.view.Safety().Protects(row.Name, row.Labels):
		task.Pinned = "it is protected"
	case !measured:
		task.Pinned = "it has no recent usage sample"
	}
}

func (s *survey) bookRunningPlans() {
	var power []*knowledge.Step
	s.moving = map[string]string{}
	for step := range s.view.Unfinished() {
		switch step.Do {
		case knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoUncordon:
			power = append(power, step)
		case knowledge.DoSetFrequency:
			if speed, ok := step.With.Get("speed").Number(); ok && s.hosts[step.Subject] != nil {
				s.hosts[step.Subject].Step = s.hosts[step.Subject].Frequency(speed)
			}
		case knowledge.DoInstall, knowledge.DoStart, knowledge.DoStop, knowledge.DoDelete, knowledge.DoMigrate, knowledge.DoEvict, knowledge.DoPlace:
			s.bookMove(step)
		}
	}
	s.bookPower(power)
	s.withholdUnapproved()
}

// withholdUnapproved keeps work from waiting for a host whose wake is part of a plan to switch
// another off. Nobody is in a hurry to approve that.
func (s *survey) withholdUnapproved() {
	for plan := range s.view.Awaiting() {
		if !slices.ContainsFunc(plan.Steps, func(step knowledge.Step) bool { return step.Do == knowledge.DoPowerOff }) {
			continue
		}
		for _, step := range plan.Steps {
			if host := s.hosts[step.Subject]; host != nil && step.Do == knowledge.DoPowerOn {
				host.Unusable = cmp.Or(host.Unusable, "the plan that would wake it awaits approval")
			}
		}
	}
}

func (s *survey) bookMove(step *knowledge.Step) {
	task := s.view.Task(step.Subject)
	if task == nil || step.Do == knowledge.DoPlace && task.Host != "" || step.Do == knowledge.DoEvict && task.Host != step.Leaves() {
		return // the scheduler has had its say
	}
	if step.Do != knowledge.DoStop && step.Leaves() != "" && task.Host != "" {
		s.booked.depart(task.Host, departure{step.ID, task.Memory, task.Labels[knowledge.LabelApart]})
	}
	destination := s.moving[task.Name]
	if step.Do != knowledge.DoStart && step.Do != knowledge.DoStop && step.Do != knowledge.DoDelete {
		destination, _ = step.With.Get("host").Text()
	}
	s.moving[task.Name] = destination
}

// bookPower gives each host the state that its last power step leaves. A host can be stopping
// with a wake queued behind; the last step is the one that no other waits for.
func (s *survey) bookPower(steps []*knowledge.Step) {
	followed := map[knowledge.ID]string{}
	for _, step := range steps {
		for _, id := range step.After {
			followed[id] = step.Subject
		}
	}
	for _, step := range steps {
		host, row := s.hosts[step.Subject], s.view.Host(step.Subject)
		if host == nil || followed[step.ID] == step.Subject || row.Hardware == nil || row.State == knowledge.HostFailed {
			continue
		}
		s.booked.power[host.Name] = step.ID
		host.On, host.Unusable = step.Do != knowledge.DoPowerOff, s.view.Safety().LeftAlone(row)
		if s.isStuckLift(step) {
			host.Unusable = cmp.Or(host.Unusable, "its cordon cannot be lifted yet")
		}
		if !host.On && s.awaitsEmptying(row) {
			host.Unusable = cmp.Or(host.Unusable, "a plan is waiting to empty it")
		}
		if step.Do == knowledge.DoPowerOn || host.On && row.State != knowledge.HostOn {
			host.ReadyIn = host.Boot.Duration
		}
		if row.State == knowledge.HostBooting {
			host.ReadyIn = max(host.ReadyIn-knowledge.SecondsOf(s.now.Sub(row.Since)), 0)
		}
	}
}

// awaitsEmptying picks a host whose evictions have not begun. Calling them off would add no room,
// since its scheduler still has all of it.
func (s *survey) awaitsEmptying(row *knowledge.Host) bool {
	return len(s.booked.departures[row.Name]) > 0 && !row.Cordoned() && s.view.Names(knowledge.DoEvict)
}

// isStuckLift picks an uncordon that has had to be retried. After a boot that is usual, but
// otherwise the host may be on its way down.
func (s *survey) isStuckLift(step *knowledge.Step) bool {
	if step.Do != knowledge.DoUncordon || len(step.After) > 0 {
		return false
	}
	action := s.view.Action(step.ID)
	return action != nil && (action.Attempt > 1 || action.State == knowledge.Waiting)
}
