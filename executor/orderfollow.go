package executor

import (
	"maps"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// touch has a host's orders reviewed, if it has any.
func (e *Executor) touch(host string) {
	if len(e.pursuits[host]) > 0 {
		e.touched[host] = true
	}
}

func (e *Executor) touchReported(facts *knowledge.Facts) {
	if len(e.pursuits) == 0 {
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
	p := e.pursuitOf(plan)
	if p == nil || !p.Asking {
		return
	}
	p.Asking = false
	e.touch(p.Host)
	if plan.State == knowledge.Planned {
		p.Plan = plan.ID
		p.Moves = true
		return
	}
	p.noteEnd(plan.State, plan.Reason, e.now)
	p.Hopeless = true
}

// noteAction follows each change of a step's state.
func (e *Executor) noteAction(s *step, state knowledge.State) {
	if len(e.pursuits) == 0 {
		return
	}
	for _, host := range append([]string{s.Subject, s.Leaves(), s.With.Host()}, s.Needs...) {
		e.touch(host)
	}
	if p := e.pursuitOf(s.run.plan); p != nil && p.Plan == s.run.plan.ID {
		e.touch(p.Host)
		p.Hopeless = p.Hopeless || state == knowledge.Failed || state == knowledge.Refused
	}
	if s.addsHost() || s.removesHost() {
		for _, p := range e.pursuits[s.Subject] {
			p.time(s, state, e.now)
		}
	}
}

// time measures how long the host takes to switch, from the last call to the step's success.
func (p *pursuit) time(s *step, state knowledge.State, now time.Time) {
	switch {
	case p.Order == knowledge.OrderDrain:
	case state == knowledge.Started:
		p.Called = now
		p.WakeSent = s.addsHost()
	case state != knowledge.Done || p.Called.IsZero() || s.Attempts == 0:
	case s.addsHost():
		p.Boot = knowledge.SecondsOf(now.Sub(p.Called))
	default:
		p.Stop = knowledge.SecondsOf(now.Sub(p.Called))
	}
}

// forgetCalls follows an outage of the loop, whose length would count in the times that are being measured.
func (e *Executor) forgetCalls() {
	e.eachPursuit(func(p *pursuit) { p.Called = time.Time{} })
}

// notePlanEnd follows the end of any plan.
func (e *Executor) notePlanEnd(r *run) {
	p := e.pursuitOf(r.plan)
	if p == nil || p.Plan != r.plan.ID {
		return
	}
	reason := r.Reason
	if r.End == knowledge.Observed {
		reason = "its steps are only observed"
	}
	p.noteEnd(r.End, reason, e.now)
	if p.Moves && r.End == knowledge.Done {
		p.Next = e.now.Add(time.Second) // a plan's id comes from its time, so the next needs another
	}
	p.Plan = ""
	p.Moves = false
	e.touch(p.Host)
}
