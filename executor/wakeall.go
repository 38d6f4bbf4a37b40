package executor

import (
	"maps"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// The names of the plans by which a wake-all lifts the soft cordons, and undoes the slowing of hosts.
const (
	LiftSoftCordons = "lift_soft_cordons"
	RestoreSpeed    = "restore_speed"
)

// wakeAll drops what would still switch a host off, and plans to wake all that the loop put to sleep.
// It leaves a drained host as it is, since someone may be working on it.
func (e *Executor) wakeAll(command *knowledge.Command) {
	const reason = "all hosts are to be woken"
	for _, host := range slices.Sorted(maps.Keys(e.trackers)) {
		e.endOrders(host, (*knowledge.HostOrder).SwitchesOff, status{knowledge.Dropped, reason})
	}
	e.dropOverruled(e.stepsByID())
	switching, marking := map[string][]knowledge.ID{}, map[string][]knowledge.ID{}
	for s := range e.stepsByID() {
		switch {
		case s.Do == knowledge.DoSoftCordon && s.underWay():
			marking[s.Subject] = append(marking[s.Subject], s.ID)
		case s.Do == knowledge.DoSoftCordon:
			e.finish(s, knowledge.Dropped, reason)
		case !s.removesHost() && !s.addsHost():
		case s.underWay():
			switching[s.Subject] = append(switching[s.Subject], s.ID)
		case s.removesHost() && !s.run.Begun:
			e.abandon(s.run, knowledge.Dropped, reason)
		case s.removesHost():
			e.finish(s, knowledge.Dropped, reason)
		}
	}
	asleep := slices.DeleteFunc(slices.Collect(e.view.Asleep()), (*knowledge.Host).Drained)
	wakes := e.planWakes(command, asleep, switching)
	e.planSoftUncordons(command, marking)
	if command.Soft {
		e.planFullSpeed(command, wakes)
		e.recheckHeld = true // it may follow a pause of the whole loop
	}
}

// planFullSpeed speeds up each host that the loop may have slowed, after its wake and any change of its speed.
func (e *Executor) planFullSpeed(order *knowledge.Command, wakes []knowledge.Step) {
	if _, listed := e.view.EffectorFor(knowledge.DoSetFrequency); !listed {
		return
	}
	before := map[string][]knowledge.ID{}
	for _, wake := range wakes {
		before[wake.Subject] = append(before[wake.Subject], wake.ID)
	}
	slowing := map[string]bool{}
	for s := range e.stepsByID() {
		if s.Attempts > 0 && e.slows(s) {
			slowing[s.Subject] = true
			before[s.Subject] = append(before[s.Subject], s.ID)
		}
	}
	fullSpeed := knowledge.Data{{Name: knowledge.ArgSpeed, Value: knowledge.Number(1)}}
	var steps []knowledge.Step
	for host := range e.view.Hosts() {
		tunable := host.Hardware != nil && host.Hardware.Governor == ""
		slowed := host.Speed < 1 || slowing[host.Name]
		runs := host.State == knowledge.HostOn || before[host.Name] != nil
		if tunable && slowed && runs && !e.standing(host).TakenOver().Blocks() {
			steps = append(steps, knowledge.Step{
				Do: knowledge.DoSetFrequency, Subject: host.Name, With: fullSpeed, After: before[host.Name],
			})
		}
	}
	if len(steps) > 0 {
		e.emit(e.orderedPlan(knowledge.Header{Name: RestoreSpeed, Reason: "ordered" + order.Signature()}, steps...))
	}
}

// planSoftUncordons lifts every soft cordon, each after the steps that are still setting it.
func (e *Executor) planSoftUncordons(order *knowledge.Command, marking map[string][]knowledge.ID) {
	var lifts []knowledge.Step
	for host := range e.view.Hosts() {
		if after := marking[host.Name]; host.SoftCordoned() || after != nil {
			lifts = append(lifts, knowledge.Step{Do: knowledge.DoSoftUncordon, Subject: host.Name, After: after})
		}
	}
	if len(lifts) > 0 {
		header := knowledge.Header{Name: LiftSoftCordons, Reason: "ordered" + order.Signature()}
		e.emit(e.orderedPlan(header, lifts...))
	}
}

// wakeStraggler completes a wake-all, or a power test that failed, for a host that was still on then, and
// that an earlier power_off has brought down only now.
func (e *Executor) wakeStraggler(name string) {
	host := e.view.Host(name)
	justWentOff := host != nil && host.State == knowledge.HostOff && host.Since.Equal(e.now)
	if !justWentOff || host.Sleep != knowledge.SleepInDoubt || host.SetAside != "" {
		return
	}
	resumed := e.resumePowerTest(host)
	if resumed {
		return
	}
	order := e.view.Paused()
	if order == nil || order.Order != knowledge.OrderWakeAll || host.Drained() {
		return
	}
	for _, s := range e.unfinished {
		if s.addsHost() && s.Subject == name && s.run.plan.Ordered {
			return
		}
	}
	e.planWakes(order, []*knowledge.Host{host}, nil)
}

// planWakes wakes each host after the steps that are switching it, and returns the wakes.
func (e *Executor) planWakes(
	order *knowledge.Command, hosts []*knowledge.Host, switching map[string][]knowledge.ID,
) []knowledge.Step {
	var wakes []knowledge.Step
	for _, host := range hosts {
		wakes = append(wakes, wakeOf(host, switching[host.Name]))
	}
	header := knowledge.Header{Name: string(knowledge.OrderWakeAll), Reason: "ordered" + order.Signature()}
	plan := e.orderedPlan(header, wakes...)
	if len(wakes) == 0 {
		plan.State, plan.Reason = knowledge.Declined, "the loop has put no host to sleep"
	}
	e.emit(plan)
	return plan.Steps
}

func wakeOf(host *knowledge.Host, after []knowledge.ID) knowledge.Step {
	wake := knowledge.Step{Do: knowledge.DoPowerOn, Subject: host.Name, After: after}
	if host.Hardware != nil {
		wake.Timeout = knowledge.TimeAllowed(host.Hardware.Boot.Duration)
	}
	return wake
}

// mustAwaitShutdown reports whether an ordered wake has come too early. No rule would plan it again.
func (e *Executor) mustAwaitShutdown(s *step) bool {
	if !s.addsHost() || !s.run.plan.Ordered || s.Attempts > 0 {
		return false
	}
	host := e.host(s.Subject)
	if host == nil || host.State != knowledge.HostStopping {
		return false
	}
	// The wait has an end, since the sensor that would report the host off may have gone down with it.
	return s.HeldSince.IsZero() || e.now.Sub(s.HeldSince) < e.timeout(s).Duration()
}

// WakeSent is the reason of an ordered wake that its effector has accepted, and no sensor has confirmed yet.
const WakeSent = "power_on was accepted, and no sensor shows the host on yet"

// noteWakeSent tells whoever follows a wake-all that a call through a live effector has done its part.
// For a cordoned host they wait on, since its scheduler is sure to report it.
func (e *Executor) noteWakeSent(s *step) {
	if s.addsHost() && s.run.plan.Ordered && s.inLine && !e.view.Host(s.Subject).Cordoned() {
		e.emitAction(s, knowledge.Waiting, WakeSent)
	}
}
