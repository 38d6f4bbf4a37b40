package loop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Recovery is what [Recover] could not keep, and what it did about that.
type Recovery struct {
	// Gaps are the stretches of the log that were lost.
	Gaps []Gap `json:"gaps"`
	// Snapshots and Pages count the lost snapshots and the lost pages of the archive of decisions.
	Snapshots uint64 `json:"snapshots"`
	Pages     uint64 `json:"archive_pages"`
	// StateRebuilt says that the snapshots did not cover the loss. The two lists are empty otherwise.
	StateRebuilt bool `json:"state_rebuilt"`
	// Restarted names the components that have lost their windows, cooldowns and the like.
	Restarted []string `json:"restarted"`
	// Dropped are the plans that were under way or awaited approval.
	Dropped []knowledge.Header `json:"dropped_plans"`
	// Kept is the folder with the damaged files or, with NATS, a backup of the recovered log.
	Kept string `json:"kept"`
}

// Gap is a stretch of the log that was lost.
type Gap struct {
	// After is the position before it.
	After uint64 `json:"after"`
	// Writes counts its writes to the log. Records counts what they held, and is an estimate unless Exact.
	Writes  uint64 `json:"writes"`
	Records uint64 `json:"records"`
	Exact   bool   `json:"exact"`
	// From and Until are when the writes on either side were stored, or zero if there is none.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Recover mends a log that is [ErrDamaged]: it keeps all that is readable, and logs a pause. It
// changes nothing in a log that is whole, and returns nil. No loop may be running on the log.
//
// Of the options it needs DataDir, NATS if the log is there, and the program's own strategies.
func Recover(ctx context.Context, options LiveOptions) (*Recovery, error) {
	if options.DataDir == "" {
		return nil, errors.New("a recovery needs the loop's data folder")
	}
	if options.Rules == nil {
		options.Rules = rules.Energy() // until the log's own come by
	}
	recovery := &Recovery{Gaps: []Gap{}, Restarted: []string{}, Dropped: []knowledge.Header{}}
	loss, err := bus.Recover(ctx, options.log(), func(log *bus.Log) error {
		r := &recoverer{log: log, options: options.Options, recovery: recovery}
		return r.mend(ctx)
	})
	if loss == nil || err != nil {
		return nil, err
	}
	for _, gap := range loss.Gaps {
		recovery.Gaps = append(recovery.Gaps, Gap(gap))
	}
	recovery.Snapshots, recovery.Pages, recovery.Kept = loss.Snapshots, loss.Pages, loss.Kept
	return recovery, nil
}

// recoverer makes a log that has gaps fit for a loop to start on.
type recoverer struct {
	log      *bus.Log
	options  Options
	recovery *Recovery

	origin bus.Cursor
	// snapshots are the latest of the ledger and of each component, by name.
	snapshots map[string]bus.Snapshot
}

func (r *recoverer) mend(ctx context.Context) error {
	parts, err := newPipeline(r.options, knowledge.NewView)
	if err != nil {
		return err
	}
	covered, err := r.readSnapshots(ctx, append(parts.names(), bus.Ledger))
	if err != nil {
		return err
	}
	// The pause goes first, so that nothing which follows can lead to a step.
	bodies := []knowledge.Body{
		&knowledge.Command{
			Order: knowledge.OrderPause, By: ownName, Reason: "the log was recovered after damage", Outdated: true,
		},
		knowledge.Renumber(time.Now()),
	}
	if !covered {
		endings, err := r.rebuildState(ctx, parts)
		if err != nil {
			return fmt.Errorf("rebuild the loop's state: %w", err)
		}
		bodies = append(bodies, endings...)
	}
	return r.append(ctx, bodies)
}

// readSnapshots reports whether every reader can go on from its own, with no gap to cross.
func (r *recoverer) readSnapshots(ctx context.Context, readers []string) (covered bool, err error) {
	r.origin, err = r.log.Origin(ctx)
	if err != nil {
		return false, err
	}
	lost, err := r.log.LastLoss(ctx)
	if err != nil {
		return false, err
	}
	r.snapshots, covered = map[string]bus.Snapshot{}, true
	for _, name := range readers {
		snapshot, err := r.log.Latest(ctx, name)
		if err != nil {
			return false, err
		}
		if len(snapshot.State) == 0 || snapshot.At.Sequence < r.origin.Sequence {
			snapshot = bus.Snapshot{}
		}
		r.snapshots[name] = snapshot
		covered = covered && snapshot.At.Sequence >= max(lost, r.origin.Sequence)
	}
	return covered, nil
}

// append logs inputs at the log's own time, so that the next start still marks the outage.
func (r *recoverer) append(ctx context.Context, bodies []knowledge.Body) error {
	latest, err := r.log.Latest(ctx, bus.Ledger)
	if err != nil {
		return err
	}
	end, err := r.log.End(ctx)
	if err != nil {
		return err
	}
	now := latest.At.Clock
	for entry, err := range r.log.Between(ctx, latest.At, end) {
		if err != nil {
			return err
		}
		now = entry.End.Clock
	}
	if now.IsZero() {
		now = time.Now().UTC()
	}
	var batch bus.Batch
	for _, body := range bodies {
		if err := batch.Add(knowledge.Record{Time: now, Body: body}); err != nil {
			return err
		}
	}
	_, err = r.log.AppendInputs(ctx, rand.Text(), &batch)
	return err
}
