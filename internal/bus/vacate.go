package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// vacate makes way for a restore. It removes what an interrupted restore has left, and streams that have
// never had a message, as after a start that was refused. If there is anything else, it removes nothing.
func (l *Log) vacate(ctx context.Context) error {
	var found []*shelf
	unfinished := false
	for _, s := range [...]*shelf{l.entries, l.archive} {
		info, err := s.leadersInfo(ctx)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		// A restore unmarks the entries last, so their mark holds for the archive too.
		unfinished = unfinished || info.Config.Metadata[restoringKey] != ""
		switch {
		case unfinished:
		case info.State.LastSeq > 0:
			return l.occupied()
		case info.State.Consumers > 0:
			return errors.New("it is empty, but a process has read it within the last minute: " +
				"stop every process of the cell, and try again")
		}
		found = append(found, s)
	}
	// The entries go last, so that their mark outlasts an interruption here.
	for _, s := range slices.Backward(found) {
		if err := s.jetStream.DeleteStream(ctx, s.config.Name); err != nil {
			return err
		}
	}
	return nil
}

// occupied returns the error for a log that has records, with what can be done where it is.
func (l *Log) occupied() error {
	const refusal = "there is a log already, and a restore never overwrites one"
	if l.embedded != nil {
		return errors.New(refusal + ": use an empty folder")
	}
	return fmt.Errorf("%s: either give `restore` and `run` another --cell, or stop every process of the cell %q "+
		"and discard its log with `nats stream rm %s` and `nats stream rm %s`",
		refusal, l.cell, l.entries.config.Name, l.archive.config.Name)
}
