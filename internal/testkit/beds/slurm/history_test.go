//go:build bed

package slurm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/internal/sim/slurmlog"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

const root, nobody = 0, 65534

// newAccountedCluster also returns the folder of its slurmdbd, which has some settings.
func newAccountedCluster(t *testing.T, port int, settings ...string) (*cluster, string) {
	t.Helper()
	home := filepath.Join(rig.Bed(t), fmt.Sprint("accounting", port))
	(&cluster{t: t}).run(filepath.Join(rig.Bed(t), "new-accounting"), append([]string{home, strconv.Itoa(port)}, settings...)...)
	return newCluster(t, "SuspendTime=86400", "AccountingStorageType=accounting_storage/slurmdbd",
		"AccountingStorageHost=127.0.0.1", fmt.Sprint("AccountingStoragePort=", port),
		"AccountingStoragePass="+filepath.Join(rig.Bed(t), "munge/sock")), home
}

// estimate runs mapek estimate --slurm as some user, and returns its two outputs.
func (c *cluster) estimate(user uint32, wantStatus int, flags ...string) (stdout, stderr string) {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), "mapek", append([]string{"estimate", "--slurm", "--json"}, flags...)...)
	var out, said strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = rig.Bed(c.t), &out, &said
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "SLURM_CONF=" + c.conf(), "TZ=Asia/Kolkata", "SACCT_FORMAT=JobName"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(c.t, err)
	}
	require.Equal(c.t, wantStatus, cmd.ProcessState.ExitCode(), "%s\n%s", &out, &said)
	return out.String(), said.String()
}

func (c *cluster) refusesToEstimate(user uint32, why string) {
	c.t.Helper()
	stdout, stderr := c.estimate(user, 2)
	assert.Empty(c.t, stdout)
	assert.Contains(c.t, stderr, why)
}

func (c *cluster) awaitAccounted(job, states string) {
	c.t.Helper()
	rig.Await(c.t, "sacct shows job "+job+" as "+states, func() bool {
		shown := c.run("sacct", "--jobs="+job, "--allocations", "--duplicates", "--noheader", "--format=State")
		return strings.Join(strings.Fields(shown), " ") == states
	})
}

// submitEveryKind leaves one job running. Each kind has a number of CPUs to itself.
func (c *cluster) submitEveryKind() (resized string) {
	quick := func(script string, flags ...string) string {
		return c.run("sbatch", append([]string{"--parsable", "--output=/dev/null", "--wrap=" + script}, flags...)...)
	}
	stepped := quick("srun sleep 1; srun sleep 1", "--ntasks=3", "--job-name=a|b\nc")
	array := quick("sleep 2", "--ntasks=4", "--array=1-3")
	quick("true", "--array=1-9", "--begin=now+1hour")
	mixed := quick("sleep 2", "--ntasks=5", ":", "--ntasks=6")
	requeued := c.submit("--ntasks=7")
	resized = c.submit("--nodes=2", "--ntasks=2")
	running := c.submit("--ntasks=8")
	for _, job := range []string{requeued, resized, running} {
		c.awaitRunning(job)
	}
	time.Sleep(2 * time.Second) // Slurm counts whole seconds
	c.run("scontrol", "requeue", requeued)
	c.run("scontrol", "update", "JobId="+resized, "NumNodes=1")
	rig.Await(c.t, "the requeued job waits", func() bool {
		return c.run("squeue", "--noheader", "--format=%T", "--jobs="+requeued) == "PENDING"
	})
	time.Sleep(2 * time.Second) // slurmd refuses a job that starts again in the second in which it was killed
	c.run("scontrol", "update", "JobId="+requeued, "StartTime=now")
	c.awaitRunning(requeued)
	time.Sleep(2 * time.Second)
	c.run("scancel", requeued, resized)
	for job, states := range map[string]string{
		stepped: "COMPLETED", array: "COMPLETED COMPLETED COMPLETED", mixed: "COMPLETED COMPLETED",
		requeued: "REQUEUED CANCELLED+", resized: "RESIZING CANCELLED+", running: "RUNNING",
	} {
		c.awaitAccounted(job, states)
	}
	return resized
}

func TestRealAccountingIsFetchedAndEachRunCountsOnce(t *testing.T) {
	t.Parallel()
	c, accounting := newAccountedCluster(t, 16900, "MaxQueryTimeRange=2-0")
	c.refusesToEstimate(root, "sacct lists none")
	resized := c.submitEveryKind()
	c.run("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=bad|DIMM")
	rig.Await(t, "the outage is accounted", func() bool {
		return strings.Contains(c.run("sacctmgr", "--parsable2", "show", "event"), "bad|DIMM")
	})
	time.Sleep(time.Second)

	saved := filepath.Join(t.TempDir(), "history")
	stdout, _ := c.estimate(root, 0, "--since", "10d", "--save", saved)
	var figures map[string]any
	require.NoError(t, json.Unmarshal([]byte(stdout), &figures))
	assert.Positive(t, figures["baseline_kwh"])

	inventory, err := slurmlog.ReadNodes([]string{filepath.Join(saved, "nodes.txt"), filepath.Join(saved, "events.txt")})
	require.NoError(t, err)
	require.Len(t, inventory.Hosts, 4)
	assert.EqualValues(t, 8000, inventory.Hosts[3].MemoryMB)
	require.Len(t, inventory.Hosts[1].Off, 1)
	assert.WithinDuration(t, time.Now(), inventory.Hosts[1].Off[0].From, 5*time.Minute)

	dumps := []string{filepath.Join(saved, "sacct.txt")}
	for i, flags := range [][]string{{"--parsable"}, {"--parsable2", "--delimiter=,"}, {}} {
		columns := "JobID%20,JobName,Submit,Start,End,Elapsed,AllocCPUS,AllocTRES,NodeList,State"
		if len(flags) == 0 {
			columns = strings.Replace(columns, "JobName,", "", 1) // a line break would spoil the widths
		}
		dumps = append(dumps, filepath.Join(saved, fmt.Sprint("with-steps", i)))
		text := c.run("sacct", append(flags, "--duplicates", "--starttime=now-1hours", "--format="+columns)...)
		require.Contains(t, text, ".batch")
		require.NoError(t, os.WriteFile(dumps[i+1], []byte(text), 0o600))
	}
	for _, dump := range dumps {
		c.checkRuns(dump, c.lifetime(resized))
	}

	// Slurm holds only ordinary users to MaxQueryTimeRange.
	c.estimate(nobody, 0, "--since", "10d")

	c.run("sh", "-c", `kill "$(cat "$0/slurmdbd.pid")"`, accounting)
	rig.Await(t, "slurmdbd has ended", func() bool { return c.run("ss", "-Hltn", "sport = :16900") == "" })
	c.refusesToEstimate(root, "slurmdbd is down")
}

// checkRuns compares a dump with the jobs of submitEveryKind, of which the resized one lived for some time.
func (c *cluster) checkRuns(dump string, lifetime time.Duration) {
	c.t.Helper()
	history, err := slurmlog.Read([]string{dump}, slurmlog.Options{})
	require.NoError(c.t, err)
	var cores []int
	var resized time.Duration
	for _, job := range history.Log.Jobs {
		cores = append(cores, job.Cores)
		if job.Cores <= 2 {
			resized += job.Runtime
		}
	}
	assert.ElementsMatch(c.t, []int{1, 2, 3, 4, 4, 4, 5, 6, 7, 7, 8}, cores, dump)
	assert.Equal(c.t, lifetime, resized, dump)
}

// lifetime returns the time from a job's first start to its last end.
func (c *cluster) lifetime(job string) time.Duration {
	times := strings.Fields(c.run("sacct", "--jobs="+job, "--allocations", "--duplicates", "--noheader", "--format=Start,End"))
	first, err := timetext.Parse(slices.Min(times))
	require.NoError(c.t, err)
	last, err := timetext.Parse(slices.Max(times))
	require.NoError(c.t, err)
	return last.Sub(first)
}

func TestNoSavingIsClaimedFromOneUsersViewOfPrivateJobs(t *testing.T) {
	t.Parallel()
	c, _ := newAccountedCluster(t, 16910, "PrivateData=jobs")
	c.awaitAccounted(c.submit(), "RUNNING")
	c.refusesToEstimate(nobody, "PrivateData")
}

func TestNoSavingIsClaimedWithoutAccountingOrAController(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.refusesToEstimate(root, "accounting storage is disabled")
	c.stopController()
	c.refusesToEstimate(root, "cannot get the nodes from Slurm's controller")
}
