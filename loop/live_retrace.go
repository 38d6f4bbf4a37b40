package loop

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/bus/retrace"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

// pastHolder has a name of its own so that the field which embeds it is not exported.
type pastHolder = retrace.Holder

// openPast lets `mapek explain` step fresh components over the log.
func (l *Live) openPast() {
	l.pastHolder = retrace.Hold(retrace.Loop{
		Log: l.log, NoteDamage: l.noteDamage, NewWitness: l.newWitness, ViewIn: viewIn,
	})
}

func viewIn(snapshot bus.Snapshot) (*knowledge.View, error) {
	saved, err := splitSnapshot(snapshot.State)
	if err != nil {
		return nil, err
	}
	view := knowledge.NewView()
	return view, view.Restore(saved.View)
}

func (l *Live) newWitness(component string, from bus.Snapshot, listener retrace.Listener) (retrace.Witness, error) {
	options := Options{
		Rules: l.options.Rules, Strategies: l.options.Strategies,
		OnVerdict: listener.Verdict, Watched: listener.Watched,
	}
	parts, err := newPipeline(options, knowledge.NewView)
	if err != nil {
		return nil, err
	}
	stage := parts.stages[slices.Index(l.components, component)]
	var vouchesFor func(knowledge.Record) bool
	if m, isMonitor := stage.component.(*monitor.Monitor); isMonitor && listener.Focused {
		m.Focus(listener.Watched)
		vouchesFor = func(output knowledge.Record) bool { return listener.Watched[subjectOfSymptom(output)] }
	}
	w, err := newWitness(stage, options, recordedSnapshot{from.At.Position, from.State})
	if err != nil {
		return nil, err
	}
	w.vouchesFor = vouchesFor
	return liveWitness{w}, nil
}

// subjectOfSymptom returns the subject of a monitor's output, and is empty for facts.
func subjectOfSymptom(output knowledge.Record) string {
	switch body := output.Body.(type) {
	case *knowledge.Symptom:
		return body.Subject
	case *knowledge.Evidence:
		return body.Subject
	case *knowledge.Forgotten:
		return body.Subject
	default:
		return ""
	}
}

// liveWitness implements [retrace.Witness].
type liveWitness struct{ *witness }

func (w liveWitness) Follow(record knowledge.Record, own bool) error {
	addZonesToRecord(record.Body)
	err := w.follow(record, own)
	if errors.Is(err, monitor.ErrFocusLost) {
		w.divergedAt = record.Position
		return nil
	}
	return err
}

func (w liveWitness) Diverged() uint64 { return w.divergedAt }

func (w liveWitness) View() *knowledge.View { return w.view }

// keepIndexed maintains the index by which a decision is found in the archive. Without it that only takes longer.
func (l *Live) keepIndexed(ctx context.Context) error {
	for warned := false; ; {
		err := l.log.IndexArchive(ctx)
		if err != nil && ctx.Err() == nil && !warned {
			l.options.Logger.Warn().Err(err).Msg("the decisions were not indexed, so explain may be slow")
		}
		warned = err != nil
		select {
		case <-time.After(trimEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
