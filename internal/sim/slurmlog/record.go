package slurmlog

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// unknown stands for a length of time that a row does not give.
const unknown = -1

// record is one of sacct's rows for an allocation. A job has several if it was requeued or resized.
// Times are in Unix seconds, and are 0 if they are not known.
type record struct {
	// id is a hash of the cluster and the job, or else a number of the record's own.
	id                      uint64
	submit, eligible, start int64
	// end stays 0 while it runs.
	end int64
	// runtime leaves out the time for which it was suspended.
	runtime, suspended, limit int32
	// cores is 0 if only its nodes are known.
	cores, nodes, megabytes, gpus int32
	// place and node number its partition and its first node. Without a NodeList, node is -1.
	place, node int32
	// order is its place among the rows.
	order int32
}

// finish is when it stopped holding its cores, or was last seen holding them.
func (r *record) finish() int64 { return r.start + int64(r.runtime) + int64(r.suspended) }

// row is the cells of one line.
type row struct {
	*layout
	cells []string
	// err is the first thing that was wrong with a cell.
	err error
}

// text is empty if there is no such column.
func (r *row) text(column role) string {
	if r.places[column] < 0 {
		return ""
	}
	return strings.TrimSpace(r.cells[r.places[column]])
}

// isCut reports whether sacct has shortened a cell to the width of its column.
func (r *row) isCut(column role) bool {
	return r.starts != nil && strings.HasSuffix(r.text(column), "+")
}

func (r *row) fail(column role, err error) {
	if r.isCut(column) {
		err = errors.New("it is cut to the width of its column; add --parsable2 to the sacct command")
	}
	if r.err == nil {
		r.err = fmt.Errorf("%s %s: %w", r.names[r.places[column]], humantext.Quote(r.text(column)), err)
	}
}

// number returns what a cell holds, or a fallback if it is not set.
func (r *row) number(column role, parse func(string) (int64, error), fallback int64) int64 {
	text := r.text(column)
	if isUnset(text) {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		r.fail(column, err)
	}
	return value
}

func (r *row) trackable(column role) trackable {
	text := r.text(column)
	if text == "" || r.isCut(column) && r.any(allocCPUs) {
		return trackable{}
	}
	all, err := parseTrackable(text)
	if err != nil || r.isCut(column) {
		r.fail(column, err)
	}
	return all
}

// isStep tells the steps, which run inside their job's allocation, from the jobs.
func (r *row) isStep() bool {
	if r.any(jobID) {
		id, _, _ := strings.Cut(r.text(jobID), "[") // a long range of tasks ends in dots
		return strings.Contains(id, ".")
	}
	for _, column := range [...]role{partition, user, timeLimit} { // sacct leaves these empty for a step
		if r.any(column) {
			return r.text(column) == ""
		}
	}
	if name := r.text(jobName); name == "batch" || name == "extern" {
		r.fail(jobName, errors.New("without JobID, steps cannot be told from jobs; "+advice))
	}
	return false
}

func (r *row) id(order int) uint64 {
	if !r.any(jobID) {
		return uint64(order)
	}
	id := r.text(jobID)
	if id == "" || r.isCut(jobID) && !strings.Contains(id, "[") {
		r.fail(jobID, errors.New("it is empty"))
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(r.text(clusterName) + "|" + id))
	return hash.Sum64()
}

// add keeps a row, unless it is a step's.
func (d *dump) add(r row) error {
	if r.isStep() {
		return nil
	}
	if len(d.records) >= maxRecords {
		return fmt.Errorf("more than the limit of %d jobs", maxRecords)
	}
	made := record{id: r.id(len(d.records)), order: int32(len(d.records)), node: -1}
	d.readTimes(&r, &made)
	ran := made.runtime > 0
	joules := r.readSize(&made)
	if ran && made.runtime == 0 {
		d.sizeless++
	}
	where := place{r.text(clusterName), r.text(partition)}
	number, known := d.places.numbers[where]
	if !known && r.err == nil {
		number = d.places.add(place{strings.Clone(where.cluster), strings.Clone(where.partition)})
	}
	made.place = number
	if list := r.text(nodeList); made.runtime != 0 && r.err == nil && !isUnset(list) && !r.isCut(nodeList) {
		if err := d.nodes.add(&made, where.cluster, list, joules); err != nil {
			r.fail(nodeList, err)
		}
	}
	if r.err != nil {
		return r.err
	}
	if name := r.text(user); name != "" && len(d.users) < 2 && !slices.Contains(d.users, name) {
		d.users = append(d.users, strings.Clone(name))
	}
	d.records = append(d.records, made)
	return nil
}

// readTimes leaves the runtime 0 for a job that never ran, and unknown for one that has no end yet.
func (d *dump) readTimes(r *row, made *record) {
	made.submit = r.number(submit, d.clock.parse, 0)
	made.eligible = r.number(eligible, d.clock.parse, 0)
	made.start = r.number(start, d.clock.parse, 0)
	made.end = r.number(end, d.clock.parse, 0)
	d.latest = max(d.latest, made.submit, made.start, made.end) // Eligible may lie ahead
	paused := min(r.number(suspended, parseLength, 0), maxSeconds)
	limit := r.number(timeLimit, parseLength, r.number(timeLimitRaw, parseMinutes, 0))
	runtime := r.number(elapsedRaw, parseCount, unknown)
	if runtime == unknown {
		runtime = r.number(elapsed, parseLength, unknown)
	}

	hasBothEnds := made.start != 0 && made.end != 0
	switch {
	case r.any(start) && made.start == 0, neverRan(r.text(state)):
		runtime = 0
	case hasBothEnds && runtime == unknown:
		runtime = max(made.end-made.start-paused, 0)
	case hasBothEnds:
		d.clock.observe(made.start, made.end, runtime+paused)
	case runtime == unknown && made.start == 0:
		runtime = 0
	}
	if runtime > maxSeconds && r.err == nil {
		r.err = fmt.Errorf("the job ran for longer than the limit of %.0f seconds", maxSeconds)
	}
	if waited := r.number(planned, parseLength, unknown); waited != unknown && made.eligible == 0 && made.start != 0 {
		made.eligible = made.start - min(waited, maxSeconds)
	}
	if made.start == 0 && made.end != 0 {
		made.start = made.end - runtime - paused
	}
	made.start = cmp.Or(made.start, made.eligible, made.submit)
	if made.start == 0 {
		runtime = 0
	}
	if made.end == 0 && !isActive(r) {
		made.end = made.start + max(runtime, 0) + paused
	}
	made.runtime, made.suspended, made.limit = int32(runtime), int32(paused), int32(min(limit, maxSeconds))
}

// neverRan is true of a job that waits, and of the copy of a federated job that another cluster ran.
func neverRan(state string) bool {
	return strings.EqualFold(state, "PENDING") || strings.EqualFold(state, "REVOKED")
}

// isActive reports whether a row with no end is that of a job that had not ended.
func isActive(r *row) bool {
	return r.any(end) || strings.EqualFold(r.text(state), "RUNNING") || strings.EqualFold(r.text(state), "SUSPENDED")
}

// readSize returns the energy that the job used, if that was measured. A job with no CPUs loses its runtime.
func (r *row) readSize(made *record) (joules int64) {
	held := r.trackable(allocTRES)
	var asked trackable
	if held.cores == 0 {
		asked = r.trackable(reqTRES)
	}
	cores := cmp.Or(r.number(allocCPUs, parseCount, 0), held.cores)
	if cores == 0 && made.runtime > 0 {
		cores = r.number(cpuTimeRaw, parseCount, r.number(cpuTime, parseLength, 0)) / int64(made.runtime)
	}
	if cores == 0 {
		cores = cmp.Or(r.number(reqCPUs, parseCount, 0), asked.cores)
	}
	if cores == 0 && r.any(allocCPUs, allocTRES, cpuTime, cpuTimeRaw, reqCPUs, reqTRES) {
		made.runtime = 0
	}
	if cores > maxCount && r.err == nil {
		r.err = fmt.Errorf("the job has more CPUs than the limit of %.0f", maxCount)
	}
	made.cores = int32(cores)
	made.nodes = int32(min(cmp.Or(r.number(nodeCount, parseCount, 0), held.nodes, asked.nodes), maxCount))
	made.megabytes = int32(min(cmp.Or(held.megabytes, asked.megabytes), maxCount))
	made.gpus = int32(min(cmp.Or(held.gpus, asked.gpus), maxCount))
	return cmp.Or(r.number(energy, parseJoules, 0), held.joules)
}
