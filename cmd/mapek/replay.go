package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/inspect/replay"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

type replayCommand struct {
	eventFiles
	rules string
	json  bool
}

func newReplayCommand() *cobra.Command {
	var c replayCommand
	cmd := &cobra.Command{
		Use:   "replay [--rules PATH] EVENTS...",
		Short: "Show what rules decide on recorded events",
		Long: `Show what rules decide on recorded events, and then a summary for each rule.

EVENTS are files of CloudEvents (JSON Lines or a JSON array), CSV, logs that the rules have patterns
for or, with --type, answers of Prometheus and exports of Grafana. They are plain or gzip, in any
order of time; "-" is standard input. With --config and --since, the config's Prometheus sensors
are asked for the events that they would have given.

No action is carried out. A bad line is named and skipped, and the exit status is then 1.

The id after each decision's time is for ` + "`mapek explain`.",
		Example: `  mapek replay --rules cpu.yaml monday.jsonl tuesday.csv.gz
  mapek replay --rules rules/ --json - < events.jsonl
  mapek replay --rules cpu.yaml --type cpu_usage panel.csv
  mapek replay --rules cpu.yaml --config mapek.yaml --since 30d`,
		Args: c.after(0, nameEventFiles),
		RunE: c.run,
	}
	addRulesFlag(cmd, &c.rules, rulesUsage)
	c.add(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print only the decisions, as JSON Lines")
	addWatchFlag(cmd, func(paths []string) []string { return append(ruleInputs(c.rules), paths...) })
	return cmd
}

func (c *replayCommand) run(cmd *cobra.Command, paths []string) error {
	set, err := loadRules(c.rules)
	if err != nil {
		return err
	}
	stdout := cmd.OutOrStdout()
	var decisions interface {
		Write(knowledge.Decision) error
		Flush() error
	} = timeline.NewText(stdout)
	if c.json {
		decisions = timeline.NewJSON(stdout)
	}
	files, discard, err := c.files(cmd, paths)
	if err != nil {
		return err
	}
	defer discard()
	if isTerminal(stdout) {
		files.Progress = nil // the timeline itself shows it
	}
	player := replay.New(files)
	defer player.Close()

	summary := timeline.NewSummary(program.Of(set))
	counts, err := player.Play(cmd.Context(), time.Time{}, loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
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
	err = cmp.Or(err, decisions.Flush())
	if err != nil {
		return err
	}
	if !c.json {
		if err := summary.Print(stdout, counts[0], player.Skipped()); err != nil {
			return err
		}
	}
	return finishPlaying(player, timeline.Warnings(counts[0]))
}
