package planner

import "github.com/mapek-project/mapek/knowledge"

// Strategy decides where work goes. Like a component, it may keep state between rounds but has
// no clock, I/O or unseeded chance, and it bounds its searches by counting.
//
// It will never get another method. What more a strategy can do is an interface of its own:
// [Learner], [Forgetter], [Waker], [Stateful] and [Resumer].
type Strategy interface {
	// Check refuses a plan rule's goal or settings, when the rules are loaded.
	Check(goal string, settings knowledge.Data) error
	// Plan answers the round's goals. One that it leaves unanswered is declined. An error is
	// for a broken invariant, and stops the loop.
	Plan(round *Round) error
}

// Learner is a [Strategy] that follows the log between rounds.
type Learner interface {
	// Learn sees each record, other than raw events, once the view reflects it.
	Learn(record knowledge.Record, view *knowledge.View)
}

// Forgetter is a [Learner] that follows the log only while a plan rule names it. That suits one which
// keeps much and learns it quickly. Any other follows the log whether or not it is in use.
type Forgetter interface {
	// Forget drops all that it has learnt.
	Forget()
}

// Waker is a [Learner] whose goals wait for something to happen, with [Round.Revisit] as a limit.
type Waker interface {
	// Wake is asked after each Learn for the subjects whose goals should come back at once.
	Wake() []string
}

// Stateful is a [Strategy] that knows something between rounds. Without these methods, it would
// start afresh after a restart, and `mapek verify` could not reproduce its plans.
type Stateful interface {
	// Snapshot returns all that it knows, as JSON.
	Snapshot() ([]byte, error)
	// Restore brings a new strategy to where a snapshot was taken, perhaps by an earlier version of it.
	Restore(snapshot []byte) error
}

// Resumer is a [Stateful] strategy whose state refers to rows of the view.
type Resumer interface {
	// Resume follows Restore, and gets the restored view.
	Resume(view *knowledge.View)
}
