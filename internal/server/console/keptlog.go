package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/bus/retrace"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// effort bounds what one question reads, by bytes of records and not by the clock, so that it always gets the same
// answer from the same log.
type effort struct {
	// stepped is how much of the log is stepped again before no further stretch is added.
	stepped int
	// searched is how much is searched for the last events of a quiet subject.
	searched int
	// revisited is how many of the stretches that this search finds are stepped.
	revisited int
	// skimmed is how much of the decisions is looked through for those of a subject.
	skimmed int
}

var defaultEffort = effort{stepped: 2 << 20, searched: 128 << 20, revisited: 2, skimmed: 32 << 20}

// keptLog answers one question from what the loop still holds. Decisions are kept for longer than the events
// behind them.
type keptLog struct {
	ctx    context.Context
	loop   retrace.Loop
	past   *bus.Past
	effort effort
	// rules are those in force, and files their text.
	rules *program.Program
	files []knowledge.RuleFile
	// stretches are those that were measured, by the sequences that they span.
	stretches map[[2]uint64]*stretch
	// unfocused has the monitor judge every subject, and not only those that are asked about.
	unfocused bool
	caveats   []string
}

// errFocusFailed says that a question must be put again, to a monitor that judges every subject.
var errFocusFailed = errors.New("a monitor with a focus diverged from the log")

// noAnswerError says that a question has no answer, and not that the log could not be read.
type noAnswerError struct{ error }

// consult puts a question to the log. It starts again if the reading fails, as it does when the oldest part is
// trimmed meanwhile.
func (c *Console) consult(ctx context.Context, ask func(*keptLog) error) (caveat string, err error) {
	log := keptLog{ctx: ctx, loop: retrace.Of(c.live), effort: c.effort}
	log.rules, log.files, err = c.rulesAndFiles()
	if err != nil {
		return "", err
	}
	const attempts = 3
	for range attempts {
		log.stretches, log.caveats = map[[2]uint64]*stretch{}, nil
		log.past, err = log.loop.Log.Past(ctx)
		if err == nil {
			err = ask(&log)
		}
		if errors.Is(err, errFocusFailed) {
			log.unfocused = true
			log.caveats = nil
			err = ask(&log)
		}
		if none, ok := errors.AsType[noAnswerError](err); ok {
			return "", refusal{none.error, ErrNotFound}
		}
		if log.loop.NoteDamage(err) == nil {
			return strings.Join(log.caveats, "; "), nil
		}
	}
	return "", err
}

func (k *keptLog) warn(format string, args ...any) {
	if caveat := fmt.Sprintf(format, args...); !slices.Contains(k.caveats, caveat) {
		k.caveats = append(k.caveats, caveat)
	}
}

// warnOfLimit says that the effort ended at a time, and how to get past it.
func (k *keptLog) warnOfLimit(what string, since time.Time) {
	const hint = "--all reads all that is kept"
	k.caveats = slices.DeleteFunc(k.caveats, func(caveat string) bool { return caveat == hint })
	k.warn("%s from %s on", what, clock(since))
	k.warn(hint)
}

// warnOfTrimming says from when on the log is kept, and returns that time.
func (k *keptLog) warnOfTrimming() (time.Time, error) {
	earliest, err := k.past.Earliest(k.ctx, retrace.Monitor)
	k.warn("events and measurements from before %s are no longer kept", clock(earliest.At.Clock))
	return earliest.At.Clock, err
}

// before returns the test for a place from which a component would step over a position.
func before(position uint64) func(bus.Cursor) bool {
	return func(at bus.Cursor) bool { return at.Position < position }
}

// spanAt returns the span in which a component steps over one record. There is none if that is no longer kept.
func (k *keptLog) spanAt(component string, position uint64) ([]retrace.Span, error) {
	from, kept, err := k.past.Checkpoint(k.ctx, component, before(position))
	if !kept {
		return nil, err
	}
	return []retrace.Span{{From: from, Through: position}}, nil
}

// find returns the decisions and orders that have some ids, in each of their states.
func (k *keptLog) find(ids []knowledge.ID) (found []knowledge.Record, err error) {
	var wanted []string
	for _, id := range ids {
		wanted = append(wanted, string(id))
	}
	for line, err := range k.past.Find(k.ctx, wanted...) {
		if err == nil {
			found, err = appendLine(found, line)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func appendLine(records []knowledge.Record, line *bus.Line) ([]knowledge.Record, error) {
	record, err := line.Record()
	if _, shown := record.Entry(); shown && err == nil {
		records = append(records, record)
	}
	return records, err
}

// telling is what an [explain.Source] tells: some decisions, and all that happens in some spans of the log.
type telling struct {
	// decisions are in the order of the log.
	decisions iter.Seq2[knowledge.Record, error]
	spans     []retrace.Span
	// onEntry, if set, also hears each decision and order, with the rule files in force as far as the spans show.
	onEntry func(knowledge.Record, []knowledge.RuleFile)
}

// inOrder yields records by their positions, each once.
func inOrder(records []knowledge.Record) iter.Seq2[knowledge.Record, error] {
	records = slices.Clone(records)
	slices.SortFunc(records, func(a, b knowledge.Record) int { return cmp.Compare(a.Position, b.Position) })
	records = slices.CompactFunc(records, func(a, b knowledge.Record) bool { return a.Position == b.Position })
	return func(yield func(knowledge.Record, error) bool) {
		for _, record := range records {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// answer gives a telling to a function of package explain, and tells that function's own errors from the log's.
func (k *keptLog) answer(t telling, ask func(explain.Source) error) error {
	var failure error
	err := ask(func(until time.Time, listener explain.Listener) error {
		failure = k.tell(t, until, listener)
		return failure
	})
	if err != nil && failure == nil {
		return noAnswerError{err}
	}
	return err
}

func (k *keptLog) tell(t telling, until time.Time, listener explain.Listener) error {
	inTime := func(at time.Time) bool { return until.IsZero() || !at.After(until) }
	var files []knowledge.RuleFile
	hear := func(record knowledge.Record) {
		if set, ok := record.Body.(*knowledge.RuleSet); ok {
			files = set.Files
		}
		if decision, ok := record.Entry(); ok && inTime(record.Time) {
			listener.Decision(decision)
			if t.onEntry != nil && listener.Verdict != nil {
				t.onEntry(record, files)
			}
		}
	}
	next, stop := iter.Pull2(t.decisions)
	defer stop()
	waiting, failure, more := next()
	// hearBefore tells the decisions between the spans, and passes over the one at the position itself.
	hearBefore := func(position uint64) {
		for ; more && failure == nil && waiting.Position <= position; waiting, failure, more = next() {
			if waiting.Position < position {
				hear(waiting)
			}
		}
	}
	if listener.Verdict != nil {
		diverged, err := k.loop.Run(k.ctx, k.past, t.spans, retrace.Listener{
			Watched:  listener.Subjects,
			Focused:  !k.unfocused,
			Restored: func(view *knowledge.View) { files = ruleFiles(view) },
			Record: func(record knowledge.Record) {
				hearBefore(record.Position)
				hear(record)
			},
			Verdict: func(verdict knowledge.Verdict) {
				if inTime(verdict.Time) {
					listener.Verdict(verdict, events.Place{})
				}
			},
		})
		if err == nil && diverged > 0 {
			err = k.noteDivergence(diverged)
		}
		if err != nil {
			return err
		}
	}
	hearBefore(retrace.End)
	return failure
}

// noteDivergence takes the position at which a component answered otherwise than the log.
func (k *keptLog) noteDivergence(position uint64) error {
	if !k.unfocused {
		return errFocusFailed
	}
	k.warn("this version would answer record %d differently, "+
		"so from there on some measurements may be missing", position)
	return nil
}
