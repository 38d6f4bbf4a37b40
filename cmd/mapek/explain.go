package main

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/inspect/replay"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/internal/server/console"
)

type explainCommand struct {
	eventFiles
	running   loopFlags
	question  explain.Question
	rules, at string
	json      bool
}

func newExplainCommand() *cobra.Command {
	var c explainCommand
	cmd := &cobra.Command{
		Use:   "explain {ID | --subject S} {[--rules PATH] EVENTS... | --data DIR}",
		Short: "Show why a decision was made, or why a rule did not fire",
		Long: `With an ID, follow a decision back through its plan, request and symptoms to the events behind it.
Ids are in the output of replay and diff; any unique start of one will do.

With --subject, say what each rule made of that subject, and what kept it from firing.

EVENTS are as for replay. With --data or --server instead, it asks a running loop, which also says
who approved a plan, what was predicted and then measured, and why a host is still on.`,
		Example: `  mapek explain 4k7q --rules cpu.yaml monday.jsonl
  mapek explain --subject h1 --rule low_cpu --at "2026-01-05 10:05" --rules cpu.yaml monday.jsonl
  mapek explain --subject h1 --data /var/lib/mapek`,
		Args: c.check,
		RunE: c.run,
	}
	cmd.Flags().StringVar(&c.question.Subject, "subject", "", "explain what the rules made of this `subject`")
	cmd.Flags().StringVar(&c.question.Rule, "rule", "", "with --subject: only the rule or action of this `name`, and what feeds it")
	cmd.Flags().StringVar(&c.at, "at", "", "with --subject: as things stood at this `time` (default: the end)")
	cmd.Flags().BoolVar(&c.question.All, "all", false,
		"for a running loop: count over all of the log that is kept, however long that takes")
	addRulesFlag(cmd, &c.rules, rulesUsage)
	c.add(cmd)
	c.running.add(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print the result as JSON Lines, or for a running loop as one JSON object")
	return cmd
}

func (c *explainCommand) check(_ *cobra.Command, args []string) (err error) {
	if err := c.past.check(); err != nil {
		return err
	}
	hasOwnEvents := c.running.given() || c.past.given()
	switch {
	case c.question.Subject == "" && (c.question.Rule != "" || c.at != ""):
		return errors.New("--rule and --at go with --subject (the rule file is --rules)")
	case c.running.given() && c.past.given():
		return errors.New("a running loop has its own events: leave out --config and --since")
	case c.running.given() && (c.rules != "" || len(args) > 1 || (len(args) == 1) == (c.question.Subject != "")):
		return errors.New("a running loop has its own rules and events: give only a decision's id, or --subject")
	case c.question.Subject == "" && (len(args) == 0 || len(args) == 1 && !hasOwnEvents):
		return errors.New("give a decision's id or --subject, and then the files of events")
	case !hasOwnEvents && len(args) == 0:
		return errors.New(nameEventFiles)
	case c.at != "":
		c.question.At, err = timetext.Parse(c.at)
		if err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	return nil
}

func (c *explainCommand) run(cmd *cobra.Command, args []string) error {
	if c.running.given() {
		return c.ask(cmd, args)
	}
	set, err := loadRules(c.rules)
	if err != nil {
		return err
	}
	paths := args
	answer := c.subject
	if c.question.Subject == "" {
		paths = args[1:]
		answer = func(out io.Writer, log explain.Source, rules *program.Program) error {
			return c.chain(out, log, rules, args[0])
		}
	}
	files, discard, err := c.files(cmd, paths)
	if err != nil {
		return err
	}
	defer discard()
	files.Again = c.question.Subject == ""
	player := replay.New(files)
	defer player.Close()
	if err := answer(cmd.OutOrStdout(), player.Source(cmd.Context(), set), program.Of(set)); err != nil {
		return err
	}
	return finishPlaying(player, nil)
}

func (c *explainCommand) ask(cmd *cobra.Command, args []string) error {
	var result answer = new(console.Inquiry)
	path, query := "/v1/explain/subject?", url.Values{"subject": {c.question.Subject}, "rule": {c.question.Rule}}
	if c.at != "" {
		query.Set("at", c.question.At.Format(time.RFC3339Nano))
	}
	if len(args) == 1 {
		result = new(console.Account)
		path = "/v1/explain/decision?"
		query = url.Values{"id": args}
	}
	if c.question.All {
		query.Set("all", "true")
	}
	if err := c.running.get(cmd.Context(), path+query.Encode(), result); err != nil {
		return err
	}
	return printAnswer(cmd, c.json, result)
}

func (c *explainCommand) chain(out io.Writer, log explain.Source, rules *program.Program, id string) error {
	switch chain, err := explain.Chain(log, rules, id); {
	case err != nil:
		return err
	case c.json:
		return explain.WriteJSON(out, chain)
	default:
		return explain.WriteChain(out, chain)
	}
}

func (c *explainCommand) subject(out io.Writer, log explain.Source, rules *program.Program) error {
	switch answers, err := explain.Subject(log, rules, c.question); {
	case err != nil:
		return err
	case c.json:
		return explain.WriteJSON(out, answers)
	default:
		return explain.WriteAnswers(out, answers)
	}
}
