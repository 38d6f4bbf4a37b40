package kubemodel

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/knowledge"
)

// leastMillicores is what a pod that requests no CPU is taken to need.
const leastMillicores = 10

// PodTask is a pod as the loop sees it. Tasks may share their labels.
type PodTask struct {
	Pod *Pod
	knowledge.TaskFact
	// asks names the conditions that its labels require.
	asks []string
}

// NodeHost is a node as the loop sees it. The pods that are no tasks have come off its memory and capacity.
type NodeHost struct {
	Host   *Host
	State  knowledge.HostState
	Cores  int
	Memory knowledge.Megabytes
	// Capacity has only the resources that some task uses.
	Capacity knowledge.Amounts
	Labels   map[string]string
}

// Describe returns the cluster in the loop's terms, with the scheduler's constraints as labels.
func (s *Snapshot) Describe() (hosts []NodeHost, tasks []PodTask) {
	hosts = s.DescribeEach(func(task PodTask) { tasks = append(tasks, task) })
	return hosts, tasks
}

// DescribeEach is like [Snapshot.Describe], but hands the tasks over one at a time.
func (s *Snapshot) DescribeEach(take func(PodTask)) (hosts []NodeHost) {
	l := newLabeller(s)
	used := knowledge.Amounts{} // not nil, which would leave the old capacities
	for p := range s.taskPods {
		task := l.task(p)
		for _, amount := range task.Uses {
			used.Set(amount.Resource, 0)
		}
		take(task)
	}
	// Nodes come last, since their labels and capacities answer what the tasks ask for.
	for _, h := range s.Hosts {
		hosts = append(hosts, l.host(h, used))
	}
	return hosts
}

// PodCount returns how many pods there are, which is at least the number of tasks.
func (s *Snapshot) PodCount() int { return len(s.cluster.Pods) }

// taskPods yields the pods that wait, and then those that work on each node.
func (s *Snapshot) taskPods(yield func(*Pod) bool) {
	for _, p := range s.Waiting {
		if !yield(p) {
			return
		}
	}
	for _, h := range s.Hosts {
		slices.SortFunc(h.Pods, byName)
		for _, p := range h.Pods {
			if p.working() && !yield(p) {
				return
			}
		}
	}
}

func (l *labeller) task(p *Pod) PodTask {
	millicores := max(p.Requested(corev1.ResourceCPU), leastMillicores)
	labels := l.taskLabels(p)
	fact := knowledge.TaskFact{
		Name: p.Name, State: knowledge.TaskRunning, Host: p.Node, Uses: p.uses, Labels: labels.values,
	}
	fact.Reservation = knowledge.Reservation{
		MIPS:   knowledge.MIPS(millicores),
		Cores:  int(divideUp(millicores, 1000)),
		Memory: knowledge.Megabytes(divideUp(p.Requested(corev1.ResourceMemory), megabyte)),
	}
	if p.Node == "" {
		fact.State = knowledge.TaskWaiting
	}
	return PodTask{p, fact, labels.asks}
}

// takesRoom picks the pods that are no tasks, whose requests come off their node's capacity.
func takesRoom(p *Pod) bool { return !p.working() }

func (l *labeller) host(h *Host, used knowledge.Amounts) NodeHost {
	memory := h.free(knowledge.Amounts{{Resource: knowledge.ResourceMemory}}, takesRoom).Named
	isSpent := func(a knowledge.Amount) bool { return a.Quantity <= 0 }
	return NodeHost{
		Host:     h,
		State:    h.state(slices.ContainsFunc(h.Pods, (*Pod).working), l.cluster.Now),
		Cores:    max(h.cores, 1),
		Memory:   knowledge.Megabytes(max(unitsOf(memory, corev1.ResourceMemory)/megabyte, 1)),
		Capacity: slices.DeleteFunc(h.free(used, takesRoom).Named, isSpent),
		Labels:   l.hostLabels(h),
	}
}
