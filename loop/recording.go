package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// ErrNoRecording is the error for a file that [Live.Export] did not write.
var ErrNoRecording = errors.New("this is not a recording of a live loop's log")

// ReadRecording passes each record of a recording from [Live.Export] to a function, with the view that
// includes it. Unlike [Verify], it decides nothing again. If the log was trimmed, the view starts from
// the planner's snapshot, and the records that this already holds are left out.
func ReadRecording(ctx context.Context, r io.Reader, hear func(*knowledge.View, knowledge.Record)) error {
	lines := json.NewDecoder(r)
	heading, err := readHeading(lines)
	if err != nil {
		return err
	}
	view := knowledge.NewView()
	snapshot, trimmed := heading.Snapshots["planner"]
	if trimmed {
		saved, err := splitSnapshot(snapshot.State)
		if err == nil {
			err = view.Restore(saved.View)
		}
		if err != nil {
			return fmt.Errorf("snapshot of the planner: %w", err)
		}
		addZones(view.Safety())
	}
	for position := heading.After + 1; ; position++ {
		line, err := readLine(lines, position)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return fmt.Errorf("line %d: %w", position-heading.After+1, err)
		}
		if line.End {
			return nil
		}
		if position > snapshot.Position {
			addZonesToRecord(line.Record.Body)
			view.Apply(line.record())
			hear(view, line.record())
		}
	}
}

func readHeading(lines *json.Decoder) (heading recordingHeading, err error) {
	if lines.Decode(&heading) != nil || heading.Kind != recordingKind {
		return heading, ErrNoRecording
	}
	return heading, bus.CheckFormat(heading.Format.String())
}

// readLine reads the record at a position, or the end.
func readLine(lines *json.Decoder, position uint64) (line recordedLine, err error) {
	err = lines.Decode(&line)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return line, errors.New("the recording is cut short")
	case err != nil:
		return line, err
	case line.End && lines.More():
		return line, errors.New("more follows the end of the recording")
	case !line.End && (line.Position != position || line.Record.Body == nil):
		return line, fmt.Errorf("record %d should be here", position)
	default:
		return line, nil
	}
}
