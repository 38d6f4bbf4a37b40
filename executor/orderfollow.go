package executor

import (
	"maps"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// touch has a host's orders reviewed, if it has any.
func (e *Executor) touch(host string) {
	if len(e.trackers[host]) > 0 {
		e.touched[host] = true
	}
}

func (e *Executor) touchReported(facts *knowledge.Facts) {
	if len(e.trackers) == 0 {
		return
	}
	anyCameOn := false
	for _, fact := range facts.Hosts {
		e.touch(fact.Name)
		if host := e.view.Host(fact.Name); host != nil && isUp(host) && host.Since.Equal(e.now) {
			anyCameOn = true
		}
	}
	if anyCameOn {
		e.hastenDrains()
	}
	for _, node := range facts.Nodes {
		e.touch(node.Host)
	}
	for _, task := range facts.Tasks {
		e.touch(task.Host)
	}
	if len(facts.Tasks)+len(facts.FPGATasks)+len(facts.Hosts) > 0 {
		maps.Copy(e.touched, e.draining)
	}
}

// noteAnswer follows the planner's answer to an order.
func (e *Executor) noteAnswer(plan *knowledge.Plan) {
	t := e.trackerOf(plan)
	if t == nil || !t.Asking {
		return
	}
	t.Asking = false
	e.touch(t.Host)
	if plan.State == knowledge.Planned {
		t.Plan = plan.ID
		t.Moves = true
		return
	}
	t.noteEnd(plan.State, plan.Reason, e.now)
	t.Hopeless = true
}

// noteAction follows each change of a step's state.
func (e *Executor) noteAction(s *step, state knowledge.State) {
	if len(e.trackers) == 0 {
		return
	}
	for _, host := range append([]string{s.Subject, s.Leaves(), s.With.Host()}, s.Needs...) {
		e.touch(host)
	}
	if t := e.trackerOf(s.run.plan); t != nil && t.Plan == s.run.plan.ID {
		e.touch(t.Host)
		t.Hopeless = t.Hopeless || state == knowledge.Failed || state == knowledge.Refused
	}
	if s.addsHost() || s.removesHost() {
		for _, t := range e.trackers[s.Subject] {
			t.measureSwitch(s, state, e.now)
		}
	}
}

// measureSwitch notes how long the host takes to switch, from the last call to the step's success.
func (t *tracker) measureSwitch(s *step, state knowledge.State, now time.Time) {
	switch {
	case t.Order == knowledge.OrderDrain:
	case state == knowledge.Started:
		t.Called = now
		t.WakeSent = s.addsHost()
	case state != knowledge.Done || t.Called.IsZero() || s.Attempts == 0:
	case s.addsHost():
		t.Boot = knowledge.SecondsOf(now.Sub(t.Called))
	default:
		t.Stop = knowledge.SecondsOf(now.Sub(t.Called))
	}
}

// forgetCalls follows an outage of the loop, whose length would count in the times that are being measured.
func (e *Executor) forgetCalls() {
	e.eachTracker(func(t *tracker) { t.Called = time.Time{} })
}

// notePlanEnd follows the end of any plan.
func (e *Executor) notePlanEnd(r *run) {
	t := e.trackerOf(r.plan)
	if t == nil || t.Plan != r.plan.ID {
		return
	}
	reason := r.Reason
	if r.End == knowledge.Observed {
		reason = "its steps are only observed"
	}
	t.noteEnd(r.End, reason, e.now)
	if t.Moves && r.End == knowledge.Done {
		t.Next = e.now.Add(time.Second) // a plan's id comes from its time, so the next needs another
	}
	t.Plan = ""
	t.Moves = false
	e.touch(t.Host)
}
