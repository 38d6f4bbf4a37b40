// Package slurmfetch saves a Slurm cluster's history as the files that package slurmlog reads. It
// runs sacct, scontrol and sacctmgr, only to show things.
package slurmfetch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/connect/connector/slurm"
	"github.com/mapek-project/mapek/internal/sim/slurmlog"
)

const (
	// longestPage keeps each query light for the accounting database, and shortestPage is where halving ends.
	longestPage, shortestPage = 7 * 24 * time.Hour, time.Hour
	commandTimeout            = 5 * time.Minute
	// columns name no job and no person. UID is last, for [owners].
	columns = slurmlog.Columns + ",Suspended,ConsumedEnergyRaw,UID"
)

var privateJobs = regexp.MustCompile(`(?m)^PrivateData\s*=.*\bjobs\b`)

// Fetch writes the jobs of a period, the nodes and, if Slurm shows them, the nodes' outages into a
// folder. It returns the files' paths. Progress, if set, is told of the hours that are done.
func Fetch(ctx context.Context, dir string, since, until time.Time, progress func(done, total int)) ([]string, error) {
	since, until = since.Truncate(time.Second), until.Truncate(time.Second)
	if !since.Before(until) {
		return nil, errors.New("the period to fetch from Slurm is empty")
	}
	for _, program := range []string{"sacct", "scontrol"} {
		if err := (endpoint.Program{Path: program}).Check(); err != nil {
			return nil, fmt.Errorf("%w; run this where Slurm's commands are, or give the files that they wrote", err)
		}
	}
	jobs := filepath.Join(dir, "sacct.txt")
	nodes := filepath.Join(dir, "nodes.txt")
	events := filepath.Join(dir, "events.txt")

	err := save(nodes, func(w io.Writer) error {
		return run(ctx, w, "scontrol", "--all", "--oneliner", "show", "nodes")
	})
	if err != nil {
		return nil, fmt.Errorf("cannot get the nodes from Slurm's controller: %w", err)
	}
	err = save(jobs, func(w io.Writer) error { return fetchJobs(ctx, w, since, until, progress) })
	if err != nil {
		return nil, fmt.Errorf("cannot get the jobs from Slurm's accounting: %w", err)
	}
	// A site may keep its events private. The report then lists the assumption that nodes were on.
	err = save(events, func(w io.Writer) error {
		return run(ctx, w, "sacctmgr", "--parsable2", "show", "event", "Event=Node",
			"Start="+written(since), "End="+written(until), "Format=NodeName,Start,End,State,Reason")
	})
	if err != nil || !slurmlog.ListsNodes(events) {
		return []string{jobs, nodes}, ctx.Err()
	}
	return []string{jobs, nodes, events}, nil
}

// save leaves no file behind if it fails, since a part of a history would pass for a quiet cluster.
func save(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	err = write(buffered)
	err = errors.Join(err, buffered.Flush(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// written is a time as Slurm's commands take it, which is on the local clock.
func written(at time.Time) string { return at.Local().Format("2006-01-02T15:04:05") }

func run(ctx context.Context, out io.Writer, program string, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("no answer within %s", commandTimeout))
	defer cancel()
	env := append(slurm.Environment(""), "SLURM_TIME_FORMAT="+slurmlog.TimeFormat)
	err := endpoint.Program{Path: program}.Run(ctx, new(secret.Keeper), endpoint.Run{Args: args, Env: env, Stdout: out})
	if err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

// fetchJobs asks for a page of time after another. A job that spans several is in each, and the reader
// counts it once.
func fetchJobs(ctx context.Context, w io.Writer, since, until time.Time, progress func(done, total int)) error {
	if _, err := io.WriteString(w, slurmlog.PeriodComment(since, until)); err != nil {
		return err
	}
	seen := owners{self: strconv.Itoa(os.Getuid())}
	page := longestPage
	for from := since; from.Before(until); {
		page = min(page, until.Sub(from))
		err := run(ctx, io.MultiWriter(w, &seen), "sacct", "--allusers", "--allocations", "--duplicates", "--local",
			"--parsable2", "--noconvert", "--format="+columns,
			"--starttime="+written(from), "--endtime="+written(from.Add(page)))
		if err != nil && page > shortestPage && asksTooMuch(err) {
			page = (page / 2).Truncate(time.Second)
			continue
		}
		if err != nil {
			return explain(err)
		}
		from = from.Add(page)
		if progress != nil {
			progress(hours(from.Sub(since)), hours(until.Sub(since)))
		}
	}
	switch {
	case seen.others == 0 && seen.self != "0" && hidesJobs(ctx):
		return errors.New("sacct shows only your own, as PrivateData has it do, so the cluster would seem idle; " +
			"run this as root, or have an operator of Slurm save the history")
	case seen.own+seen.others == 0:
		return fmt.Errorf("sacct lists none from %s to %s", written(since), written(until))
	default:
		return nil
	}
}

func hours(length time.Duration) int { return int((length + time.Hour - 1) / time.Hour) }

// asksTooMuch reports whether slurmdbd has refused a query for its MaxQueryTimeRange, or for its size.
func asksTooMuch(err error) bool {
	said := strings.ToLower(err.Error())
	return strings.Contains(said, "too wide of a date range") || strings.Contains(said, "result exceeds size limit")
}

// explain says what to do about the two usual failures.
func explain(err error) error {
	switch said := err.Error(); {
	case strings.Contains(said, "accounting storage is disabled"):
		return fmt.Errorf("%w; this cluster keeps no history of jobs, "+
			`so observe it instead: start with "mapek init --for slurm"`, err)
	case strings.Contains(said, "Problem talking to the database"):
		return fmt.Errorf("slurmdbd is down or out of reach: %w", err)
	default:
		return err
	}
}

// hidesJobs reports whether Slurm shows ordinary users only their own jobs.
func hidesJobs(ctx context.Context) bool {
	var settings bytes.Buffer
	for _, program := range []string{"sacctmgr", "scontrol"} {
		_ = run(ctx, &settings, program, "show", "config") // either may say so
	}
	return privateJobs.Match(settings.Bytes())
}

// owners counts the rows that are written to it, by whether their last cell is one user's id.
type owners struct {
	self        string
	own, others int
	// cell is the one that is being written.
	cell []byte
}

func (o *owners) Write(text []byte) (int, error) {
	const longestID = 16
	for _, b := range text {
		switch {
		case b == '|':
			o.cell = o.cell[:0]
		case b != '\n':
			o.cell = append(o.cell[:min(len(o.cell), longestID)], b)
		case string(o.cell) == o.self:
			o.own++
		case len(o.cell) > 0 && string(o.cell) != "UID":
			o.others++
		}
		if b == '\n' {
			o.cell = o.cell[:0]
		}
	}
	return len(text), nil
}
