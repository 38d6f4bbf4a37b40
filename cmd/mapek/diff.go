package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/inspect/diff"
	"github.com/mapek-project/mapek/internal/inspect/replay"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

type diffCommand struct {
	eventFiles
	within time.Duration
	json   bool
}

func newDiffCommand() *cobra.Command {
	var c diffCommand
	cmd := &cobra.Command{
		Use:   "diff OLD NEW EVENTS...",
		Short: "Show the decisions that a change of rules would alter",
		Long: `Replay events through two rule sets, and show the decisions that NEW adds, drops, moves in time
or gives other arguments. The exit status is 1 if there are any, or if a bad line was skipped.

OLD and NEW are rule files or folders. EVENTS are as for replay.`,
		Example: `  mapek diff cpu.yaml cpu-new.yaml monday.jsonl
  mapek diff <(git show HEAD:cpu.yaml) cpu.yaml --json - < events.jsonl`,
		Args: c.after(2, `name the old rules, the new rules, and the files of events or "-"`),
		RunE: c.run,
	}
	cmd.Flags().Var(newDurationFlag(&c.within, time.Hour), "within", "a decision lost and gained within this `duration` has moved")
	c.add(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print only the differences, as JSON Lines")
	return cmd
}

func (c *diffCommand) run(cmd *cobra.Command, args []string) error {
	printer := diff.NewPrinter(cmd.OutOrStdout(), c.json)
	comparison := diff.NewComparison(c.within, printer)
	defer comparison.Close()
	var loops []loop.Options
	for side, path := range args[:2] {
		set, err := rules.Load(path)
		if err != nil {
			return err
		}
		loops = append(loops, loop.Options{Rules: set, OnRecord: comparison.Hear(diff.Side(side))})
	}
	files, discard, err := c.files(cmd, args[2:])
	if err != nil {
		return err
	}
	defer discard()
	player := replay.New(files)
	defer player.Close()
	counts, err := player.Play(cmd.Context(), time.Time{}, loops...)
	if err == nil {
		err = comparison.Finish()
	}
	if err != nil {
		return cmp.Or(err, printer.Flush())
	}

	printer.Summarize(comparison.Shared())
	err = cmp.Or(printer.Flush(), finishPlaying(player, timeline.Warnings(counts[diff.New])))
	if err == nil && printer.Count() > 0 {
		return errFound
	}
	return err
}
