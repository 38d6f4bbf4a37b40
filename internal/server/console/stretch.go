package console

import (
	"iter"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/bus/retrace"
)

// What it costs to fetch something, beside its size, in the bytes that could be stepped or searched meanwhile.
const (
	steppedEntryCost, searchedEntryCost = 1 << 10, 4 << 10
	fetchCost                           = 32 << 10
)

// stretch is the log from one of the monitor's checkpoints to the next.
type stretch struct {
	from bus.Checkpoint
	// end is the place after its last entry.
	end           bus.Cursor
	entries, size int
	// types are those of its events about the subject that was asked for, as they were sent.
	types []string
}

func (s *stretch) steppingCost() int { return s.size + s.entries*steppedEntryCost + fetchCost }

func (s *stretch) searchingCost() int { return s.size + s.entries*searchedEntryCost + 8*fetchCost }

// stretchesBack yields the stretches before a sequence that start early enough, the latest first. The first one ends
// with the entry that passes a time, unless that is zero. An error ends them.
func (k *keptLog) stretchesBack(end uint64, until time.Time, subject bus.Mention) iter.Seq2[*stretch, error] {
	early := func(at bus.Cursor) bool { return at.Sequence < end && (until.IsZero() || !at.Clock.After(until)) }
	return func(yield func(*stretch, error) bool) {
		next := end
		for from, err := range k.past.Checkpoints(k.ctx, retrace.Monitor, early) {
			var measured *stretch
			if err == nil {
				measured, err = k.measure(from, next, until, subject)
			}
			if !yield(measured, err) || err != nil {
				return
			}
			next = from.At.Sequence
		}
	}
}

// measure reads a stretch without decoding it. A question must always give it the same time and subject.
func (k *keptLog) measure(from bus.Checkpoint, end uint64, until time.Time, subject bus.Mention) (*stretch, error) {
	key := [2]uint64{from.At.Sequence, end}
	if known := k.stretches[key]; known != nil {
		return known, nil
	}
	s := &stretch{from: from, end: from.At}
	for entry, err := range k.past.Entries(k.ctx, from.At, end) {
		var types []string
		if err == nil && subject != nil {
			types, err = entry.EventTypes(subject)
		}
		if err != nil {
			return nil, err
		}
		s.end = entry.End
		s.entries++
		s.size += entry.Size
		s.types = append(s.types, types...)
		if !until.IsZero() && entry.End.Clock.After(until) {
			break
		}
	}
	slices.Sort(s.types)
	s.types = slices.Compact(s.types)
	k.stretches[key] = s
	return s, nil
}
