package slurmlog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Columns are those of sacct that tell the most.
const Columns = "JobID,Partition,Submit,Eligible,Start,End,Elapsed,Timelimit,State,AllocCPUS,AllocTRES,NodeList"

// advice ends a message about a dump that cannot be used.
const advice = "run: sacct --allusers --allocations --duplicates --truncate --parsable2 " +
	"--starttime=$(date -d -90days +%F) --format=" + Columns

// role is what a column of sacct says.
type role uint8

const (
	jobID role = iota
	jobName
	clusterName
	user
	partition
	state
	nodeList
	submit
	eligible
	start
	end
	elapsed
	elapsedRaw
	suspended
	planned
	timeLimit
	timeLimitRaw
	allocCPUs
	reqCPUs
	cpuTime
	cpuTimeRaw
	nodeCount
	allocTRES
	reqTRES
	energy
	roles // their number
)

// namesOf lists the columns that can have each role, the best first.
var namesOf = [roles][]string{
	jobID: {"jobid", "jobidraw"}, jobName: {"jobname"}, clusterName: {"cluster"}, user: {"user", "uid"},
	partition: {"partition"}, state: {"state"}, nodeList: {"nodelist"},
	submit: {"submit"}, eligible: {"eligible"}, start: {"start"}, end: {"end"},
	elapsed: {"elapsed"}, elapsedRaw: {"elapsedraw"}, suspended: {"suspended"}, planned: {"planned", "reserved"},
	timeLimit: {"timelimit"}, timeLimitRaw: {"timelimitraw"},
	allocCPUs: {"alloccpus", "ncpus"}, reqCPUs: {"reqcpus"}, cpuTime: {"cputime"}, cpuTimeRaw: {"cputimeraw"},
	nodeCount: {"allocnodes", "nnodes"}, allocTRES: {"alloctres"}, reqTRES: {"reqtres"},
	energy: {"consumedenergyraw", "consumedenergy"},
}

var (
	// idPattern matches a job, a task or range of an array, or a part of a heterogeneous job, and any step of these.
	idPattern    = regexp.MustCompile(`^(\d+|s[0-9A-Z]{13})(_\d+|_\[.*|\+\d+)?(\..+)?$`)
	statePattern = regexp.MustCompile(`^[A-Za-z_]*( by \d+)?\+?$`)
	// bareRow matches a row of sacct -P that has a job and a time.
	bareRow = regexp.MustCompile(`^\d+([_+]\d+)?\|(.*\|)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\||$)`)
	// complaint matches what sacct prints when it has failed.
	complaint = regexp.MustCompile(`^(sacct: (error|fatal): |(?i:slurm) accounting storage is disabled)`)
)

// layout is a table of sacct, with the place of each role, or -1.
type layout struct {
	*table
	places [roles]int
}

// newLayout returns nil unless a line is a header of sacct.
func newLayout(line string) *layout {
	l := &layout{table: newTable(line)}
	found := 0
	for r, names := range namesOf {
		l.places[r] = l.column(names...)
		if l.places[r] >= 0 {
			found++
		}
	}
	// Other tables have a start, an end or a state too, and a CSV of jobs may borrow sacct's names.
	typical := l.any(jobID, allocCPUs, allocTRES, reqTRES, elapsedRaw) ||
		l.any(nodeList, nodeCount) && l.any(submit, start, end)
	foreign := l.has("arrival", "time", "runtime", "duration", "cores", "cpu", "mips", "may_wait")
	if found < 2 || !typical || foreign && l.fromSpreadsheet() {
		return nil
	}
	l.fits = l.cellFits
	return l
}

// any reports whether there is a column for one of some roles.
func (l *layout) any(roles ...role) bool {
	return slices.ContainsFunc(roles, func(r role) bool { return l.places[r] >= 0 })
}

// check returns an error unless the columns say when jobs came, how long they ran and how wide they were.
func (l *layout) check() error {
	var missing []string
	if !l.any(eligible, submit, start, end) {
		missing = append(missing, "when jobs came (Submit, Eligible or Start)")
	}
	if !l.any(elapsed, elapsedRaw) && (!l.any(start) || !l.any(end)) {
		missing = append(missing, "how long jobs ran (Elapsed, or Start and End)")
	}
	if !l.any(allocCPUs, allocTRES, cpuTime, cpuTimeRaw, reqCPUs, reqTRES, nodeCount, nodeList) {
		missing = append(missing, "how many CPUs jobs held (AllocCPUS or AllocTRES)")
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("no column says %s; %s", strings.Join(missing, ", or "), advice)
}

// cellFits reports whether a text could be what sacct writes in a column.
func (l *layout) cellFits(column int, text string) bool {
	name := l.names[column]
	if strings.Contains(name, "tres") {
		return isOneTrackableList(text)
	}
	if isUnset(text) {
		return true
	}
	var err error
	switch role(slices.IndexFunc(namesOf[:], func(names []string) bool { return slices.Contains(names, name) })) {
	case jobID:
		return idPattern.MatchString(text)
	case state:
		return statePattern.MatchString(text)
	case nodeList, partition:
		return !strings.ContainsAny(text, "= ")
	case submit, eligible, start, end:
		_, err = parseStamp(text)
	case elapsed, suspended, planned, timeLimit, cpuTime:
		_, err = parseLength(text)
	case elapsedRaw, timeLimitRaw, allocCPUs, reqCPUs, cpuTimeRaw, nodeCount:
		_, err = parseCount(text)
	}
	return err == nil
}

// Likeness is how much a file looks like the output of sacct.
type Likeness uint8

const (
	// Unlike files are something else.
	Unlike Likeness = iota
	// LikeJobList is a CSV that has no more of sacct's columns than any list of jobs may have.
	LikeJobList
	// LikeDumpInCSV has columns that only a batch log uses, and could still be read as a list of jobs.
	LikeDumpInCSV
	// LikeDump can only be sacct's output.
	LikeDump
)

// Resembles judges a file by its first lines.
func Resembles(path string) Likeness {
	for _, line := range firstLines(head(path)) {
		l := newLayout(line)
		switch {
		case l == nil && (bareRow.MatchString(line) || complaint.MatchString(line)):
			return LikeDump
		case l == nil:
		case !l.fromSpreadsheet() || !l.any(submit) || !l.any(elapsed, elapsedRaw):
			return LikeDump
		case l.any(eligible, start, end, state, partition, nodeList, timeLimit, allocTRES):
			return LikeDumpInCSV
		default:
			return LikeJobList
		}
	}
	return Unlike
}
