package simbridge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

// A reason names at most maxObstacles kinds of obstacle, each in at most maxObstacleLength characters.
const maxObstacles, maxObstacleLength = 5, 200

const lacksMemory = "lacks the memory"

// Obstacles says what keeps a task off the other hosts that are on, or off all of them. It is
// empty if nothing does, or if the task asks only for memory and every described host simply lacks it.
func (m *Model) Obstacles(task *Task, sleepersToo bool) string {
	var kinds []string
	telling := task.Constrained()
	first, count := map[string]string{}, map[string]int{}
	for _, host := range m.Hosts {
		if host == task.Host || !host.On && !sleepersToo {
			continue
		}
		kind := host.obstacle(task)
		if kind == "" {
			continue
		}
		telling = telling || kind != lacksMemory && !host.Undescribed
		if count[kind] == 0 {
			kinds = append(kinds, kind)
			first[kind] = host.Name
		}
		count[kind]++
	}
	if !telling {
		return ""
	}
	var parts []string
	others := 0
	for i, kind := range kinds {
		if i >= maxObstacles {
			others += count[kind]
			continue
		}
		part := fmt.Sprintf("%.*s", maxObstacleLength, first[kind]+" "+kind)
		if count[kind] > 1 {
			part += fmt.Sprintf(" (and %d more)", count[kind]-1)
		}
		parts = append(parts, part)
	}
	if others > 0 {
		parts = append(parts, fmt.Sprintf("other obstacles bar %d more", others))
	}
	return strings.Join(parts, "; ")
}

// Breach says which of a task's constraints its own host breaks, or is empty.
func (t *Task) Breach() string {
	if t.Host == nil {
		return ""
	}
	return t.Host.brokenConstraint(t)
}

// brokenConstraint says which constraint the task breaks by being on the host, or is empty.
func (h *Host) brokenConstraint(task *Task) string {
	if toleration := h.missingToleration(task); toleration != "" {
		return "has the taint " + strings.TrimPrefix(toleration, knowledge.LabelTolerates)
	}
	if missing := h.missingLabel(task); missing != nil {
		return "lacks the label " + missing.Name + "=" + missing.Value
	}
	if task.Apart != "" && slices.ContainsFunc(h.Tasks, task.mustBeApartFrom) {
		const apart = "has a task that it must be apart from"
		if because := task.Labels[knowledge.LabelApartBecause]; because != "" {
			return apart + ", as " + because
		}
		return apart
	}
	return ""
}

// obstacle names a lasting obstacle before a lack of room, which passes.
func (h *Host) obstacle(task *Task) string {
	if h.Unusable != "" {
		return "is out, as " + h.Unusable
	}
	if broken := h.brokenConstraint(task); broken != "" {
		return broken
	}
	resource, lacking := task.Needs().Lacking(h.Free())
	switch {
	case h.bars(task):
		return "is barred, as " + task.Barred[h.Name]
	case task.crowdsService(h.Tasks):
		return "would have too many replicas of " + task.Service
	case !lacking:
		return ""
	case resource == knowledge.ResourceMemory:
		return lacksMemory
	default:
		return "has too little " + resource + " free"
	}
}
