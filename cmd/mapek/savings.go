package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/savingsreport"
)

type savingsCommand struct {
	where     loopFlags
	question  savings.Question
	report    string
	csv, json bool
}

func newSavingsCommand() *cobra.Command {
	var c savingsCommand
	cmd := &cobra.Command{
		Use:   "savings --data DIR",
		Short: "Report what was saved in a period, and what that cost",
		Long: `Report the energy, money and CO2 that switching hosts off has saved, how much of it meters confirm,
and what it cost in waiting, moves and boots. With --data, the loop may also be stopped.

A date means its first moment, so January is --since 2027-01-01 --until 2027-02-01.`,
		Example: `  mapek savings --data /var/lib/mapek --since 7d
  mapek savings --data /var/lib/mapek --by month --csv > savings.csv
  mapek savings --data /var/lib/mapek --since 2027-01-01 --until 2027-02-01 --report january.html`,
		Args: noArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.question.Since, "since", "",
		"from this `time`, or this long ago, such as 30d (default: the start)")
	flags.StringVar(&c.question.Until, "until", "", "up to this `time`, or this long ago (default: now)")
	flags.StringVar(&c.question.By, "by", "",
		"the `unit` of a row: day, month or group (default: day, or month past 62 days)")
	flags.StringVar(&c.question.Zone, "zone", "", "the time `zone` of days and dates (default: the config's, or UTC)")
	c.where.add(cmd)
	flags.StringVar(&c.report, "report", "", "also write the report as a page to this HTML `file`")
	flags.BoolVar(&c.csv, "csv", false, "print the rows as CSV")
	addJSONFlag(cmd, &c.json)
	return cmd
}

func (c *savingsCommand) run(cmd *cobra.Command, _ []string) error {
	if c.csv && c.json {
		return errors.New("give --csv or --json, not both")
	}
	if err := refuseOverwrite(cmd, []string{c.where.target.DataDir, c.where.target.CA}); err != nil {
		return err
	}
	report, err := c.fetch(cmd.Context())
	if err != nil {
		return err
	}
	if err := c.writePage(cmd, report); err != nil {
		return err
	}
	if c.csv {
		warn(cmd, report.Notes...) // the rows have no place for them
		return savingsreport.CSV(cmd.OutOrStdout(), report)
	}
	return printResult(cmd, c.json, report, func(w io.Writer) error { return savingsreport.Text(w, report) })
}

// fetch asks the loop or, if it is not running, reads its data folder.
func (c *savingsCommand) fetch(ctx context.Context) (*savings.Report, error) {
	asked := c.question
	query := url.Values{"since": {asked.Since}, "until": {asked.Until}, "by": {asked.By}, "zone": {asked.Zone}}
	report := new(savings.Report)
	err := c.where.getPromptly(ctx, "/v1/savings?"+query.Encode(), report)
	folder := c.where.target.DataDir
	notRunning := errors.Is(err, client.ErrDown)
	if errors.Is(err, client.ErrNeverStarted) {
		_, statErr := os.Stat(filepath.Join(folder, savings.File))
		notRunning = statErr == nil // the folder was restored from a backup
	}
	if !notRunning || c.where.target.Server != "" || ctx.Err() != nil {
		return report, err
	}
	now := time.Now().UTC()
	stored, err := savings.Open(folder, now)
	if err != nil {
		return nil, err
	}
	report, err = stored.Report(asked, now)
	if err != nil {
		return nil, err
	}
	report.Notes = append(report.Notes, "The loop does not answer, so this is what it last wrote to its data folder.")
	return report, nil
}

func (c *savingsCommand) writePage(cmd *cobra.Command, report *savings.Report) error {
	if c.report == "" {
		return nil
	}
	var page bytes.Buffer
	if err := savingsreport.Page(&page, report); err != nil {
		return err
	}
	return savePage(cmd, c.report, page.Bytes())
}
