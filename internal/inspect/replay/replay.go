// Package replay follows files of events through the loop, for the commands that replay them.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/monitor"
)

// Files says what to play, and who hears of its trouble.
type Files struct {
	Paths []string
	Stdin io.Reader
	// Year is that of the first line of a log whose times have none.
	Year int
	// Type is that of the events that saved series become, and SubjectLabel has their subject.
	Type, SubjectLabel string
	// Names has what messages call some of the paths.
	Names map[string]string
	// AllowGaps replays through any time without events, however long.
	AllowGaps bool
	// Again says that they will be played more than once, so pipes must be kept.
	Again bool

	// Trouble gets a line for each warning and bad line, up to MaxBadLines of those unless that is 0.
	Trouble     io.Writer
	MaxBadLines uint64
	// Progress, if set, is told the span of each playing. It returns what to tell of each event's
	// time, and of the end.
	Progress func(first, last time.Time) (reach func(time.Time), done func())
}

// Player plays one list of files.
type Player struct {
	files Files
	spool events.Spool
	// said holds the trouble already reported, if the files are read more than once.
	said    map[string]bool
	skipped timeline.Skipped
	// current gave the event that is being followed.
	current *events.Recording
	gaps    gapWatch
}

// New returns a player, which must be closed.
func New(files Files) *Player { return &Player{files: files, said: map[string]bool{}} }

// Close releases the copies of pipes.
func (p *Player) Close() { p.spool.Close() }

// Skipped counts the lines that gave no event. The unmatched are those of the last rule set.
func (p *Player) Skipped() timeline.Skipped { return p.skipped }

// track is one reading of the files, and the replays that it feeds.
type track struct {
	*events.Recording
	replays []*loop.Replay
	more    bool
}

// Play replays the files through each loop, whose OnRecord must be set, all in step, and returns
// what each monitor made of them. It ends with the events or, unless until is zero,
// once everything up to that time has happened.
//
// The files are read once, unless the rule sets would make different events of the same lines.
func (p *Player) Play(ctx context.Context, until time.Time, loops ...loop.Options) ([]monitor.Counts, error) {
	replays := make([]*loop.Replay, len(loops))
	shared := true
	p.gaps = gapWatch{warn: p.warn}
	for i, options := range loops {
		options.OnRecord = p.interruptible(ctx, options.OnRecord)
		var err error
		replays[i], err = loop.NewReplay(options)
		if err != nil {
			return nil, err
		}
		shared = shared && readAlike(program.Of(loops[0].Rules), program.Of(options.Rules))
	}
	p.files.Again = p.files.Again || !shared

	var tracks []*track
	for i, options := range loops {
		if i == 0 || !shared {
			recording, err := events.Open(ctx, p.files.Paths, p.reading(options.Rules))
			if err != nil {
				return nil, err
			}
			defer recording.Close()
			tracks = append(tracks, &track{Recording: recording, more: recording.Next()})
		}
		last := tracks[len(tracks)-1]
		last.replays = append(last.replays, replays[i])
	}
	if err := p.feed(tracks, until); err != nil {
		return nil, err
	}
	for _, track := range tracks {
		if err := track.end(until); err != nil {
			return nil, err
		}
	}
	p.skipped.Unmatched = max(p.skipped.Unmatched, tracks[len(tracks)-1].Unmatched()) // a later playing may stop early
	counts := make([]monitor.Counts, len(replays))
	for i, replay := range replays {
		counts[i] = replay.Counts()
	}
	return counts, nil
}

// interruptible stops a loop between two events too, where a request may repeat for years.
func (p *Player) interruptible(ctx context.Context, hear func(knowledge.Record) error) func(knowledge.Record) error {
	return func(record knowledge.Record) error {
		if _, isTick := record.Body.(*knowledge.Tick); isTick {
			if err := cmp.Or(ctx.Err(), p.gaps.tick(record.Time)); err != nil {
				return err
			}
		}
		return hear(record)
	}
}

func (p *Player) feed(tracks []*track, until time.Time) error {
	reach := func(time.Time) {}
	if p.files.Progress != nil {
		var done func()
		reach, done = p.files.Progress(tracks[0].Span())
		defer done()
	}
	for next := earliest(tracks); next != nil; next = earliest(tracks) {
		event := next.Event()
		isPastEnd := !until.IsZero() && event.Time.After(until)
		if isPastEnd && until.Sub(p.gaps.lastTime) < longGap {
			break // a gap that is hardly entered cannot spoil the answer
		}
		if !p.files.AllowGaps {
			if err := p.gaps.approach(event.Time, next.Place()); err != nil {
				return err
			}
		}
		if isPastEnd {
			break
		}
		reach(event.Time)
		p.current = next.Recording
		if err := next.feed(event); err != nil {
			return err
		}
		next.more = next.Next()
	}
	return nil
}

func (t *track) feed(event *knowledge.Event) error {
	for _, replay := range t.replays {
		err := replay.Feed(*event)
		if err == nil {
			continue
		}
		if _, isGap := errors.AsType[gapError](err); isGap {
			return err
		}
		return fmt.Errorf("%s: %w", t.Place(), err)
	}
	return nil
}

func earliest(tracks []*track) (first *track) {
	for _, t := range tracks {
		if t.more && (first == nil || t.Event().Time.Before(first.Event().Time)) {
			first = t
		}
	}
	return first
}

// end finishes the replays or, if events remain, does what a whole replay would have done up to a time.
func (t *track) end(until time.Time) error {
	err := t.Err()
	for _, replay := range t.replays {
		switch {
		case err != nil:
		case t.more:
			err = replay.Advance(until.Add(time.Nanosecond))
		default:
			err = replay.Finish()
		}
	}
	return err
}
