package slurm

import (
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

// forever is how long a job with no limit is taken to run, as in Slurm.
const forever = 365 * 24 * time.Hour

// demand is what a job asks for, as far as squeue tells.
type demand struct {
	// partitions and reservations are lists, of which any one will do.
	partitions, reservations string
	// nodes is the fewest that it may have.
	nodes int
	// total is for the whole job, and least what each of its nodes must have.
	total, least resources
	wholeNodes   bool
	// allMemory says that it takes all the memory of each node, as --mem=0 does.
	allMemory bool
	// ownNodes says that it shares nodes only with some jobs, as with --exclusive=user.
	ownNodes   bool
	constraint string
	// These are hostlists, as a user wrote them.
	required, excluded string
	limit              time.Duration
}

func parseDemand(r *row) demand {
	exclusive := r.text("Exclusive")
	if exclusive == "" { // before 26.05
		exclusive = strings.Replace(r.text("OverSubscribe"), "NO", "NODE", 1)
	}
	d := demand{
		partitions:   r.text("Partition"),
		reservations: r.text("Reservation"),
		nodes:        1,
		total: resources{
			cores:   field(r, "NumCPUs", parseLeast),
			generic: slurmtext.GenericOfJob(r.text("tres-per-job")),
		},
		least:      resources{generic: slurmtext.GenericOfJob(r.text("tres-per-node"))},
		wholeNodes: exclusive == "NODE",
		allMemory:  r.text("MinMemory") == "0" && r.text("mem-per-tres") == "",
		ownNodes:   exclusive == "USER" || exclusive == "MCS" || exclusive == "TOPO",
		constraint: r.text("Feature"),
		required:   r.text("ReqNodes"),
		limit:      field(r, "TimeLimit", parseLimit),
	}
	// MinMemory may be for a core or a node, and NumNodes the least or the most. The totals are plain.
	// One user's absurd request must not fail the survey, so what cannot be read asks for nothing.
	d.least.megabytes, _ = slurmtext.ParseMegabytes(r.text("MinMemory"))
	for _, item := range slurmtext.SplitList(r.text("tres-alloc")) {
		switch name, amount, _ := strings.Cut(item, "="); {
		case name == "mem" && (d.least.megabytes > 0 || r.text("mem-per-tres") != ""):
			d.total.megabytes, _ = slurmtext.ParseMegabytes(amount)
		case name == "node":
			nodes, _ := slurmtext.ParseAmount(amount)
			d.nodes = max(nodes, 1)
		}
	}
	leastCores, _ := slurmtext.ParseCount(r.text("MinCpus"))
	d.least.cores = max(leastCores, 1)
	d.total.cores = max(d.total.cores, d.nodes)
	for name := range d.total.generic {
		d.least.raise(name, 1)
	}
	tasks, _ := slurmtext.ParseCount(r.text("NumTasks"))
	for name, count := range slurmtext.GenericOfJob(r.text("tres-per-task")) {
		d.least.raise(name, count)
		d.total.raise(name, count*tasks)
	}
	return d
}

// shareOf returns an even part of the job for each of some nodes.
func (d *demand) shareOf(nodes int) resources {
	share := resources{
		cores:     max(divideUp(d.total.cores, nodes), d.least.cores),
		megabytes: max(d.total.megabytes/nodes, d.least.megabytes),
	}
	for name, least := range d.least.generic {
		share.raise(name, max(least, divideUp(d.total.generic[name], nodes)))
	}
	return share
}

// suits reports whether the job could run on a node that was on and empty.
func (d *demand) suits(n *node, now time.Time) bool {
	end := now.Add(forever)
	if d.limit > 0 {
		end = now.Add(d.limit)
	}
	closes := func(r *reservation) bool { return r.start.Before(end) && !d.inReservation(r) }
	return d.partitionOn(n) != nil && n.capacity.holds(&resources{}, &d.least) &&
		satisfies(n.features, d.constraint) && !slices.ContainsFunc(n.reservations, closes)
}

// inReservation reports whether the job asks for it, alone or as one of several.
func (d *demand) inReservation(r *reservation) bool {
	return d.reservations != "" && slices.Contains(slurmtext.SplitList(d.reservations), r.name)
}

// partitionOn returns one through which the job may use a node, or nil.
func (d *demand) partitionOn(n *node) *partition {
	for name := range strings.SplitSeq(d.partitions, ",") {
		p := n.partitionNamed(name)
		if p != nil && p.schedules && d.nodes >= p.minNodes && (d.nodes <= p.maxNodes || p.maxNodes == 0) {
			return p
		}
	}
	return nil
}
