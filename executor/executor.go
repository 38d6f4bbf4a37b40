// Package executor turns plans into actions. It checks rights, preconditions and limits before each
// step, starts steps in the order of their dependencies, retries and confirms them, and undoes a
// plan that fails.
//
// It only decides. A started action is a record, which a driver carries to the effector.
package executor

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// Executor is the last of the four components.
type Executor struct {
	view *knowledge.View
	runs map[knowledge.ID]*run
	// unfinished holds every step that has not ended, and needed counts, by host, those that need it.
	unfinished map[knowledge.ID]*step
	needed     map[string]int
	// timers end a step's present phase, and approvals a plan's wait for a person.
	timers    timers.Queue[*step]
	approvals timers.Queue[*run]
	// held are the steps that a limit holds back, oldest first. recheckHeld says that one may have lifted.
	held        []*step
	recheckHeld bool
	// confirming are the steps that wait for a sensor, by subject.
	confirming map[string][]*step
	// unstarted are the plans that have been held from their start, by the symptom that they answer.
	unstarted map[knowledge.Trigger][]*run
	// awaiting are the steps that wait for a symptom to clear, and answering the plans that have such
	// a step for the symptom which they answer.
	awaiting  map[symptomOn][]*step
	answering map[knowledge.Trigger][]*run
	ruleSets  ruleSets
	queues
	orders
	// trials are the breaker's, by the name of the action.
	trials map[string]trial
	// sequence counts the actions started and the executor's own plans.
	sequence uint64
	surplus  surplus

	// These are about the record in hand.
	now    time.Time
	out    *knowledge.Outbox
	limits *knowledge.Limits
	// answered caches what the limits have said of the step that is being attempted.
	answered capacityAnswer
}

// New returns an executor that reads the view.
func New(view *knowledge.View) *Executor {
	return &Executor{
		view:       view,
		runs:       map[knowledge.ID]*run{},
		unfinished: map[knowledge.ID]*step{},
		needed:     map[string]int{},
		confirming: map[string][]*step{},
		unstarted:  map[knowledge.Trigger][]*run{},
		awaiting:   map[symptomOn][]*step{},
		answering:  map[knowledge.Trigger][]*run{},
		queues:     newQueues(),
		orders:     newOrders(),
		trials:     map[string]trial{},
	}
}

// Step answers one record.
func (e *Executor) Step(in knowledge.Record, out *knowledge.Outbox) error {
	if _, raw := in.Body.(*knowledge.Events); raw {
		return nil
	}
	if _, plan := in.Body.(*knowledge.Plan); !plan || !in.Time.Equal(e.surplus.At) {
		e.surplus = surplus{}
	}
	e.limits = nil
	e.now = in.Time
	e.out = out
	switch body := in.Body.(type) {
	case *knowledge.Plan:
		e.noteAnswer(body)
		if body.State == knowledge.Planned {
			e.begin(body)
		}
	case *knowledge.Result:
		e.handleResult(body)
	case *knowledge.Facts:
		e.handleFacts(body)
		e.touchReported(body)
	case *knowledge.Symptom:
		if body.State == knowledge.Inactive && len(e.unstarted) > 0 {
			e.dropUnstarted(body.Trigger())
		}
		e.handleSymptom(body)
	case *knowledge.Forgotten:
		e.setLostSight(body.Trigger, true)
	case *knowledge.Command:
		e.handleCommand(body, in.OrderID())
	case *knowledge.Effectors:
		e.handleNewLimits()
	case *knowledge.RuleSet:
		if err := e.ruleSets.update(body); err != nil {
			return err
		}
		e.handleNewLimits() // it has labels that the limits select by
	case *knowledge.Tick:
		e.handleTick(body)
	}
	e.startWaiting()
	for e.reviewOrders() {
		e.startWaiting()
	}
	return nil
}

// Due returns the earliest time at which a step, an approval or an order has waited long enough.
func (e *Executor) Due() (time.Time, bool) {
	due, ok := e.timers.Next()
	if expiry, expires := e.approvals.Next(); expires && (!ok || expiry.Before(due)) {
		due, ok = expiry, true
	}
	if review, waits := e.reviews.Next(); waits && (!ok || review.Before(due)) {
		due, ok = review, true
	}
	return due, ok
}

func (e *Executor) handleNewLimits() {
	for _, s := range e.unfinished {
		e.countCall(s, -1)
		s.row = e.view.ActionType(s.Do)
		e.countCall(s, +1)
	}
	e.recheckHeld = true
	e.reviewApprovals()
	for host := range e.view.Hosts() {
		e.liftCordon(host.Name, "")
		e.touch(host.Name)
	}
}

func (e *Executor) handleTick(tick *knowledge.Tick) {
	if tick.Gap > 0 {
		e.timers.Postpone(tick.Gap.Duration()) // no answer could come during an outage
		e.forgetCalls()
	}
	for e.reviews.Due(e.now, tick.Final) {
		p, _ := e.reviews.Take()
		e.touch(p.Host)
	}
	for e.approvals.Due(e.now, tick.Final) {
		r, _ := e.approvals.Take()
		e.abandon(r, knowledge.Expired, "nobody approved it within "+format(e.view.Safety().Expiry))
	}
	for e.timers.Due(e.now, tick.Final) {
		s, _ := e.timers.Take()
		switch {
		case s.Phase == waiting:
			e.endWait(s)
		case s.underWay():
			e.timeOut(s)
		default:
			e.attempt(s)
		}
	}
}

// startWaiting gives the held and the queued steps their turns, until none can go.
func (e *Executor) startWaiting() {
	for {
		for e.recheckHeld {
			e.recheckHeld = false
			e.retryHeld()
		}
		served := e.serveQueues()
		if !served {
			return
		}
	}
}

// emit logs a record. The view applies it at once, which may take or free a place in the budgets, or
// change a task that the reserve has counted.
func (e *Executor) emit(body knowledge.Body) {
	before, task := e.view.HostsSwitching(), e.taskOf(body)
	e.out.Emit(e.now, body)
	after := e.view.HostsSwitching()
	if after != before || e.taskOf(body) != task {
		e.limits = nil
	}
	if after < before {
		e.recheckHeld = true
	}
}

// taskOf returns the view's present row for the task that an action is on, or nil.
func (e *Executor) taskOf(body knowledge.Body) *knowledge.Task {
	if action, isAction := body.(*knowledge.Action); isAction {
		return e.view.Task(action.Subject)
	}
	return nil
}
