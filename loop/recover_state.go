package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/mapek-project/mapek/internal/base/largejson"
	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	lostReason = "records were lost to damage in the log"
	// counterMargin takes the numbers of events past any that the lost records can have used.
	counterMargin = 1_000_000_000
)

// replayedStage is a component that goes over the readable records. It keeps its state only if it
// gives just the outputs that are logged, since the others have heard those and no more.
type replayedStage struct {
	stage
	outbox *knowledge.Outbox
	start  bus.Cursor
	// owed are the outputs that it has given and that the log has yet to show.
	owed     []knowledge.Record
	diverged bool
}

func (s *replayedStage) hear(entry bus.Entry, records []knowledge.Record) {
	if entry.End.Sequence <= s.start.Sequence {
		return
	}
	own := entry.Writer == s.name
	for _, record := range records {
		if own && record.Input > s.start.Position && !s.diverged {
			s.diverged = len(s.owed) == 0 || !sameDecision(s.owed[0], record)
			s.owed = s.owed[min(1, len(s.owed)):]
		}
		if s.diverged {
			return
		}
		outputs, err := s.answer(record, own, s.outbox)
		s.owed = append(s.owed, outputs...)
		s.diverged = err != nil
	}
}

// readableState is what the readable records say.
type readableState struct {
	*ledger
	replayed []*replayedStage
	end      bus.Cursor
	// counted is, by component, how far the readable records show its counter to have got.
	counted map[string]uint64
}

// counter is a field of a component's snapshot that must never repeat a number.
type counter struct {
	key    string
	margin uint64
}

// counters says that the monitor numbers events, and the executor actions. Actions get no margin, since
// [knowledge.Renumber] follows, and a margin would take them past the numbers that a later restore gives.
var counters = map[string]counter{"monitor": {key: "numbered", margin: counterMargin}, "executor": {key: "sequence"}}

// restart returns the snapshot of a component that knows nothing. Its counter, if it has one, goes on from the
// higher of its old value and least, plus its margin.
func restart(old, fresh stage, least uint64) ([]byte, error) {
	state, err := fresh.Snapshot()
	key := counters[fresh.name].key
	if err != nil || key == "" {
		return state, err
	}
	oldState, err := old.Snapshot()
	if err != nil {
		return nil, err
	}
	var oldFields, fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(oldState, &oldFields), json.Unmarshal(state, &fields)); err != nil {
		return nil, err
	}
	counted, err := strconv.ParseUint(string(oldFields[key]), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("its snapshot's %q: %w", key, err)
	}
	fields[key] = strconv.AppendUint(nil, max(counted, least)+counters[fresh.name].margin, 10)
	return json.Marshal(fields)
}

// rebuildState ends the log with snapshots of what can still be known. It returns the records that
// end whatever was in progress.
func (r *recoverer) rebuildState(ctx context.Context, parts *pipeline) ([]knowledge.Body, error) {
	r.recovery.StateRebuilt = true
	known, err := r.readState(ctx, parts)
	if err != nil {
		return nil, err
	}
	states, err := r.states(known)
	if err != nil {
		return nil, err
	}
	for _, name := range append(parts.names(), bus.Ledger) {
		state := func(to io.Writer) error {
			_, err := to.Write(states[name])
			return err
		}
		if _, err := r.log.Save(ctx, name, known.end.Sequence, known.end, state); err != nil {
			return nil, err
		}
	}
	// A snapshot is followed by an entry of its component, which trimming will spare.
	for _, name := range parts.names() {
		writer, err := r.log.Writer(ctx, name)
		if err == nil {
			_, err = writer.Append(ctx, new(bus.Batch))
		}
		if err != nil {
			return nil, err
		}
	}
	return r.endings(known.view), nil
}

func (r *recoverer) readState(ctx context.Context, parts *pipeline) (*readableState, error) {
	known, base, err := r.restoreState(parts)
	if err != nil {
		return nil, err
	}
	last, err := r.log.AppendBreak(ctx)
	if err != nil {
		return nil, err
	}
	for entry, err := range r.log.Between(ctx, r.origin, last) {
		var records []knowledge.Record
		if err == nil {
			records, err = entry.Records()
		}
		if err == nil && entry.End.Sequence > base.Sequence {
			err = known.note(records)
		}
		if err != nil {
			return nil, err
		}
		known.hear(entry, records)
	}
	return known, nil
}

// restoreState restores the ledger and the components, and returns the place of the ledger.
func (r *recoverer) restoreState(parts *pipeline) (*readableState, bus.Cursor, error) {
	known := &readableState{ledger: emptyLedger(r.options.Rules, knowledge.NewView()), counted: map[string]uint64{}}
	base := r.snapshots[bus.Ledger]
	for _, stage := range parts.stages {
		snapshot := r.snapshots[stage.name]
		next := &replayedStage{stage: stage, outbox: knowledge.NewOutbox(stage.view), start: snapshot.At}
		next.diverged = snapshot.At.Sequence < r.origin.Sequence
		known.replayed = append(known.replayed, next)
		if snapshot.State == nil {
			continue
		}
		if err := stage.decode(snapshot.State); err != nil {
			return nil, base.At, err
		}
		if base.State == nil {
			base = snapshot // it has a view too, under the same key
		}
	}
	if base.State == nil {
		return known, base.At, nil
	}
	if err := known.restore(base.State); err != nil {
		return nil, base.At, err
	}
	return known, base.At, known.migrate(r.snapshots["planner"].State)
}

func (r *readableState) hear(entry bus.Entry, records []knowledge.Record) {
	r.end = entry.End
	for _, s := range r.replayed {
		s.hear(entry, records)
	}
	for _, record := range records {
		switch body := record.Body.(type) {
		case *knowledge.Action:
			r.counted["executor"] = max(r.counted["executor"], body.Sequence)
		case *knowledge.Events:
			r.counted["monitor"] += uint64(len(body.Batch))
		}
	}
}

// states returns a snapshot for each reader, all with the ledger's view. The executor always starts
// anew, and no action is sent again: the lost records may have ended any plan.
func (r *recoverer) states(known *readableState) (states map[string][]byte, err error) {
	clear(known.unanswered)
	states = map[string][]byte{}
	states[bus.Ledger], err = largejson.From(known.write).Bytes()
	if err != nil {
		return nil, err
	}
	view, err := known.viewSnapshot()
	if err != nil {
		return nil, err
	}
	options := r.options
	options.Rules = cmp.Or(known.rulesInForce(), options.Rules)
	fresh, err := newPipeline(options, knowledge.NewView)
	if err != nil {
		return nil, err
	}
	for i, s := range known.replayed {
		saved := savedStage{View: view}
		if s.diverged || len(s.owed) > 0 || s.name == "executor" {
			r.recovery.Restarted = append(r.recovery.Restarted, s.name)
			saved.Component, err = restart(s.stage, fresh.stages[i], known.counted[s.name])
		} else {
			saved.Component, err = s.Snapshot()
		}
		if err == nil {
			err = fresh.stages[i].restore(saved)
		}
		if err == nil {
			states[s.name], err = fresh.stages[i].encode()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return states, nil
}

// endings drops every plan, and clears the symptoms of a monitor that starts anew.
func (r *recoverer) endings(view *knowledge.View) (bodies []knowledge.Body) {
	for plan := range view.Plans() {
		for _, step := range plan.Steps {
			for each := &step; each != nil; each = each.Undo {
				if ended := endAction(view.Action(each.ID)); ended != nil {
					bodies = append(bodies, ended)
				}
			}
		}
		outcome := &knowledge.Outcome{Header: plan.Header}
		outcome.State, outcome.Reason = knowledge.Dropped, lostReason
		bodies = append(bodies, outcome)
		r.recovery.Dropped = append(r.recovery.Dropped, outcome.Header)
	}
	if !slices.Contains(r.recovery.Restarted, "monitor") {
		return bodies
	}
	for symptom := range view.Symptoms() {
		cleared := *symptom
		cleared.ID = knowledge.DeriveID(knowledge.KindSymptom, symptom.ID, symptom.Name, symptom.Subject, time.Unix(0, 0), 0)
		cleared.State, cleared.Reason, cleared.Values = knowledge.Inactive, lostReason, nil
		bodies = append(bodies, &cleared)
	}
	return bodies
}

// endAction returns a copy of an action that is dropped, or nil if it has ended or has not been reached.
func endAction(action *knowledge.Action) *knowledge.Action {
	if action == nil || action.Ended() {
		return nil
	}
	ended := *action
	ended.State, ended.Reason = knowledge.Dropped, lostReason
	if action.Attempt > 0 {
		ended.Reason += ", so its effect is unknown"
	}
	return &ended
}
