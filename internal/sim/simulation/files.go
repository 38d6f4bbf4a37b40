package simulation

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// Paths name the files that a run writes. An empty one is not written.
type Paths struct{ Actions, Events, Decisions string }

// Files are those files, open.
type Files struct {
	// Actions is nil unless it was asked for.
	Actions   io.Writer
	recording *recording
	decisions *timeline.JSON
	closers   []func() error
}

// Create opens the files. Call [Files.Close] even if it fails.
func (f *Files) Create(paths Paths) error {
	if paths.Actions != "" {
		file, err := os.Create(paths.Actions)
		if err != nil {
			return err
		}
		f.Actions = file
		f.closers = append(f.closers, file.Close)
	}
	if paths.Decisions != "" {
		file, err := os.Create(paths.Decisions)
		if err != nil {
			return err
		}
		f.decisions = timeline.NewJSON(file)
		f.closers = append(f.closers, f.decisions.Flush, file.Close)
	}
	if paths.Events != "" {
		writer, err := events.Create(paths.Events)
		if err != nil {
			return err
		}
		f.recording = &recording{writer: writer}
		f.closers = append(f.closers, writer.Close)
	}
	return nil
}

// Write adds a record of the log to the files that want it.
func (f *Files) Write(record knowledge.Record) error {
	if f.recording != nil {
		if err := f.recording.write(record); err != nil {
			return err
		}
	}
	if f.decisions != nil {
		if decision, ok := record.Decision(); ok {
			return f.decisions.Write(decision)
		}
	}
	return nil
}

// Close finishes the files.
func (f *Files) Close() (err error) {
	for _, closeOne := range f.closers {
		err = errors.Join(err, closeOne())
	}
	return err
}

// recording writes events for a replay, which holds a round only once an instant's events are
// all in. So, as in a live log, what follows a round is stamped a nanosecond after it. Otherwise
// a task would be running before the round that places it.
type recording struct {
	writer *events.Writer
	// last is the latest stamp written, and floor the earliest that the next may have.
	last, floor time.Time
}

func (r *recording) write(record knowledge.Record) error {
	switch body := record.Body.(type) {
	case *knowledge.Tick:
		if body.Final {
			r.floor = instant.Later(r.last, record.Time).Add(time.Nanosecond)
		}
	case *knowledge.Events:
		for _, event := range body.Batch {
			event.Time = instant.Later(event.Time, r.floor)
			r.last = event.Time
			if err := r.writer.Write(event); err != nil {
				return err
			}
		}
	}
	return nil
}
