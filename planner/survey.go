package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// survey brings the model up to date for a round: what sensors report, with every unfinished step of a
// running plan counted as done. That is how a plan reserves capacity, and why the reservation
// ends by itself when the plan does.
type survey struct {
	*mirror
	view     *knowledge.View
	now      time.Time
	revision *simbridge.Revision
	// moving holds where each task in flight is going, which is "" if no step says.
	moving map[string]string
	booked *bookings
	// delegated says that the cluster's own scheduler places tasks.
	delegated bool
	// forOrders leaves out the plans that wait for a person, since an order must not wait behind them.
	forOrders bool
}

// usualStartup is how long an evicted task is taken to be out of service, unless a label says.
const usualStartup knowledge.Seconds = 30

func (p *Planner) survey(now time.Time, forOrders bool) (*simbridge.Model, *bookings) {
	if !p.mirror.fits(p.view) {
		p.mirror = newMirror(p.view)
	}
	s := survey{mirror: p.mirror, view: p.view, now: now, moving: map[string]string{}, booked: newBookings()}
	s.delegated = s.placement == knowledge.PlacementDelegated
	s.forOrders = forOrders
	s.model.Migrations = p.view.Safety().Migrations
	s.revision = s.model.Revise()
	s.describeHosts()
	s.bookRunningPlans()
	if !forOrders {
		s.withholdUnapproved()
	}
	s.describeTasks(&p.forecasts)
	s.revision.Finish()
	return s.model, s.booked
}

func (s *survey) describeHosts() {
	i := 0
	for row := range s.view.Hosts() {
		mirrored := &s.hosts[i]
		i++
		host := mirrored.host
		if row != mirrored.row {
			mirrored.row = row
			mirrored.described = describeHost(s.view, row)
			s.revision.SetHost(host, mirrored.described)
		}
		host.On = mirrored.described.On
		host.SoftCordoned = mirrored.described.SoftCordoned
		host.Step = mirrored.described.Step
		host.ReadyIn = 0
		host.Unusable = s.whyUnusable(row)
	}
}

func (s *survey) whyUnusable(row *knowledge.Host) string {
	standing := s.view.Standing(row, s.now)
	if row.State == knowledge.HostOff && row.Hardware != nil {
		return standing.Wake().Reason
	}
	return standing.Work().Reason
}

// unknownHardware stands in for the hardware of a host that is unusable for want of it.
var unknownHardware = &knowledge.Hardware{
	Cores: 1, CoreMIPS: 1, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{0, 0}}},
}

// describeHost returns what follows from a host's row and the limits alone.
func describeHost(view *knowledge.View, row *knowledge.Host) simbridge.Host {
	host := simbridge.Host{
		Name: row.Name, Hardware: cmp.Or(row.Hardware, unknownHardware), Allocatable: row.Capacity, Labels: row.Labels,
		Protected: view.Safety().Protects(row.Name, row.Labels) || row.Held(), Drawing: row.State != knowledge.HostOff,
	}
	host.Tolerations = row.Tolerations()
	host.Undescribed = row.Hardware == nil
	host.On = row.State == knowledge.HostOn
	host.SoftCordoned = row.SoftCordoned()
	host.Step = host.Frequency(row.Speed)
	if host.ReachesFullSpeed() {
		host.Step = host.Frequency(1)
	}
	return host
}

func (s *survey) describeTasks(forecasts *forecasts) {
	for _, gone := range s.matchTasks(s.view.TasksInOrder()) {
		s.revision.RemoveTask(gone)
	}
	for name := range s.sampled {
		s.unsettle(s.view, name)
	}
	clear(s.sampled)
	for name := range s.moving {
		s.unsettle(s.view, name)
	}
	var changed []*mirroredTask
	needsPrior := false
	for i := range s.tasks {
		if mirrored := &s.tasks[i]; !mirrored.steady {
			mirrored.known = forecasts.Tasks[mirrored.row.Name]
			changed = append(changed, mirrored)
			needsPrior = needsPrior || !s.usesItsRequest(mirrored)
		}
	}
	var usual prior
	if needsPrior {
		usual = forecasts.prior(s.tasks, s.hostsInUse())
	}
	s.anySteady = len(changed) < len(s.tasks)
	for _, mirrored := range changed {
		s.describeTask(mirrored, usual)
		s.anySteady = s.anySteady || mirrored.steady
	}
}

// hostsInUse counts the hosts that have tasks.
func (s *survey) hostsInUse() (count int) {
	for i := range s.hosts {
		if s.view.Occupancy(s.hosts[i].row.Name).Tasks > 0 {
			count++
		}
	}
	return count
}

func (s *survey) describeTask(mirrored *mirroredTask, usual prior) {
	row := mirrored.row
	task := simbridge.Task{Name: row.Name, Reservation: row.Reservation, Uses: row.Uses, Labels: row.Labels}
	task.Constraints = row.Constraints()
	usesItsRequest := s.usesItsRequest(mirrored)
	measured := usesItsRequest
	if usesItsRequest {
		task.Demand.Mean = row.MIPS
		task.Latest = row.MIPS
	} else {
		measured = usual.estimate(&task, row, mirrored.known, s.now)
	}
	destination, moving := s.moving[row.Name]
	if moving {
		task.Pinned = simbridge.InFlight
	} else {
		destination = row.Target
		task.Pinned = s.whyPinned(mirrored, measured)
		if home := mirrored.home; home != nil && row.Migration.Active {
			// There is no step to wait for, and the room is not free yet.
			home.Unusable = cmp.Or(home.Unusable, "someone else is migrating "+row.Name+" off it")
		}
	}
	task.Host = mirrored.home
	if destination != "" {
		task.Host = cmp.Or(s.model.Host(destination), task.Host)
	}
	mirrored.steady = usesItsRequest && !moving
	if mirrored.task == nil {
		mirrored.task = new(task)
		s.revision.AddTask(mirrored.task)
	} else {
		s.revision.SetTask(mirrored.task, task)
	}
}

// usesItsRequest reports whether a task's samples only repeat its request, and so need no forecast and
// cannot go out of date.
func (s *survey) usesItsRequest(task *mirroredTask) bool {
	if !s.delegated || task.known == nil || task.known.Latest != task.row.MIPS {
		return false
	}
	return task.home != nil && task.home.Labels[knowledge.LabelMeasured] == ""
}

// unmeasured is why a task stays whose demand is not known, unless an operator has ordered its host emptied.
const unmeasured = "it has no recent usage sample"

// whyPinned returns why a task that no plan is moving may not be placed or moved, or "".
func (s *survey) whyPinned(mirrored *mirroredTask, measured bool) string {
	task := mirrored.row
	switch {
	case task.Target != "":
		return "it may be on its way to " + task.Target
	case task.Migration.Active:
		return "someone else is migrating it"
	case task.Constraints().Pinned != "":
		return task.Constraints().Pinned
	case task.State == knowledge.TaskWaiting:
		return ""
	case mirrored.home == nil:
		return "it is on a host that no sensor has reported"
	case task.State != knowledge.TaskRunning:
		return "it is " + string(task.State)
	case s.view.Safety().ProtectsTask(task):
		return "it is protected"
	case !measured:
		return unmeasured
	default:
		return s.view.MoveBackoff(task.Name, s.now).Reason
	}
}

// counts reports whether the model takes a plan's unfinished steps as done.
func (s *survey) counts(plan *knowledge.Plan) bool {
	if !s.forOrders || plan.Ordered || !s.view.Halted() && !s.view.Awaits(plan.ID) {
		return true
	}
	return slices.ContainsFunc(plan.Steps, func(step knowledge.Step) bool {
		action := s.view.Action(step.ID)
		return action != nil && action.Attempt > 0 && !action.Ended()
	})
}

func (s *survey) bookRunningPlans() {
	var power, marks []*knowledge.Step
	for step := range s.view.UnfinishedOf(s.counts) {
		action := s.view.ActionType(step.Do)
		switch {
		case action.Subject == knowledge.SubjectTask:
			s.bookMove(step, action.Effect)
		case action.Effect == knowledge.EffectSpeedSet:
			s.bookSpeed(step)
		case action.Effect == knowledge.EffectSoftCordoned, action.Effect == knowledge.EffectSoftUncordoned:
			marks = append(marks, step)
		case action.Effect == knowledge.EffectHostOn, action.Effect == knowledge.EffectHostOff,
			action.Effect == knowledge.EffectUncordoned:
			power = append(power, step)
		}
	}
	for _, step := range lastOnEachHost(power) {
		s.bookPower(step)
	}
	for _, step := range lastOnEachHost(marks) {
		if host := s.model.Host(step.Subject); host != nil {
			host.SoftCordoned = step.Do == knowledge.DoSoftCordon
			s.booked.marks[host.Name] = step.ID
		}
	}
}

// lastOnEachHost keeps the steps that no other on the same host waits for. A host can be stopping
// with a wake queued behind, for instance.
func lastOnEachHost(steps []*knowledge.Step) []*knowledge.Step {
	followedOn := map[knowledge.ID]string{}
	for _, step := range steps {
		for _, id := range step.After {
			followedOn[id] = step.Subject
		}
	}
	return slices.DeleteFunc(steps, func(step *knowledge.Step) bool { return followedOn[step.ID] == step.Subject })
}

func (s *survey) bookSpeed(step *knowledge.Step) {
	speed, given := step.With.Speed()
	if host := s.model.Host(step.Subject); host != nil && given {
		host.Step = host.Frequency(speed)
	}
}

func (s *survey) bookMove(step *knowledge.Step, effect knowledge.Effect) {
	task := s.view.Task(step.Subject)
	if task == nil {
		return
	}
	placed := effect == knowledge.EffectTaskPlaced && task.Host != ""
	evicted := effect == knowledge.EffectTaskEvicted && task.Host != step.Leaves()
	if placed || evicted {
		return // the cluster's scheduler has decided where it goes
	}
	// A stopped task still holds its room, until it is deleted.
	if step.Leaves() != "" && task.Host != "" && effect != knowledge.EffectTaskStopped {
		s.booked.depart(task.Host, departureOf(step.ID, task.Needs(), task.Constraints()))
	}
	s.moving[task.Name] = cmp.Or(step.Arrives(), s.moving[task.Name])
}

// bookPower gives a host the state that its last power step leaves.
func (s *survey) bookPower(step *knowledge.Step) {
	row := s.view.Host(step.Subject)
	if row == nil || row.Hardware == nil || row.State == knowledge.HostFailed {
		return
	}
	effect := s.view.ActionType(step.Do).Effect
	s.booked.power[row.Name] = step.ID
	host := s.model.Host(row.Name)
	host.On = effect != knowledge.EffectHostOff
	host.Unusable = s.view.Standing(row, s.now).LeftAlone().Reason
	if effect == knowledge.EffectUncordoned && s.isStuck(step) {
		host.Unusable = cmp.Or(host.Unusable, "its cordon cannot be lifted yet")
	}
	if host.On && row.Overdue(s.now) {
		host.Unusable = cmp.Or(host.Unusable, "its boot is overdue")
	}
	if !host.On && s.awaitsEvictions(row) {
		host.Unusable = cmp.Or(host.Unusable, "a plan is waiting to empty it")
	}
	if effect == knowledge.EffectHostOn || host.On && row.State != knowledge.HostOn {
		host.ReadyIn = host.Boot.Duration
	}
	if row.State == knowledge.HostBooting {
		host.ReadyIn = max(host.ReadyIn-knowledge.SecondsOf(s.now.Sub(row.Since)), 0)
	}
}

// awaitsEvictions reports whether a host's evictions are planned and have not begun. Calling them
// off would add no room, since its scheduler still has all of it.
func (s *survey) awaitsEvictions(host *knowledge.Host) bool {
	return s.delegated && len(s.booked.departures[host.Name]) > 0 && !host.Cordoned()
}

// isStuck reports whether an uncordon that follows no boot has had to be retried. Its host may be
// on its way down.
func (s *survey) isStuck(uncordon *knowledge.Step) bool {
	action := s.view.Action(uncordon.ID)
	return len(uncordon.After) == 0 && action != nil && (action.Attempt > 1 || action.State == knowledge.Waiting)
}

// withholdUnapproved keeps work from waiting for a host whose wake is part of a plan to switch
// another off. Nobody is in a hurry to approve that.
func (s *survey) withholdUnapproved() {
	for plan := range s.view.Awaiting() {
		if !slices.ContainsFunc(plan.Steps, switchesOff) {
			continue
		}
		for _, step := range plan.Steps {
			if host := s.model.Host(step.Subject); host != nil && step.Do == knowledge.DoPowerOn {
				host.Unusable = cmp.Or(host.Unusable, "the plan that would wake it awaits approval")
			}
		}
	}
}
