package loop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Verification is what [Verify] found.
type Verification struct {
	// Records counts those read, and Outputs those that a component gave again, byte for byte.
	Records, Outputs uint64
	// Unlogged counts the outputs that would have come after the recording's end. A loop at rest has none.
	Unlogged uint64
	// Unchecked counts the records before the recording's start, if it starts late because some of
	// them were lost to damage.
	Unchecked uint64
	// Difference is the first, or nil if there is none.
	Difference *Difference
}

// Difference is a place where a component does not say what the recording holds.
type Difference struct {
	Component string
	// Input is the position of the record that it was answering.
	Input uint64
	// Recorded and Computed are the two outputs. One is nil if there is no such output.
	Recorded, Computed *knowledge.Record
}

// Verify steps each component over a recording from [Live.Export], and compares what it says with
// what it said. The rules come from the recording, so options need only name the program's own
// strategies and, if the rules call its own functions, hold any Rules that were compiled with them.
// OnRecord sees the recorded records. An error means that the recording is unusable.
//
// It stops at the first difference, unless OnVerdict is set. Then it reads to the end, and leaves
// out only a component that has come to another decision, and not just to other words or prices.
func Verify(ctx context.Context, options Options, r io.Reader) (found Verification, err error) {
	lines := json.NewDecoder(r)
	heading, err := readHeading(lines)
	if err != nil {
		return found, err
	}
	witnesses, err := newWitnesses(options, heading)
	if err != nil {
		return found, err
	}
	if heading.AfterLoss {
		found.Unchecked = heading.After
	}
	for found.Difference == nil || options.OnVerdict != nil {
		line, err := readRecorded(lines, heading.After+found.Records+1, witnesses)
		err = cmp.Or(ctx.Err(), err)
		if err != nil {
			return found, fmt.Errorf("line %d: %w", found.Records+2, err)
		}
		if line.End {
			break
		}
		found.Records++
		addZonesToRecord(line.Record.Body)
		if options.OnRecord != nil {
			if err := options.OnRecord(line.record()); err != nil {
				return found, err
			}
		}
		for _, w := range witnesses {
			if err := w.hear(line, &found); err != nil {
				return found, fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	for _, w := range witnesses {
		found.Unlogged += uint64(len(w.owed))
	}
	return found, nil
}

func readRecorded(lines *json.Decoder, position uint64, witnesses []*witness) (line recordedLine, err error) {
	line, err = readLine(lines, position)
	switch {
	case err != nil || line.End:
		return line, err
	case line.Record.Input == 0 && line.Writer == bus.Intake,
		line.Record.Input > 0 && slices.ContainsFunc(witnesses, func(w *witness) bool { return w.name == line.Writer }):
		return line, nil
	default:
		return line, fmt.Errorf("%q cannot have written record %d", line.Writer, position)
	}
}

// witness is a component that goes over a recording from its snapshot's position.
type witness struct {
	stage
	outbox *knowledge.Outbox
	start  uint64
	// owed are its outputs whose recorded copies are yet to come.
	owed []knowledge.Record
	// divergedAt is 0 until it decides otherwise than the recording, and then the position that it was answering.
	// Its state is of no more use after that.
	divergedAt uint64
	// vouchesFor, if set, picks the only outputs that it is sure to give as the recording has them.
	vouchesFor func(knowledge.Record) bool
}

func newWitnesses(options Options, heading recordingHeading) (witnesses []*witness, err error) {
	if options.Rules == nil {
		options.Rules = rules.Energy() // until the recording's own come by
	}
	parts, err := newPipeline(options, knowledge.NewView)
	if err != nil {
		return nil, err
	}
	for _, stage := range parts.stages {
		snapshot := heading.Snapshots[stage.name]
		if snapshot.Position < heading.After {
			return nil, fmt.Errorf("the recording has no snapshot of the %s to start from", stage.name)
		}
		w, err := newWitness(stage, options, snapshot)
		if err != nil {
			return nil, err
		}
		witnesses = append(witnesses, w)
	}
	return witnesses, nil
}

// newWitness takes a stage that has seen nothing. The snapshot is zero for the start of the log.
func newWitness(stage stage, options Options, snapshot recordedSnapshot) (*witness, error) {
	if snapshot.State != nil || snapshot.Position > 0 {
		if err := stage.decode(snapshot.State); err != nil {
			return nil, err
		}
	}
	outbox := knowledge.NewOutbox(stage.view)
	outbox.OnVerdict, outbox.Watched = options.OnVerdict, options.Watched
	return &witness{stage: stage, outbox: outbox, start: snapshot.Position}, nil
}

// hear compares a record that the component wrote with what it gives now, and steps over any record.
func (w *witness) hear(line recordedLine, found *Verification) error {
	record, own := line.record(), line.Writer == w.name
	if own && record.Input > w.start && w.divergedAt == 0 {
		difference := w.compare(&record)
		if difference == nil {
			found.Outputs++
		}
		found.Difference = cmp.Or(found.Difference, difference)
	}
	return w.follow(record, own)
}

func (w *witness) follow(record knowledge.Record, own bool) error {
	if record.Position <= w.start || w.divergedAt != 0 {
		return nil
	}
	if own && record.Input > w.start && w.mustGive(record) {
		if len(w.owed) == 0 || !sameDecision(w.owed[0], record) {
			w.divergedAt = record.Input
			return nil
		}
		w.owed = w.owed[1:]
	}
	outputs, err := w.answer(record, own, w.outbox)
	for _, output := range outputs {
		if w.mustGive(output) {
			w.owed = append(w.owed, output)
		}
	}
	return err
}

func (w *witness) mustGive(output knowledge.Record) bool {
	return w.vouchesFor == nil || w.vouchesFor(output)
}

func (w *witness) compare(recorded *knowledge.Record) *Difference {
	if len(w.owed) == 0 || w.owed[0].Input > recorded.Input {
		return &Difference{w.name, recorded.Input, recorded, nil}
	}
	computed := &w.owed[0]
	if computed.Input < recorded.Input {
		return &Difference{w.name, computed.Input, nil, computed}
	}
	// What cannot be encoded could not have been logged, so it counts as a difference.
	want, _ := recorded.MarshalJSON()
	if got, err := computed.MarshalJSON(); err != nil || !bytes.Equal(want, got) {
		return &Difference{w.name, recorded.Input, recorded, computed}
	}
	return nil
}
