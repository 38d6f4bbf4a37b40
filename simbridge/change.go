package simbridge

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Verb says what a [Change] does.
type Verb uint8

// The changes that a strategy can propose.
const (
	Put      Verb = iota // a task on a host: a first placement or a move
	PowerOn              // a host
	PowerOff             // a host
	SetSpeed             // of a host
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

// String returns the change in words.
func (c Change) String() string {
	switch c.Verb {
	case Put:
		return fmt.Sprintf("put %s on %s", c.Task.Name, c.Host.Name)
	case PowerOn:
		return "wake " + c.Host.Name
	case PowerOff:
		return "switch off " + c.Host.Name
	default:
		return fmt.Sprintf("run %s at %.0f%% speed", c.Host.Name, 100*c.Speed)
	}
}

// undo holds what a change overwrote. Restoring it, instead of subtracting, keeps a trial from
// leaving rounding errors behind.
type undo struct {
	Change
	outlook     Outlook
	from        *Host
	fromOutlook Outlook
	fromIndex   int
}

// Apply makes a change, or returns why it is impossible. A task that was put is pinned, so no
// plan moves it twice.
func (m *Model) Apply(c Change) error {
	if err := c.check(); err != nil {
		return fmt.Errorf("cannot %s: %w", c, err)
	}
	saved, host := undo{Change: c, outlook: c.Host.Outlook}, c.Host
	switch c.Verb {
	case Put:
		if from := c.Task.Host; from != nil {
			saved.from, saved.fromOutlook, saved.fromIndex = from, from.Outlook, slices.Index(from.Tasks, c.Task)
			from.Outlook = from.Without(c.Task)
			from.setTasks(slices.Delete(from.Tasks, saved.fromIndex, saved.fromIndex+1))
		}
		host.Outlook = host.With(c.Task)
		host.setTasks(append(host.Tasks, c.Task))
		c.Task.Host, c.Task.Pinned = host, InFlight
	case PowerOn:
		host.On, host.ReadyIn = true, host.Boot.Duration
	case PowerOff:
		host.Outlook = Outlook{Step: host.Step}
	case SetSpeed:
		host.Outlook = host.At(host.Frequency(c.Speed))
	}
	m.undo = append(m.undo, saved)
	return nil
}

// InFlight is why a task is pinned while a plan is placing or moving it.
const InFlight = "a plan is placing it"

// Try runs a search that may apply changes. It returns those changes and takes them back.
func (m *Model) Try(search func()) []Change {
	mark := len(m.undo)
	search()
	changes := make([]Change, len(m.undo)-mark)
	for i, u := range slices.Backward(m.undo[mark:]) {
		changes[i] = u.Change
		u.restore()
	}
	m.undo = m.undo[:mark]
	return changes
}

// Mark returns a place in the model's history, for [Model.Since].
func (m *Model) Mark() int { return len(m.undo) }

// Since lists the changes made after a mark that have not been taken back, each with the host
// that its task left, if any.
func (m *Model) Since(mark int) iter.Seq2[Change, *Host] {
	return func(yield func(change Change, from *Host) bool) {
		for _, u := range m.undo[mark:] {
			if !yield(u.Change, u.from) {
				return
			}
		}
	}
}

func (u *undo) restore() {
	u.Host.Outlook = u.outlook
	if u.Verb != Put {
		return
	}
	u.Host.setTasks(u.Host.Tasks[:len(u.Host.Tasks)-1])
	u.Task.Host, u.Task.Pinned = u.from, ""
	if u.from != nil {
		u.from.Outlook = u.fromOutlook
		u.from.setTasks(slices.Insert(u.from.Tasks, u.fromIndex, u.Task))
	}
}

// Order returns the changes in an order in which each is possible when its turn comes, so that
// no host is overfilled on the way. It keeps the given order where it can.
func (m *Model) Order(changes []Change) (ordered []Change, err error) {
	ordered = m.Try(func() {
		for waiting := slices.Clone(changes); len(waiting) > 0 && err == nil; {
			before := len(waiting)
			waiting = slices.DeleteFunc(waiting, func(c Change) bool { return c.check() == nil && m.Apply(c) == nil })
			if len(waiting) == before {
				err = m.Apply(waiting[0])
			}
		}
	})
	return ordered, err
}

// transfer returns how long a change's task is in transit. A first placement is taken to be quick.
func (u *undo) transfer() knowledge.Seconds {
	if u.from == nil {
		return 0
	}
	return u.Host.TransferTime(u.Task.Memory)
}
