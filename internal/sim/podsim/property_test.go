package podsim

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

const churnLength = 6 * time.Hour

// randomPods returns a CSV. Each owner's pods have the same size, and the same cells after the times.
func randomPods(chance *rand.Rand, cores int, columns string, cells ...string) string {
	var text strings.Builder
	text.WriteString("pod,owner,cpu,memory_gb,gpu,start_s,end_s" + columns + "\n")
	for owner := range 8 {
		cpu, memory := 1+chance.IntN(cores), chance.IntN(cores)*cores/16
		gpus, more := max(chance.IntN(6)-3, 0), cells[chance.IntN(len(cells))]
		for replica := range 1 + chance.IntN(8) {
			from := max(chance.IntN(20_000)-4000, 0)
			to := min(from+1+chance.IntN(15_000), int(churnLength.Seconds()))
			fmt.Fprintf(&text, "p%d-%d,o%d,%d,%d,%d,%d,%d%s\n",
				owner, replica, owner, cpu, memory, gpus, from, to, more)
		}
	}
	return text.String()
}

// churn runs to the end under random actions, many of them illegal, and checks the cluster after each.
func (r *rig) churn(chance *rand.Rand) {
	actions := r.Actions()
	for at := time.Duration(0); at < r.length; at += time.Duration(chance.IntN(4)) * r.surveyEvery {
		r.until(at)
		name, subject := actions[chance.IntN(len(actions))], r.Hosts[chance.IntN(len(r.Hosts))].Name
		if name == knowledge.DoEvict || name == knowledge.DoPlace {
			subject = fmt.Sprintf("p%d-%d", chance.IntN(8), chance.IntN(4))
		}
		r.begin(name, subject)
		r.checkRoom()
		r.checkReports()
	}
	r.until(r.length)
}

func (r *rig) checkRoom() {
	for _, n := range r.Hosts {
		var millicores int64
		var memory knowledge.Megabytes
		var gpus knowledge.Quantity
		alone := map[string]bool{}
		for _, p := range n.pods {
			millicores += p.Millicores
			memory += p.Memory
			gpus += p.Resources.Of(resourceGPU)
			require.False(r.t, alone[p.Owner], "%s shares %s with a replica", p.Name, n.Name)
			alone[p.Owner] = len(p.AntiAffinity) > 0 && p.AntiAffinity[0].Owner == p.Owner
		}
		fits := millicores <= 1000*int64(n.Hardware.Cores) && memory <= n.Hardware.Memory &&
			gpus <= n.resources.Of(resourceGPU)
		require.True(r.t, fits, "%s is overfilled", n.Name)
		mayHold := n.State == knowledge.HostOn || n.State == knowledge.HostFailed
		require.True(r.t, mayHold || len(n.pods) == 0, "%s is %s, and has pods", n.Name, n.State)
	}
}

// snapshotAfresh returns the cluster as the connector would read it.
func (r *rig) snapshotAfresh() *kubemodel.Snapshot {
	known := kubemodel.Cluster{Now: r.Now(), Settle: r.settleTime, Setbacks: &r.setbacks}
	for _, n := range r.Hosts {
		known.Nodes = append(known.Nodes, n.summary)
	}
	for _, p := range r.live {
		known.Pods = append(known.Pods, p.summary)
	}
	for _, b := range r.budgetOf {
		known.Budgets = append(known.Budgets, b.summary)
	}
	return kubemodel.NewSnapshot(known)
}

// checkReports compares what the loop has heard with a description of the whole cluster, such as the
// connector makes at every survey.
func (r *rig) checkReports() {
	hosts, tasks := r.snapshotAfresh().Describe()
	for _, host := range hosts {
		heard := r.view.Host(host.Host.Name)
		require.Equal(r.t, host.Labels, heard.Labels, "%s at %v", heard.Name, r.Elapsed())
		require.ElementsMatch(r.t, host.Capacity, heard.Capacity, "%s at %v", heard.Name, r.Elapsed())
	}
	for _, task := range tasks {
		heard := r.view.Task(task.Name)
		require.NotNil(r.t, heard, "%s at %v", task.Name, r.Elapsed())
		require.Equal(r.t, task.Host, heard.Host, "%s at %v", task.Name, r.Elapsed())
		labels := r.pods[task.Name].withOwnLabels(task.Labels)
		require.Equal(r.t, labels, heard.Labels, "%s at %v", task.Name, r.Elapsed())
	}
	heard := 0
	for range r.view.Tasks() {
		heard++
	}
	require.Len(r.t, r.live, heard)
}

func TestNoNodeIsOverfilledAndTheLoopHearsOfEveryChange(t *testing.T) {
	const columns = ",max_unavailable,ready_after_s,node_selector,anti_affinity,spread"
	independent := []string{",,,,,", ",1,90,,,", ",50%,20,zone=a,,"}
	evictions := 0
	for seed := range uint64(6) {
		chance, cells := rand.New(rand.NewPCG(seed, 1)), independent
		if seed%2 == 1 {
			cells = append(cells, ",,,,o0,", ",,30,,,zone")
		}
		list, err := Parse("pods.csv", strings.NewReader(randomPods(chance, 2, columns, cells...)), nil)
		require.NoError(t, err)
		spec := loadCluster(t, threeNodes+"failures: [{host: n0, at: 1h, for: 1h}, {host: n2, at: 3h, for: 1m}]")
		r := startWith(t, spec, list.Pods, churnLength)
		r.churn(chance)
		evictions += r.Totals().Evictions
	}
	assert.Greater(t, evictions, 20, "the runs must be eventful")
}

func TestTheRefereeAgrees(t *testing.T) {
	referee, python := testenv.Shared(t, "tools/podreferee.py"), testenv.Program(t, "python3")
	ask := func(paths ...string) []byte {
		answer, err := exec.CommandContext(t.Context(), python, append([]string{referee}, paths...)...).CombinedOutput()
		require.NoError(t, err, "%s", answer)
		return answer
	}
	for seed := range uint64(3) {
		chance := rand.New(rand.NewPCG(seed, 2))
		pods, actions := filepath.Join(t.TempDir(), "pods.csv"), filepath.Join(t.TempDir(), "actions.csv")
		require.NoError(t, os.WriteFile(pods, []byte(randomPods(chance, 64, "", "")), 0o600))
		list, err := Load(pods, nil)
		require.NoError(t, err)
		r := startWith(t, loadCluster(t, string(ask(pods))), list.Pods, list.Length)
		r.churn(chance)
		require.NoError(t, r.Flush())
		require.NoError(t, os.WriteFile(actions, []byte(r.actions.String()), 0o600))

		var scored Totals
		require.NoError(t, json.Unmarshal(ask(pods, actions), &scored))
		own := r.Totals()
		require.Positive(t, own.Evictions*own.Boots, "the run must be eventful")
		assert.Equal(t, []int{scored.Pods, scored.Evictions, scored.Boots}, []int{own.Pods, own.Evictions, own.Boots})
		assert.InDelta(t, scored.NodeHours, own.NodeHours, 0.006)
		assert.InDelta(t, scored.MeanWait, own.MeanWait, 0.006)
	}
}
