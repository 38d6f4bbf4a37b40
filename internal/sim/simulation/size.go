package simulation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// A host that nothing describes is at least this large.
const (
	leastCores                             = 16
	leastMemoryPerCore knowledge.Megabytes = 4096
)

const (
	// fullest is the share of a sized cluster that pods or tasks reserve at their peak.
	fullest = 0.8
	// podsPerNode is the kubelet's default limit.
	podsPerNode   = 110
	maxSizedHosts = 100_000
	// hostnameLabel is on every node, with its own name.
	hostnameLabel = "kubernetes.io/hostname"
)

// claim is what one pod or task reserves, and for how long.
type claim struct {
	from, to  time.Duration
	cores     float64
	memory    knowledge.Megabytes
	resources knowledge.Amounts
}

// sizeCluster makes the smallest cluster of equal hosts that could have run the work. A real one is
// seldom smaller, so its saving is seldom less.
func (s *Scenario) sizeCluster(work loaded) error {
	model := site.Host{Cores: leastCores}
	var count float64
	var coreMIPS knowledge.MIPS
	reason := fmt.Sprintf("the work's peak would fill to %.0f %%", 100*fullest)
	switch {
	case work.jobs != nil:
		model.ThreadsPerCore = 1 // a log's processors are cores
		model.Cores = max(min(leastCores, work.jobs.Cores), 1)
		count = float64(work.jobs.Cores) / float64(model.Cores)
		reason = fmt.Sprintf("hold the log's %d processors", work.jobs.Cores)
	case work.usage != nil:
		coreMIPS = fastestCore(work.usage)
		model, count = hostsFor(claimsOfTasks(work.usage, coreMIPS))
	default:
		claims := claimsOfPods(work.pods)
		model, count = hostsFor(claims)
		count = max(count, peak(claims, func(claim) float64 { return 1 })/podsPerNode/fullest)
	}
	if count > maxSizedHosts {
		return fmt.Errorf("%s needs more hosts than the limit of %d; give --cluster", s.Workload, maxSizedHosts)
	}
	wanted := labelsWantedBy(work.pods)
	for i := range max(int(math.Ceil(count)), 1) {
		model.Name = "host" + strconv.Itoa(i+1)
		model.Guess = site.HostGuessed
		model.Labels = map[string]string{}
		for label, values := range wanted {
			model.Labels[label] = values[i%len(values)]
		}
		s.Hosts = append(s.Hosts, model)
	}
	s.Sized = true
	s.Assumptions = append(s.Assumptions, site.Assumption(fmt.Sprintf(
		"The cluster is %s of %s, which %s.",
		humantext.Count(len(s.Hosts), "host"), humantext.Count(model.Cores, "core"), reason)))
	if err := s.workOutCluster("sized to the work"); err != nil {
		return err
	}
	if coreMIPS > 0 {
		s.setCoreMIPS(coreMIPS)
	}
	return nil
}

func (s *Scenario) setCoreMIPS(mips knowledge.MIPS) {
	for _, spec := range []*cluster.Spec{s.Cluster, s.Low, s.High} {
		for _, host := range spec.Hosts {
			host.Hardware.CoreMIPS = mips
		}
	}
}

// mostWanted returns the larger of a task's reservation and its highest demand.
func mostWanted(task *workload.Task) knowledge.MIPS {
	return max(task.Reservation.MIPS, slices.Max(task.Demand))
}

// fastestCore returns the speed of a core on which every task can have what it wants.
func fastestCore(load *workload.Workload) knowledge.MIPS {
	fastest := knowledge.StandardCoreMIPS
	for i := range load.Tasks {
		task := &load.Tasks[i]
		fastest = max(fastest, mostWanted(task)/knowledge.MIPS(max(task.Reservation.Cores, 1)))
	}
	return fastest
}

func claimsOfTasks(load *workload.Workload, coreMIPS knowledge.MIPS) (claims []claim) {
	for i := range load.Tasks {
		task := &load.Tasks[i]
		end := cmp.Or(task.End, load.Duration)
		if task.Job != nil {
			end = task.Arrival + task.Runtime().Duration()
		}
		claims = append(claims, claim{
			from: task.Arrival, to: end, cores: float64(mostWanted(task) / coreMIPS), memory: task.Reservation.Memory,
		})
	}
	return claims
}

func claimsOfPods(pods []podsim.Pod) (claims []claim) {
	for i := range pods {
		pod := &pods[i]
		claims = append(claims, claim{pod.Start, pod.End, float64(pod.Millicores) / 1000, pod.Memory, pod.Resources})
	}
	return claims
}

// labelsWantedBy returns the values that hosts take in turn: those that pods select, and three domains
// for any other label that they spread over.
func labelsWantedBy(pods []podsim.Pod) map[string][]string {
	wanted := map[string][]string{}
	var topologyKeys []string
	for i := range pods {
		pod := &pods[i]
		for name, value := range pod.Labels {
			label, isRequired := strings.CutPrefix(name, knowledge.LabelRequires)
			if isRequired && !slices.Contains(wanted[label], value) {
				wanted[label] = append(wanted[label], value)
			}
		}
		for _, spread := range pod.Spread {
			topologyKeys = append(topologyKeys, spread.TopologyKey)
		}
		for _, term := range slices.Concat(pod.Affinity, pod.AntiAffinity) {
			topologyKeys = append(topologyKeys, term.TopologyKey)
		}
	}
	for _, key := range topologyKeys {
		if wanted[key] == nil {
			wanted[key] = []string{"a", "b", "c"}
		}
	}
	delete(wanted, hostnameLabel)
	return wanted
}

// hostsFor returns a host that fits any of the claims, and how many such hosts their peak needs.
func hostsFor(claims []claim) (model site.Host, count float64) {
	model.Cores = leastCores
	for _, c := range claims {
		model.Cores = max(model.Cores, int(math.Ceil(c.cores)))
		model.MemoryMB = max(model.MemoryMB, c.memory, knowledge.Megabytes(model.Cores)*leastMemoryPerCore)
		for _, amount := range c.resources {
			model.Resources.Set(amount.Resource, max(model.Resources.Of(amount.Resource), amount.Quantity))
		}
	}
	count = max(
		peak(claims, func(c claim) float64 { return c.cores / float64(model.Cores) }),
		peak(claims, func(c claim) float64 { return float64(c.memory) / float64(model.MemoryMB) }),
	)
	for _, offered := range model.Resources {
		share := func(c claim) float64 {
			return float64(c.resources.Of(offered.Resource)) / float64(max(offered.Quantity, 1))
		}
		count = max(count, peak(claims, share))
	}
	return model, count / fullest
}

// peak returns the highest sum of a quantity over the claims that are held at one time.
func peak(claims []claim, quantity func(claim) float64) (highest float64) {
	type change struct {
		at time.Duration
		by float64
	}
	changes := make([]change, 0, 2*len(claims))
	for _, c := range claims {
		changes = append(changes, change{c.from, quantity(c)}, change{c.to, -quantity(c)})
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	sum := 0.0
	for _, c := range changes {
		sum += c.by
		highest = max(highest, sum)
	}
	return highest
}
