package main

import (
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/inspect/replay"
)

const nameEventFiles = `name the files of events to replay, or "-" for standard input`

// eventFiles is the flags of every command that replays files.
type eventFiles struct {
	year                    int
	allowGaps               bool
	eventType, subjectLabel string
	past                    sensorsPast
}

func (e *eventFiles) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&e.year, "year", 0, "the `year` in which a log starts, if its times have none")
	flags.BoolVar(&e.allowGaps, "allow-gaps", false,
		"replay through years without events, instead of taking them for a wrong clock")
	flags.StringVar(&e.eventType, "type", "", "the event type, by `name`, of series saved from Prometheus or Grafana")
	flags.StringVar(&e.subjectLabel, "subject-label", "",
		"the `label` that has the subject of such series (default: instance, without its port)")
	e.past.add(cmd)
}

// after requires some arguments, and after them a file of events unless events are to be fetched.
func (e *eventFiles) after(count int, advice string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := e.past.check(); err != nil {
			return err
		}
		if e.past.given() && len(args) == count {
			return nil
		}
		return atLeast(count+1, advice)(cmd, args)
	}
}

// files fetches what is to be fetched. Call discard once the files have been played.
func (e *eventFiles) files(cmd *cobra.Command, paths []string) (files replay.Files, discard func(), err error) {
	stderr := cmd.ErrOrStderr()
	files = replay.Files{
		Paths: slices.Clone(paths), Stdin: cmd.InOrStdin(), Year: e.year, AllowGaps: e.allowGaps, Trouble: stderr,
		Type: e.eventType, SubjectLabel: e.subjectLabel,
	}
	if isTerminal(stderr) {
		files.MaxBadLines = 20
		files.Progress = func(first, last time.Time) (func(time.Time), func()) {
			return showProgress(stderr, "replaying", first, last)
		}
	}
	if !e.past.given() {
		return files, func() {}, nil
	}
	folder, err := os.MkdirTemp("", "mapek-past-")
	if err != nil {
		return files, nil, err
	}
	discard = func() { _ = os.RemoveAll(folder) } // what is left lies in the temporary folder
	if err := e.past.fetch(cmd.Context(), folder, &files); err != nil {
		discard()
		return files, nil, err
	}
	return files, discard, nil
}

func finishPlaying(player *replay.Player, warnings []string) error {
	player.Report(warnings)
	if player.Skipped().Bad > 0 {
		return errFound
	}
	return nil
}
