package hostload

import (
	"slices"

	"github.com/mapek-project/mapek/internal/base/hostmetrics"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
)

// match makes a member of each series, and finds it among the known hosts.
// It reports whether the series are hosts.
func (b *builder) match(known []Known) bool {
	names := make([]string, len(known))
	var meanMIPS knowledge.MIPS
	for i, host := range known {
		names[i] = host.Name
		meanMIPS += host.CoreMIPS / knowledge.MIPS(len(known))
	}
	index := hostmetrics.NewIndex(names)
	taken := make(map[int]bool)
	for i := range b.history.Tasks {
		task := &b.history.Tasks[i]
		m := &member{task: task, machine: &b.history.Machines[i], position: index.Find(task.Name)}
		m.Known = Known{Host: site.Host{Name: task.Name}, CoreMIPS: meanMIPS}
		if m.position < 0 || taken[m.position] {
			m.position = -1
		} else {
			taken[m.position] = true
		}
		b.members = append(b.members, m)
	}
	isSized := slices.ContainsFunc(b.members, func(m *member) bool { return m.machine.Cores > 0 })
	switch {
	case len(known) == 0 || len(taken) > 0:
	case len(known) == len(b.members) && len(known) > 1:
		b.pairInOrder()
	case !isSized:
		return false
	}
	for _, m := range b.members {
		if m.position >= 0 {
			m.Known = known[m.position]
		}
	}
	return true
}

func (b *builder) pairInOrder() {
	for i, m := range b.members {
		m.position = i
	}
	b.assume("No series is named like a host of the cluster. As there are as many of each, " +
		"they are paired in order, the series sorted by name.")
}
