package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/timeline"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/monitor"
	"github.com/mapek-project/mapek/rules"
)

type replayCommand struct {
	rules    string
	json     bool
	badLines uint64
}

func newReplayCommand() *cobra.Command {
	var c replayCommand
	cmd := &cobra.Command{
		Use:   "replay --rules R EVENTS...",
		Short: "Show what rules decide on recorded events",
		Long: `Show what rules decide on recorded events, and then a summary for each rule.

EVENTS are files of CloudEvents (JSON Lines or a JSON array) or CSV, plain or gzip, in any order
of time; "-" is standard input. No action is carried out. A bad line is named and skipped, and the
exit status is then 1.`,
		Example: `  mapek replay --rules cpu.yaml monday.jsonl tuesday.csv.gz
  mapek replay --rules rules/ --json - < events.jsonl`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New(`name the files of events to replay, or "-" for standard input`)
			}
			return nil
		},
		RunE: c.run,
	}
	cmd.Flags().StringVar(&c.rules, "rules", "", "a rule `file` or folder (default: the built-in energy rules)")
	cmd.Flags().BoolVar(&c.json, "json", false, "print only the decisions, as JSON Lines")
	return cmd
}

func (c *replayCommand) run(cmd *cobra.Command, paths []string) error {
	set, err := loadRules(c.rules)
	if err != nil {
		return err
	}
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	var decisions interface {
		Write(knowledge.Decision) error
		Flush() error
	} = timeline.NewText(stdout)
	if c.json {
		decisions = timeline.NewJSON(stdout)
	}
	summary := timeline.NewSummary(set.Program())
	replay, err := loop.NewReplay(loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
		if _, isInput := record.Body.(*knowledge.Events); isInput {
			return nil
		}
		decision, ok := record.Decision()
		if !ok {
			return nil
		}
		summary.Add(decision)
		return decisions.Write(decision)
	}})
	if err != nil {
		return err
	}

	recording, err := events.Open(cmd.Context(), paths, c.reading(set, cmd.InOrStdin(), stderr))
	if err != nil {
		return err
	}
	defer recording.Close()
	watcher := stderr
	if isTerminal(stdout) {
		watcher = io.Discard // the timeline itself shows the progress
	}
	err = feed(replay, recording, watcher)
	if flushErr := decisions.Flush(); err != nil || flushErr != nil {
		return cmp.Or(err, flushErr)
	}
	return c.report(stdout, stderr, summary, replay.Counts())
}

// maxBadLinesShown spares a terminal. A file or a pipe gets them all.
const maxBadLinesShown = 20

// reading has events typed and checked as the rules declare them, so that one which the monitor
// would drop as malformed is named by its file and line.
func (c *replayCommand) reading(set *rules.Set, stdin io.Reader, stderr io.Writer) events.Options {
	showAll := !isTerminal(stderr)
	return events.Options{
		Stdin: stdin,
		Check: func(event knowledge.Event) error { return monitor.Check(set, event) },
		Warn:  func(message string) { fmt.Fprintln(stderr, "warning:", timeline.Printable(message)) },
		OnBadLine: func(bad events.BadLine) {
			if c.badLines++; showAll || c.badLines <= maxBadLinesShown {
				fmt.Fprintln(stderr, timeline.Printable(bad.Error()))
			} else if c.badLines == maxBadLinesShown+1 {
				fmt.Fprintln(stderr, "more bad lines follow; send standard error to a file to see them all")
			}
		},
		Fields: func(eventType string) map[string]knowledge.Type {
			declared := set.Program().Events[eventType]
			if declared == nil {
				return nil
			}
			fields := make(map[string]knowledge.Type)
			for _, field := range declared.Fields {
				fields[field.Name] = field.Type
			}
			return fields
		},
	}
}

func feed(replay *loop.Replay, recording *events.Recording, watcher io.Writer) error {
	first, last := recording.Span()
	bar := newProgress(watcher, "replaying", first, last)
	defer bar.clear()
	for recording.Next() {
		event := recording.Event()
		bar.reach(event.Time)
		if err := replay.Feed(event); err != nil {
			return fmt.Errorf("%s: %w", recording.Place(), err)
		}
	}
	if err := recording.Err(); err != nil {
		return err
	}
	return replay.Finish()
}

func (c *replayCommand) report(stdout, stderr io.Writer, summary *timeline.Summary, counts monitor.Counts) error {
	if !c.json {
		if err := summary.Print(stdout, counts, c.badLines); err != nil {
			return err
		}
	}
	for _, warning := range timeline.Warnings(counts) {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	if c.badLines > 0 {
		fmt.Fprintln(stderr, "skipped", timeline.Count(c.badLines, "bad line"))
		return errFound
	}
	return nil
}
