package loop

import (
	"context"
	"fmt"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// stepper steps one component over the log and appends what it says.
//
// After a restart the component says again what it said before, which rebuilds its view exactly
// as it was. Those outputs are not appended, but checked against the stored ones as they come by.
type stepper struct {
	stage
	outbox   *knowledge.Outbox
	writer   *bus.Writer
	batch    bus.Batch
	progress *progress

	// stored is where the component had got to before this start. An entry holds whole steps, so
	// every answer to its last record's input, or an earlier one, is in the log.
	stored bus.Tail
	// expected are the outputs said again whose stored copies are yet to come.
	expected []outputKey
	rebuilt  bool
}

// outputKey is what an output must keep from one version to the next. Its wording may change.
type outputKey struct {
	input uint64
	kind  knowledge.Kind
	id    knowledge.ID
	state knowledge.State
}

func keyOfOutput(record knowledge.Record) outputKey {
	decision, _ := record.Decision()
	return outputKey{record.Input, record.Body.Kind(), decision.ID, decision.State}
}

func newStepper(ctx context.Context, stage stage, log *bus.Log, progress *progress) (*stepper, error) {
	writer, tail, err := log.Writer(ctx, stage.name)
	return &stepper{
		stage: stage, outbox: knowledge.NewOutbox(stage.view), writer: writer, progress: progress,
		stored: tail, rebuilt: tail.Sequence == 0,
	}, err
}

func (s *stepper) consume(_ context.Context, next delivery) error {
	own := next.writer == s.name
	for _, record := range next.records {
		switch {
		case !own:
			s.view.Apply(record)
		case s.rebuilt:
		case len(s.expected) == 0 || s.expected[0] != keyOfOutput(record):
			return notReproduced(record.Input)
		default:
			s.expected = s.expected[1:]
		}
		if err := s.step(record); err != nil {
			return fmt.Errorf("record %d: %w", record.Position, err)
		}
	}
	if next.sequence == s.stored.Sequence {
		if len(s.expected) > 0 {
			return notReproduced(s.expected[0].input)
		}
		s.expected, s.rebuilt = nil, true
	}
	return nil
}

func (s *stepper) step(record knowledge.Record) error {
	s.outbox.Begin(record)
	if err := s.Step(record, s.outbox); err != nil {
		return err
	}
	if record.Position > s.stored.Record.Input {
		return s.batch.Add(s.outbox.Records()...)
	}
	for _, output := range s.outbox.Records() {
		s.expected = append(s.expected, keyOfOutput(output))
	}
	return nil
}

func (s *stepper) flush(ctx context.Context) error {
	if s.rebuilt && s.batch.Size() > 0 {
		sequence, err := s.writer.Append(ctx, &s.batch)
		if err != nil {
			return err
		}
		s.batch = bus.Batch{}
		s.progress.appended(sequence)
	}
	due, ok := s.Due()
	s.progress.setDue(s.name, due, ok)
	return nil
}

// notReproduced stops a component whose view would otherwise disagree with everyone else's.
func notReproduced(input uint64) error {
	return fmt.Errorf("the stored answer to record %d is not the one that this program gives: "+
		"run the version that wrote the log, or start with an empty data folder", input)
}
