package kubernetes

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// memoryStep rounds up the memory of a pod that uses more than it requested, so that it seldom changes.
	memoryStep, bytesPerMegabyte = 64, 1 << 20
)

// Survey implements [connector.Scheduler].
func (c *Cluster) Survey(ctx context.Context) (*connector.Survey, error) {
	usage := c.usageReader.read(ctx) // first, since it may be slow, and the rest must be fresh
	wasEvicting := c.evictions.Load() > 0
	s, err := c.look(ctx)
	if err != nil {
		return nil, err
	}
	evicting := wasEvicting || c.evictions.Load() > 0
	survey := &connector.Survey{}
	survey.Tasks = slices.Grow(survey.Tasks, s.PodCount())
	hosts := s.DescribeEach(func(task kubemodel.PodTask) { survey.Tasks = append(survey.Tasks, usage.addToTask(&task)) })
	s.LabelSleepers(hosts, c.settings.Patience)
	for i := range hosts {
		// A steering taint that a crash has left behind works as a soft cordon, and is lifted as one.
		if hosts[i].Host.SteerTaints > 0 && !evicting {
			hosts[i].Labels[knowledge.LabelSoftCordoned] = "true"
		}
		survey.Nodes = append(survey.Nodes, usage.addToHost(&hosts[i]))
	}
	c.surveyed.nodes.Store(new(survey.Nodes))
	return survey, nil
}

// lastSurvey holds the nodes, in order of name, as the loop was last told of them.
type lastSurvey struct {
	nodes atomic.Pointer[[]connector.Node]
}

// labelsOf returns nil for a node that is not known.
func (l *lastSurvey) labelsOf(name string) map[string]string {
	nodes := l.nodes.Load()
	if nodes == nil {
		return nil
	}
	byName := func(n connector.Node, name string) int { return strings.Compare(n.Name, name) }
	i, found := slices.BinarySearchFunc(*nodes, name, byName)
	if !found {
		return nil
	}
	return (*nodes)[i].Labels
}

func (u usage) addToTask(described *kubemodel.PodTask) connector.Task {
	used, known := u.of(described.Pod)
	task := connector.Task{TaskFact: described.TaskFact, Unsampled: !known}
	task.Usage = max(task.Reservation.MIPS, knowledge.MIPS(used.millicores))
	if used.bytes > int64(task.Reservation.Memory)*bytesPerMegabyte {
		steps := (used.bytes-1)/(memoryStep*bytesPerMegabyte) + 1
		task.Reservation.Memory = knowledge.Megabytes(steps * memoryStep)
	}
	return task
}

func (u usage) addToHost(h *kubemodel.NodeHost) connector.Node {
	n := connector.Node{
		Name: h.Host.Name, State: h.State, Cores: h.Cores, Memory: h.Memory, Capacity: h.Capacity, Labels: h.Labels,
	}
	if h.Host.Metal3 {
		n.PowerKeeper = metal3
	}
	if u.measured {
		n.Labels[knowledge.LabelMeasured] = "true"
	}
	sampled := len(h.Host.Pods) == 0
	for _, p := range h.Host.Pods {
		used, known := u.of(p)
		n.Percent += 100 * float64(used.millicores) / float64(knowledge.StandardCoreMIPS) / float64(n.Cores)
		sampled = sampled || known
	}
	n.Unsampled = !sampled || u.failed
	return n
}
