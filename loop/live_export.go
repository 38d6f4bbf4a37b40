package loop

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/mapek-project/mapek/internal/bus"
)

// A recording is JSON Lines: a heading, a line for each record, and a line that marks the end.
const recordingKind = "mapek recording"

type recordingHeading struct {
	Kind   string      `json:"kind"`
	Format json.Number `json:"format"`
	// After is the position before the first record.
	After uint64 `json:"after"`
	// AfterLoss says that the log has earlier records, but that some of those were lost to damage.
	AfterLoss bool `json:"after_loss,omitempty"`
	// Snapshots are by component. There are none if the log has never been trimmed.
	Snapshots map[string]recordedSnapshot `json:"snapshots,omitempty"`
}

type recordedSnapshot struct {
	Position uint64          `json:"position"`
	State    json.RawMessage `json:"state"`
}

type recordedLine struct {
	placedRecord
	Writer string `json:"writer"`
	End    bool   `json:"end,omitempty"`
}

// Export writes a recording for [Verify]: the log that is still kept, with the snapshots that it starts from.
// It fails with [ErrDamaged] for a damaged log. Of one that [Recover] has mended, it holds the part after the loss.
func (l *Live) Export(ctx context.Context, w io.Writer) error {
	return l.noteDamage(l.export(ctx, w))
}

func (l *Live) export(ctx context.Context, w io.Writer) error {
	if err := l.log.Check(ctx); err != nil {
		return err
	}
	origin, afterLoss, err := l.log.UnbrokenOrigin(ctx, l.components)
	if err != nil {
		return err
	}
	heading := recordingHeading{
		Kind: recordingKind, Format: json.Number(strconv.Itoa(bus.Format)),
		After: origin.Position, AfterLoss: afterLoss, Snapshots: map[string]recordedSnapshot{},
	}
	for _, name := range l.components {
		snapshot, err := l.log.Earliest(ctx, name, origin)
		if err != nil {
			return err
		}
		if snapshot.State != nil {
			heading.Snapshots[name] = recordedSnapshot{snapshot.At.Position, snapshot.State}
		}
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	lines := json.NewEncoder(buffered)
	if err := lines.Encode(heading); err != nil {
		return err
	}
	if err := l.exportRecords(ctx, origin, buffered); err != nil {
		return err
	}
	if err := lines.Encode(map[string]bool{"end": true}); err != nil {
		return err
	}
	return buffered.Flush()
}

func (l *Live) exportRecords(ctx context.Context, origin bus.Cursor, w io.Writer) error {
	end, err := l.log.End(ctx)
	if err != nil {
		return err
	}
	for entry, err := range l.log.Between(ctx, origin, end) {
		if err != nil {
			return err
		}
		texts, position, err := entry.Encoded()
		if err != nil {
			return err
		}
		for _, text := range texts {
			// This is a [recordedLine]. A JSON encoder would go over each record's text again.
			_, err := fmt.Fprintf(w, `{"position":%d,"record":%s,"writer":%q}`+"\n", position, text, entry.Writer)
			if err != nil {
				return err
			}
			position++
		}
	}
	return nil
}
