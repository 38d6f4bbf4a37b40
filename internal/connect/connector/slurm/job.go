package slurm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

var jobColumns = []string{
	"JobID", "ArrayJobID", "ArrayTaskID", "HetJobID", "State", "Partition", "NodeList", "TimeLimit", "Reservation",
	"NumCPUs", "MinCpus", "NumTasks", "MinMemory", "mem-per-tres", "tres-alloc", "tres-per-node", "tres-per-job",
	"tres-per-task", "OverSubscribe", "ReqNodes", "Feature", "Dependency", "EligibleTime", "Reason",
}

// pendingStates include the flags that squeue shows in place of PENDING for a job that was requeued.
var pendingStates = []string{"PENDING", "EXPEDITING", "REQUEUED"}

// job is a row of squeue. One that is pending may stand for many tasks of an array.
type job struct {
	id string
	// array and tasks are its array's id and its indices there, and group is the id of its heterogeneous job.
	array, tasks, group string
	state, reason       string
	held                []string
	// inSeveral says that it was submitted to more than one partition.
	inSeveral bool
	// confined says that it may use only the nodes of its reservation, which are on anyway.
	confined bool
	demand
}

// readJobs returns the jobs that have not ended, most urgent first.
func (c *Cluster) readJobs(ctx context.Context, columns []string, args ...string) (jobs []*job, err error) {
	err = c.table(ctx, "squeue", columns, append(args, "--sort=-p,i"), func(r *row) {
		j := &job{
			id: r.text("JobID"), array: r.text("ArrayJobID"), tasks: r.text("ArrayTaskID"), group: r.text("HetJobID"),
			state: r.text("State"), reason: r.text("Reason"), inSeveral: strings.Contains(r.text("Partition"), ","),
			held: field(r, "NodeList", slurmtext.ExpandHosts), demand: parseDemand(r),
		}
		// Until the scheduler has looked at a new job, its reason tells only of the nodes.
		if eligible, _ := strconv.ParseInt(r.text("EligibleTime"), 10, 64); eligible > time.Now().Unix() {
			j.reason = "BeginTime"
		} else if strings.Contains(r.text("Dependency"), "(unfulfilled)") {
			j.reason = "Dependency"
		}
		jobs = append(jobs, j)
	})
	return jobs, err
}

func (j *job) pending() bool { return slices.Contains(pendingStates, j.state) && len(j.held) == 0 }

// wantsNodes reports whether waking nodes might start the job.
func (j *job) wantsNodes() bool {
	if !j.pending() || j.confined {
		return false
	}
	return lacksNodes(j.reason) || j.inSeveral && beginsWithAny(j.reason, refusalsByPartition)
}

func (j *job) name() string {
	if j.tasks == "" {
		return j.id
	}
	return j.array + "_" + j.tasks
}

// readExclusions is a command of its own, as 22.05 has that field only in the short format.
func (c *Cluster) readExclusions(ctx context.Context, jobs []*job) error {
	if !slices.ContainsFunc(jobs, (*job).wantsNodes) {
		return nil
	}
	text, err := c.run(ctx, "squeue", "--all", "--local", "--noheader", "--format=%A %x")
	lists := map[string]string{}
	for line := range strings.Lines(text) {
		id, list, _ := strings.Cut(strings.TrimSpace(line), " ")
		lists[id] = slurmtext.UnlessUnset(list)
	}
	for _, j := range jobs {
		j.excluded = lists[j.id]
	}
	return err
}

// parseLimit reads "[[days-]hours:]minutes:seconds". Words such as UNLIMITED are 0.
func parseLimit(text string) (limit time.Duration, err error) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == ':' })
	if len(parts) < 2 {
		return 0, nil
	}
	slices.Reverse(parts)
	units := []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}
	for i, part := range parts {
		count, err := strconv.ParseUint(part, 10, 16)
		if err != nil || i >= len(units) {
			return 0, errors.New("it is no length of time")
		}
		limit += time.Duration(count) * units[i]
	}
	return limit, nil
}

// expandTasks lists the first indices of "1,4-100:2%5" that may start beside those that are active.
func expandTasks(tasks string, active, most int) (indices []string) {
	tasks, throttle, _ := strings.Cut(tasks, "%")
	if atOnce, _ := slurmtext.ParseCount(throttle); atOnce > 0 {
		most = min(most, atOnce-active)
	}
	for item := range strings.SplitSeq(tasks, ",") {
		item, stepText, _ := strings.Cut(item, ":")
		first, last, err := slurmtext.ParseRange(item)
		if err != nil { // the controller abridges a very long list
			break
		}
		step, _ := slurmtext.ParseCount(stepText)
		for index := first; index <= last && len(indices) < most; index += cmp.Or(step, 1) {
			indices = append(indices, strconv.Itoa(index))
		}
	}
	return indices
}
