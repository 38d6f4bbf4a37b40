package console

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

const (
	// keptChanges and keptSteps bound what the journal holds of one decision.
	keptChanges, keptSteps = 20, 200
	// readPatience bounds one turn of catching up, so that a long log is read over several questions.
	readPatience = 500 * time.Millisecond
)

// Shelf is a sort of decision. Each is kept apart, so that routine ones push out none that matter.
type Shelf string

// The shelves.
const (
	Plans    Shelf = "plans" // all but the declined
	Declined Shelf = "declined"
	Actions  Shelf = "actions"
	Requests Shelf = "requests"
	Symptoms Shelf = "symptoms"
	Orders   Shelf = "orders"
)

// Shelves lists them all.
func Shelves() []Shelf { return []Shelf{Plans, Declined, Actions, Requests, Symptoms, Orders} }

func shelfOf(d knowledge.Decision) Shelf {
	if d.State == knowledge.Declined {
		return Declined
	}
	return Shelf(d.Kind + "s")
}

// entry is a decision with what led to it, which stays for as long as the entry does.
type entry struct {
	position uint64
	// changes holds the first state and the latest ones.
	changes []knowledge.Decision
	causes  []*entry
	steps   []knowledge.Step
	// stepsLeftOut counts those past keptSteps.
	stepsLeftOut int
	// observed marks a plan that was only shown, whose end is no decision of its own.
	observed bool
	// answer is the order that approved or rejected a plan.
	answer *knowledge.Decision
}

func (e *entry) latest() knowledge.Decision { return e.changes[len(e.changes)-1] }

type ruleKey struct {
	kind knowledge.Kind
	name string
}

// journal holds the latest decisions, and counts all that the log keeps. It reads the log only
// when it is asked something, so a loop that nobody watches pays nothing for it.
type journal struct {
	// heard is the position of the last decision since this start.
	heard atomic.Uint64

	mu sync.Mutex
	// read is the position of the last decision read, and whole says that it was then the log's last.
	read    uint64
	whole   bool
	since   time.Time
	shelves map[Shelf]*lastOf[knowledge.ID, *entry]
	// firing holds the symptoms that may yet cause a request, however old they are.
	firing   map[knowledge.ID]*entry
	firingID map[knowledge.Trigger]knowledge.ID
	// firingAtSweep is how many were left by the last [journal.forgetGone].
	firingAtSweep int
	tallies       map[ruleKey]*Tally
	switches      switchBook
}

// consult catches up with the log, and then lets ask look.
func (j *journal) consult(ctx context.Context, live *loop.Live, ask func()) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.shelves == nil {
		j.shelves, j.tallies = map[Shelf]*lastOf[knowledge.ID, *entry]{}, map[ruleKey]*Tally{}
		j.firing, j.firingID = map[knowledge.ID]*entry{}, map[knowledge.Trigger]knowledge.ID{}
		for _, shelf := range Shelves() {
			j.shelves[shelf] = &lastOf[knowledge.ID, *entry]{}
		}
	}
	if !j.whole || j.heard.Load() > j.read {
		if err := j.catchUp(ctx, live); err != nil {
			return err
		}
	}
	ask()
	return nil
}

// whenWhole lets ask look once the journal has reached the end of the log. It gives up on one that is
// too long or cannot be read.
func (j *journal) whenWhole(ctx context.Context, live *loop.Live, ask func()) {
	const turns = 10
	for range turns {
		asked := false
		j.mu.Lock()
		j.whole = false // the loop may have logged more than the console has heard
		j.mu.Unlock()
		err := j.consult(ctx, live, func() {
			asked = j.whole
			if asked {
				ask()
			}
		})
		if asked || err != nil {
			return
		}
	}
}

func (j *journal) catchUp(ctx context.Context, live *loop.Live) error {
	j.whole = false
	if live.Unreachable() > 0 {
		return nil // a read would wait for NATS, and keep the page from saying that it is down
	}
	began := time.Now()
	for record, err := range live.Timeline(ctx, j.read) {
		if err != nil {
			return err
		}
		j.add(record)
		j.switches.hear(record)
		j.forgetGone(live)
		if time.Since(began) > readPatience {
			return nil
		}
	}
	j.whole = true
	return nil
}

// forgetGone drops the symptoms that have stopped firing with no decision, as one does when the
// monitor forgets its subject. It waits until they are many, since the loop stands still meanwhile.
func (j *journal) forgetGone(live *loop.Live) {
	if len(j.firing) < 2*j.firingAtSweep+keptOfEach {
		return
	}
	live.Inspect(func(view *knowledge.View) {
		for trigger, id := range j.firingID {
			if view.SymptomOf(trigger) == nil {
				delete(j.firing, id)
				delete(j.firingID, trigger)
			}
		}
	})
	j.firingAtSweep = len(j.firing)
}

func (j *journal) add(record knowledge.Record) {
	d, _ := record.Entry()
	j.read = record.Position
	if j.since.IsZero() {
		j.since = d.Time
	}
	j.count(d)
	j.noteApproval(d)
	if known, ok := j.shelves[shelfOf(d)].get(d.ID); ok {
		known.changes = append(known.changes[:min(len(known.changes), keptChanges-1)], d)
		return
	}
	e := &entry{position: record.Position, changes: []knowledge.Decision{d}}
	if d.Kind != knowledge.KindSymptom { // whose cause is an event
		for _, id := range append([]knowledge.ID{d.Cause}, d.Also...) {
			if cause := j.find(id); cause != nil {
				e.causes = append(e.causes, cause)
			}
		}
	}
	switch body := record.Body.(type) {
	case *knowledge.Plan:
		e.steps = append(e.steps, body.Steps[:min(len(body.Steps), keptSteps)]...)
		e.stepsLeftOut = len(body.Steps) - len(e.steps)
	case *knowledge.Action:
		if d.State == knowledge.Observed && len(e.causes) > 0 {
			e.causes[0].observed = true
		}
	case *knowledge.Symptom:
		trigger := body.Trigger()
		delete(j.firing, j.firingID[trigger])
		delete(j.firingID, trigger)
		if d.State == knowledge.Firing && !body.OneOff {
			j.firing[d.ID], j.firingID[trigger] = e, d.ID
		}
	}
	j.shelves[shelfOf(d)].put(d.ID, e)
}

func (j *journal) count(d knowledge.Decision) {
	key := ruleKey{d.Kind, d.Name}
	if j.tallies[key] == nil {
		j.tallies[key] = &Tally{States: map[knowledge.State]uint64{}}
	}
	j.tallies[key].States[d.State]++
	if d.State == goals[d.Kind] {
		j.tallies[key].Last = d.Time
	}
}

func (j *journal) find(id knowledge.ID) *entry {
	for _, shelf := range j.shelves {
		if e, ok := shelf.get(id); ok {
			return e
		}
	}
	return j.firing[id]
}
