package loop

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// offline is the log of the drivers that need no bus. It follows each input through all four
// components before it takes the next, so they can share one view, and it keeps no record once
// every component has read it.
type offline struct {
	*pipeline
	options   Options
	effectors []knowledge.Effector
	view      *knowledge.View
	outbox    *knowledge.Outbox

	position uint64
	now      time.Time
	// queue and batch are reused, so that an event which changes nothing allocates nothing.
	queue []knowledge.Record
	batch knowledge.Events
}

func newOffline(options Options, effectors ...knowledge.Effector) (*offline, error) {
	view := knowledge.NewView()
	pipeline, err := newPipeline(options, func() *knowledge.View { return view })
	if err != nil {
		return nil, err
	}
	outbox := knowledge.NewOutbox(view)
	outbox.OnVerdict, outbox.Watched = options.OnVerdict, options.Watched
	return &offline{
		pipeline: pipeline, options: options, effectors: effectors, view: view, outbox: outbox,
		batch: knowledge.Events{Batch: make([]knowledge.Event, 1)},
	}, nil
}

// submit appends one event, at its own time. With one event to a record, nothing can depend on
// how events were grouped.
func (o *offline) submit(event *knowledge.Event) error {
	o.batch.Batch[0] = *event
	return o.append(event.Time, &o.batch)
}

// append adds an input and everything that follows from it. The log opens, at the time of its
// first input, with the rules and the effectors.
func (o *offline) append(at time.Time, body knowledge.Body) error {
	if o.position == 0 {
		o.now = at.UTC()
		rights := &knowledge.Effectors{List: o.effectors, Safety: o.options.Safety}
		addZones(&rights.Safety)
		for _, opening := range []knowledge.Body{o.options.Rules.Record(), rights} {
			if err := o.follow(opening); err != nil {
				return err
			}
		}
	}
	if at.Before(o.now) {
		return fmt.Errorf("time runs backwards, from %s to %s", o.now.Format(time.RFC3339Nano), at.Format(time.RFC3339Nano))
	}
	o.now = at.UTC()
	return o.follow(body)
}

func (o *offline) follow(body knowledge.Body) error {
	o.position++
	input := knowledge.Record{Position: o.position, Time: o.now, Body: body}
	o.view.Apply(input)
	o.queue = append(o.queue[:0], input)
	for next := 0; next < len(o.queue); next++ { //nolint:intrange // the queue grows meanwhile
		if err := o.step(o.queue[next]); err != nil {
			return err
		}
	}
	return o.answerQuestions()
}

func (o *offline) step(record knowledge.Record) error {
	if o.options.OnRecord != nil {
		if err := o.options.OnRecord(record); err != nil {
			return err
		}
	}
	o.outbox.Begin(record)
	for i := range o.stages {
		if err := o.stages[i].Step(record, o.outbox); err != nil {
			return fmt.Errorf("%s: %w", o.stages[i].name, err)
		}
	}
	for _, output := range o.outbox.Records() {
		o.position++
		output.Position = o.position
		o.queue = append(o.queue, output)
	}
	return nil
}

// dueBefore returns the time of the next tick that a component needs, if it is before a limit.
func (o *offline) dueBefore(limit time.Time) (time.Time, bool) {
	if !limit.After(o.now) {
		return limit, false
	}
	first := limit
	for i := range o.stages {
		if due, ok := o.stages[i].Due(); ok && due.Before(first) {
			first = due
		}
	}
	if first.Before(o.now) {
		return o.now, true
	}
	return first, first.Before(limit)
}

var finalTick = &knowledge.Tick{Final: true}
