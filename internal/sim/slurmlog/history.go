package slurmlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

const (
	// falsePeaks is the share of the time that the peak in use passes over.
	falsePeaks = 0.001
	// leastJobsOfOneUser is the number of jobs from which it is odd that one user has them all.
	leastJobsOfOneUser = 20
)

// Options say what else is known of the cluster, and how much to read.
type Options struct {
	// Hosts are what [ReadNodes] returned, if anything.
	Hosts []site.Host
	// Cluster, if set, is what the jobs will run on. They then keep the CPUs that sacct shows, in one queue.
	Cluster *cluster.Spec
	// WorkOutHosts asks for hosts from what the jobs show, if neither of those is given.
	WorkOutHosts bool
	// CutMargins leaves out the first and last days if they may lack jobs. Otherwise those get a warning.
	CutMargins bool
	// Jobs, if above 0, keeps only that many, from the first.
	Jobs int
}

// History is sacct's output, ready to be simulated.
type History struct {
	Log *batchsim.Log
	// Hosts is empty if none was listed or worked out.
	Hosts []site.Host
	// Sized says that nothing names the hosts, so that there are just enough for the peak.
	Sized       bool
	Assumptions []site.Assumption
	// Warnings tell of what is probably wrong with the files.
	Warnings []string
}

func (h *History) assume(format string, args ...any) {
	h.Assumptions = append(h.Assumptions, site.Assumption(fmt.Sprintf(format, args...)))
}

func (h *History) warn(format string, args ...any) {
	h.Warnings = append(h.Warnings, fmt.Sprintf(format, args...))
}

// Read makes one history of files that sacct wrote, plain or gzipped. They may overlap.
func Read(paths []string, options Options) (*History, error) {
	d := newDump()
	for _, path := range paths {
		if err := withText(path, func(text io.Reader) error { return d.read(path, text) }); err != nil {
			return nil, err
		}
	}
	name := strings.Join(paths, ", ")
	h, err := d.history(options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i, warning := range h.Warnings {
		h.Warnings[i] = name + ": " + warning
	}
	return h, nil
}

func (d *dump) history(options Options) (*History, error) {
	if d.clock.hasWall && d.clock.hasExact {
		return nil, errors.New("some times are local and others are not, so they cannot be put in order; " +
			"use one SLURM_TIME_FORMAT")
	}
	h := &History{}
	counts := d.settle()
	if len(d.records) == 0 {
		return nil, fmt.Errorf("no job ran, of %d that are listed; %s", counts.skipped, advice)
	}
	d.keepPeriod(h, options.CutMargins)
	if len(d.records) == 0 {
		return nil, errors.New("no job ran within the period")
	}
	slices.SortFunc(d.records, func(a, b record) int {
		if a.eligible != b.eligible {
			return cmp.Compare(a.eligible, b.eligible)
		}
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.id, b.id))
	})
	if options.Jobs > 0 {
		d.records = d.records[:min(options.Jobs, len(d.records))]
	}
	if last := d.records[len(d.records)-1]; last.eligible-d.records[0].eligible > maxSeconds {
		return nil, fmt.Errorf("the jobs come over more than the limit of %.0f seconds", maxSeconds)
	}
	if err := d.giveWholeNodes(h, options); err != nil {
		return nil, err
	}
	d.explain(h, counts)

	h.Log = &batchsim.Log{
		Skipped: counts.skipped,
		Cores:   inUse(d.records, coresOf, falsePeaks),
		Origin:  csvtable.Origin{Date: time.Unix(d.records[0].eligible, 0).In(d.clock.zone())},
	}
	if options.WorkOutHosts && options.Cluster == nil || len(options.Hosts) > 0 {
		if err := d.settleHosts(h, options.Hosts); err != nil {
			return nil, err
		}
	}
	if options.Cluster == nil && len(h.Hosts) > 0 {
		d.divide(h)
	}
	h.Log.Jobs = d.jobs()
	return h, nil
}

func (d *dump) jobs() []batchsim.Job {
	jobs := make([]batchsim.Job, len(d.records))
	for i, r := range d.records {
		jobs[i] = batchsim.Job{
			Cores:   int(r.cores),
			Submit:  time.Duration(r.eligible-d.records[0].eligible) * time.Second,
			Runtime: time.Duration(r.runtime) * time.Second,
			Limit:   cmp.Or(time.Duration(r.limit)*time.Second, batchsim.DefaultLimit),
		}
	}
	return jobs
}

// giveWholeNodes finds cores for the jobs of which only the nodes are known.
func (d *dump) giveWholeNodes(h *History, options Options) error {
	if !slices.ContainsFunc(d.records, func(r record) bool { return r.cores == 0 }) {
		return nil
	}
	var sizes []int
	for _, host := range options.Hosts {
		sizes = append(sizes, host.Cores)
	}
	if options.Cluster != nil {
		sizes = nil
		for _, host := range options.Cluster.Hosts {
			sizes = append(sizes, host.Hardware.Cores)
		}
	}
	size := median(sizes)
	if size == 0 {
		return fmt.Errorf("no column says how many CPUs jobs held, and nothing says how many a node has; %s", advice)
	}
	for i := range d.records {
		if r := &d.records[i]; r.cores == 0 {
			r.cores = int32(min(int64(r.nodes)*int64(size), maxCount))
		}
	}
	h.assume("The history gives jobs' nodes but not their CPUs, so each job holds whole nodes of %d CPUs.", size)
	return nil
}

// median passes over sizes of 0, and takes the greater of two in the middle.
func median(sizes []int) int {
	sizes = slices.DeleteFunc(slices.Sorted(slices.Values(sizes)), func(size int) bool { return size == 0 })
	if len(sizes) == 0 {
		return 0
	}
	return sizes[len(sizes)/2]
}

// explain says how the records were read, where another reading was possible.
func (d *dump) explain(h *History, counts tally) {
	if counts.running > 0 {
		h.assume("A job that had not ended counts for the time that it had run. The history has %s.",
			humantext.Count(counts.running, "such job"))
	}
	if counts.runaway > 0 {
		h.warn(`%s with no end, over a day past the time limit, counted only up to that limit; `+
			`see "sacctmgr show runawayjobs"`, humantext.Count(counts.runaway, "job"))
	}
	if d.sizeless > 0 {
		h.warn("skipped %s with a run time but no CPUs", humantext.Count(d.sizeless, "row"))
	}
	if d.clock.hasWall {
		h.assume("Slurm's times name no zone, so they are matched with prices and calendars as if they were UTC.")
	}
	if d.lacksIDs {
		h.warn("without JobID every row counts as a job, which is right only for sacct --allocations")
	}
	if len(d.users) == 1 && len(d.records) >= leastJobsOfOneUser {
		h.warn("every job is of the user %s; if others use the cluster, it seems emptier than it was: "+
			"run sacct --allusers, as root or an operator", humantext.Quote(d.users[0]))
	}
	if clusters := d.clusters(); len(clusters) > 1 {
		h.warn("the jobs are of several clusters (%s), which are simulated together; "+
			"for one, run sacct --clusters=NAME", humantext.Printable(strings.Join(clusters, ", ")))
	}
}

// clusters lists the names in the column Cluster.
func (d *dump) clusters() (names []string) {
	for _, p := range d.places.values {
		if p.cluster != "" {
			names = append(names, p.cluster)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
