package simbridge

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Verb says what a [Change] does.
type Verb uint8

// The changes that a strategy can propose.
const (
	Put          Verb = iota // a task on a host: a first placement or a move
	PowerOn                  // a host
	PowerOff                 // a host
	SetSpeed                 // of a host
	SoftCordon               // a host, which its scheduler then uses last
	SoftUncordon             // a host
)

// Change is one thing done to the cluster.
type Change struct {
	Verb Verb
	Host *Host
	// Task is for Put, and Speed for SetSpeed.
	Task  *Task
	Speed float64
}

// Why a change is impossible, beside the reasons of [Host.Admits].
var (
	errOff       = errors.New("the host is off")
	errOn        = errors.New("the host is on already")
	errOccupied  = errors.New("the host is not empty")
	errProtected = errors.New("the host is protected")
	errGoverned  = errors.New("the host sets its own frequency")
)

func (c Change) check() error {
	switch host := c.Host; {
	case host.Unusable != "":
		return errUnusable
	case c.Verb == PowerOn && host.On:
		return errOn
	case c.Verb != PowerOn && !host.On:
		return errOff
	case c.Verb == PowerOff && len(host.Tasks) > 0:
		return errOccupied
	case c.Verb == PowerOff && host.Protected:
		return errProtected
	case c.Verb == SetSpeed && host.Governor != "":
		return errGoverned
	case c.Verb == Put:
		return host.Admits(c.Task)
	default:
		return nil
	}
}

// marks reports whether the change only steers a scheduler, which costs nothing.
func (c Change) marks() bool { return c.Verb == SoftCordon || c.Verb == SoftUncordon }

// String returns the change in words.
func (c Change) String() string {
	switch c.Verb {
	case Put:
		return fmt.Sprintf("put %s on %s", c.Task.Name, c.Host.Name)
	case PowerOn:
		return "wake " + c.Host.Name
	case PowerOff:
		return "switch off " + c.Host.Name
	case SoftCordon:
		return "soft-cordon " + c.Host.Name
	case SoftUncordon:
		return "lift the soft cordon of " + c.Host.Name
	default:
		return fmt.Sprintf("run %s at %.0f%% speed", c.Host.Name, 100*c.Speed)
	}
}

// applied is a change with what it overwrote. Restoring that, instead of subtracting, keeps a
// trial from leaving rounding errors behind.
type applied struct {
	Change
	// before is the outlook that the change's host had.
	before Outlook
	// from is the host that the task left, or nil. The task was at fromIndex among its tasks.
	from       *Host
	fromBefore Outlook
	fromIndex  int
}

// Apply makes a change, or returns why it is impossible. A task that was put is pinned, so no
// plan moves it twice.
func (m *Model) Apply(c Change) error {
	if err := c.check(); err != nil {
		return fmt.Errorf("cannot %s: %w", c, err)
	}
	m.apply(c)
	return nil
}

// apply makes a change that is possible.
func (m *Model) apply(c Change) {
	host := c.Host
	made := applied{Change: c, before: host.Outlook}
	switch c.Verb {
	case Put:
		if from := c.Task.Host; from != nil {
			made.from = from
			made.fromBefore = from.Outlook
			made.fromIndex = slices.Index(from.Tasks, c.Task)
			from.Outlook = from.without(c.Task)
			from.release(made.fromIndex)
		}
		host.Outlook = host.with(c.Task)
		host.hold(c.Task, len(host.Tasks))
		c.Task.Host = host
		c.Task.Pinned = InFlight
	case PowerOn:
		host.On = true
		host.ReadyIn = host.Boot.Duration
	case PowerOff:
		host.Outlook = Outlook{Step: host.Step, SoftCordoned: host.SoftCordoned}
	case SoftCordon, SoftUncordon:
		host.SoftCordoned = c.Verb == SoftCordon
	case SetSpeed:
		host.Outlook = host.At(host.Frequency(c.Speed))
	}
	m.history = append(m.history, made)
}

// InFlight is why a task is pinned while a plan is placing or moving it.
const InFlight = "a plan is placing it"

// Try runs a search that may apply changes. It returns those changes and takes them back.
func (m *Model) Try(search func()) []Change {
	mark := m.Mark()
	search()
	changes := make([]Change, len(m.history)-mark)
	for i := range changes {
		changes[i] = m.history[mark+i].Change
	}
	m.rewind(mark)
	return changes
}

// rewind takes back the changes made after a mark.
func (m *Model) rewind(mark int) {
	for i := len(m.history) - 1; i >= mark; i-- {
		m.history[i].undo()
	}
	m.history = m.history[:mark]
}

// Mark returns a place in the model's history, for [Model.Since].
func (m *Model) Mark() int { return len(m.history) }

// Since lists the changes made after a mark that have not been taken back, each with the host
// that its task left, if any.
func (m *Model) Since(mark int) iter.Seq2[Change, *Host] {
	return func(yield func(change Change, from *Host) bool) {
		for _, made := range m.history[mark:] {
			if !yield(made.Change, made.from) {
				return
			}
		}
	}
}

func (a *applied) undo() {
	a.Host.Outlook = a.before
	if a.Verb != Put {
		return
	}
	a.Host.release(len(a.Host.Tasks) - 1)
	a.Task.Host = a.from
	a.Task.Pinned = ""
	if a.from != nil {
		a.from.Outlook = a.fromBefore
		a.from.hold(a.Task, a.fromIndex)
	}
}

// Order returns the changes in an order in which each is possible when its turn comes, so that
// no host is overfilled on the way. It keeps the given order where it can.
func (m *Model) Order(changes []Change) (ordered []Change, err error) {
	ordered = m.Try(func() { err = m.applyInAnyOrder(changes) })
	return ordered, err
}

func (m *Model) applyInAnyOrder(waiting []Change) error {
	for len(waiting) > 0 {
		var blocked []Change
		for _, change := range waiting {
			if change.check() == nil {
				m.apply(change)
			} else {
				blocked = append(blocked, change)
			}
		}
		if len(blocked) == len(waiting) {
			return m.Apply(blocked[0]) // it fails, and says why
		}
		waiting = blocked
	}
	return nil
}
