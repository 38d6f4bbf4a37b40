package console

import (
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/knowledge"
)

// trial returns a plan's, or nil if it has none or the log no longer holds the plan. It reads the meters only around
// the plan's horizon, and only if a step was carried out.
func (k *keptLog) trial(planned knowledge.Record) (found *savings.Trial, err error) {
	plan, isPlan := planned.Body.(*knowledge.Plan)
	from, kept, err := k.past.Checkpoint(k.ctx, bus.Ledger, before(planned.Position))
	if !isPlan || !kept {
		return nil, err
	}
	note := func(trial savings.Trial) {
		if trial.Plan == plan.ID {
			found = &trial
		}
	}
	savings.NewTrials(note).Hear(planned)
	if found == nil {
		return nil, nil
	}
	started, err := k.firstStep(from.At, plan.ID)
	if err != nil || started.IsZero() {
		return found, err
	}
	hasReadings := func(at bus.Cursor) bool {
		return at.Position < planned.Position && at.Clock.Before(started.Add(-knowledge.SampleLife))
	}
	from, kept, err = k.past.Checkpoint(k.ctx, bus.Ledger, hasReadings)
	if err == nil && !kept {
		from, err = k.past.Earliest(k.ctx, bus.Ledger)
	}
	if err != nil {
		return nil, err
	}
	// By then a trial has given up on a silent host.
	over := started.Add(found.Horizon.Duration() + 4*knowledge.SampleLife)
	trials := savings.NewTrials(note)
	err = k.outputs(from.At, nil, func(record knowledge.Record) bool {
		trials.Hear(record)
		return found.Measured == nil && !record.Time.After(over)
	})
	return found, err
}

// firstStep returns when a plan's first step started. It is zero if none has.
func (k *keptLog) firstStep(from bus.Cursor, plan knowledge.ID) (started time.Time, err error) {
	err = k.outputs(from, []knowledge.Kind{knowledge.KindFacts}, func(record knowledge.Record) bool {
		action, isAction := record.Body.(*knowledge.Action)
		if isAction && action.Cause == plan && action.State == knowledge.Started {
			started = record.Time
		}
		outcome, isOutcome := record.Body.(*knowledge.Outcome)
		return started.IsZero() && (!isOutcome || outcome.ID != plan)
	})
	return started, err
}

// outputs shows what the components wrote after a place, for as long as hear returns true.
func (k *keptLog) outputs(from bus.Cursor, unread []knowledge.Kind, hear func(knowledge.Record) bool) error {
	for entry, err := range k.past.Entries(k.ctx, from, k.past.End()) {
		var records []knowledge.Record
		if err == nil && entry.Writer != bus.Intake {
			records, err = entry.RecordsWithout(unread...)
		}
		if err != nil {
			return err
		}
		for _, record := range records {
			if !hear(record) {
				return nil
			}
		}
	}
	return nil
}
