package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// stepper steps one component over the log, and sees that what it says gets there once.
//
// An output is owed until it comes by in the log. It may be there already, from before a restart,
// or a copy of the component in another process may be first with it. Those are the same case,
// and it is why a standby needs no lease: every copy tries, and the log takes one.
type stepper struct {
	stage
	live   *Live
	reader *reader
	saver  *saver
	writer *bus.Writer

	// mu is held during a step, so that other goroutines may read the component's counts.
	mu     sync.Mutex
	outbox *knowledge.Outbox
	// restored is the snapshot's position. The answers up to it are in the view and in the log.
	restored uint64
	// owed are the outputs yet to come by. It has appended the first sent of them itself.
	owed []knowledge.Record
	sent int
	// awaited is a sequence up to which it must read before it writes.
	awaited uint64
	// diverged says that the log holds other outputs than it gave, so its view needs replacing.
	diverged atomic.Bool
}

func (l *Live) newStepper(ctx context.Context, stage stage) (s *stepper, err error) {
	s = &stepper{stage: stage, live: l, outbox: knowledge.NewOutbox(stage.view)}
	s.saver, err = l.newSaver(ctx, stage.name, stage.decode)
	if err != nil {
		return nil, err
	}
	s.writer, err = l.log.Writer(ctx, stage.name)
	if err != nil {
		return nil, err
	}
	s.restored = s.saver.at.Position
	s.awaited = s.writer.Last()
	s.announceDue()
	return s, nil
}

func (s *stepper) consume(next delivery) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	began := time.Now()
	if next.view != nil && s.diverged.Load() {
		s.diverged.Store(false)
		if err := s.adopt(next.view); err != nil {
			return err
		}
	}
	own := next.Writer == s.name
	if own {
		s.writer.Saw(next.End.Sequence)
		s.markLogged(next.records)
	}
	for _, record := range next.records {
		outputs, err := s.answer(record, own, s.outbox)
		if err != nil {
			return err
		}
		s.owed = append(s.owed, outputs...)
	}
	s.saver.pass(&next, time.Since(began))
	return nil
}

// answer steps over a record of the log. The component's own are in its view already.
func (s stage) answer(record knowledge.Record, own bool, outbox *knowledge.Outbox) ([]knowledge.Record, error) {
	if !own {
		s.view.Apply(record)
	}
	outbox.Begin(record)
	if err := s.Step(record, outbox); err != nil {
		return nil, fmt.Errorf("record %d: %w", record.Position, err)
	}
	return outbox.Records(), nil
}

// markLogged takes the outputs that an entry covers off those that are owed. It holds whole steps, so that is every answer to
// its last record's input or an earlier one.
func (s *stepper) markLogged(logged []knowledge.Record) {
	logged = logged[answersUpTo(logged, s.restored):]
	if len(logged) == 0 {
		return
	}
	input := logged[len(logged)-1].Input
	covered := answersUpTo(s.owed, input)
	if !slices.EqualFunc(s.owed[:covered], logged, sameDecision) && !s.diverged.Load() {
		s.diverged.Store(true)
		s.live.options.Logger.Warn().Str("component", s.name).Uint64("input", input).
			Msg("another version of mapek decided this differently, and what it logged stands")
	}
	clear(s.owed[:covered]) // or the array would keep their bodies
	s.owed = s.owed[covered:]
	s.sent = max(0, s.sent-covered)
}

func answersUpTo(outputs []knowledge.Record, input uint64) int {
	if beyond := slices.IndexFunc(
		outputs,
		func(output knowledge.Record) bool { return output.Input > input },
	); beyond >= 0 {
		return beyond
	}
	return len(outputs)
}

// sameDecision compares what an output must keep from one version to the next. Its wording may change.
func sameDecision(a, b knowledge.Record) bool {
	first, _ := a.Decision()
	second, _ := b.Decision()
	return a.Input == b.Input && a.Body.Kind() == b.Body.Kind() && first.ID == second.ID && first.State == second.State
}

// adopt replaces the view with what the log says, and what the component is about to add.
func (s *stepper) adopt(view []byte) error {
	if err := s.view.Restore(view); err != nil {
		return err
	}
	for _, output := range s.owed {
		s.view.Apply(output)
	}
	return nil
}

// flush appends the outputs that are owed, and takes a snapshot if one is due.
func (s *stepper) flush(ctx context.Context, last bool) error {
	defer s.announceDue()
	saving := s.saver.due(last) && !s.diverged.Load()
	// Even with nothing to say, a snapshot follows an entry, which trimming will then spare.
	// Without one on the writer's subject, the condition on its next append could not hold.
	if s.saver.at.Sequence < s.awaited || (s.sent == len(s.owed) && !saving) {
		return nil
	}
	err := s.send(ctx)
	switch {
	case errors.Is(err, bus.ErrOvertaken):
		s.awaited, err = s.live.log.End(ctx)
		s.live.progress.appended(s.awaited)
		if err != nil || s.sent < len(s.owed) {
			return err
		}
	case err != nil:
		return err
	}
	if saving {
		s.saver.save(ctx, last, s.write)
	}
	return nil
}

func (s *stepper) send(ctx context.Context) error {
	var batch bus.Batch
	if err := batch.Add(s.owed[s.sent:]...); err != nil {
		return err
	}
	return s.live.intake.retry(s.live.running, func() error {
		sequence, err := s.writer.Append(ctx, &batch)
		if err == nil {
			s.sent = len(s.owed)
			s.live.progress.appended(sequence)
		}
		return err
	})
}

func (s *stepper) announceDue() {
	due, ok := s.Due()
	s.live.progress.setDue(s.name, due, ok)
}
