package simbridge

import (
	"fmt"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

// A reason names at most maxObstacles kinds of obstacle, each in at most maxObstacleLength characters.
const maxObstacles, maxObstacleLength = 5, 200

const lacksMemory = "lacks the memory"

// Obstacles says what keeps a task off the other hosts that are on, or off all of them. It is
// empty if nothing does, or if the task asks only for memory and every described host simply lacks it.
func (m *Model) Obstacles(task *Task, sleepersToo bool) string {
	var kinds []obstacleKind
	places := map[string]int{}
	telling := task.Constrained()
	var text []byte // one buffer for all, since thousands of hosts have the same few obstacles
	for _, host := range m.Hosts {
		if host == task.Host || !host.On && !sleepersToo {
			continue
		}
		text = host.appendObstacle(text[:0], task)
		if len(text) == 0 {
			continue
		}
		telling = telling || string(text) != lacksMemory && !host.Undescribed
		place, known := places[string(text)]
		if !known {
			place = len(kinds)
			places[string(text)] = place
			kinds = append(kinds, obstacleKind{example: host.Name + " " + string(text)})
		}
		kinds[place].hosts++
	}
	if !telling {
		return ""
	}
	return describeObstacles(kinds)
}

// obstacleKind counts the hosts that have one obstacle. Its example names the first, and the obstacle.
type obstacleKind struct {
	example string
	hosts   int
}

func describeObstacles(kinds []obstacleKind) string {
	var parts []string
	others := 0
	for i, kind := range kinds {
		if i >= maxObstacles {
			others += kind.hosts
			continue
		}
		part := fmt.Sprintf("%.*s", maxObstacleLength, kind.example)
		if kind.hosts > 1 {
			part += fmt.Sprintf(" (and %d more)", kind.hosts-1)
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
	return string(t.Host.appendBrokenConstraint(nil, t))
}

func appendAll(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(text, part...)
	}
	return text
}

// appendBrokenConstraint says which constraint the task breaks by being on the host, if any.
func (h *Host) appendBrokenConstraint(text []byte, task *Task) []byte {
	if toleration := h.missingToleration(task); toleration != "" {
		return appendAll(text, "has the taint ", strings.TrimPrefix(toleration, knowledge.LabelTolerates))
	}
	if missing := h.missingLabel(task); missing != nil {
		return appendAll(text, "lacks the label ", missing.Name, "=", missing.Value)
	}
	if !h.hasTaskToAvoid(task) {
		return text
	}
	text = append(text, "has a task that it must be apart from"...)
	if because := task.Labels[knowledge.LabelApartBecause]; because != "" {
		return appendAll(text, ", as ", because)
	}
	return text
}

// appendObstacle names a lasting obstacle before a lack of room, which passes.
func (h *Host) appendObstacle(text []byte, task *Task) []byte {
	if h.Unusable != "" {
		return appendAll(text, "is out, as ", h.Unusable)
	}
	if longer := h.appendBrokenConstraint(text, task); len(longer) > len(text) {
		return longer
	}
	resource, lacking := task.Needs().Lacking(h.Free())
	switch {
	case h.bars(task):
		return appendAll(text, "is barred, as ", task.Barred[h.Name])
	case task.crowdsService(h.Tasks):
		return appendAll(text, "would have too many replicas of ", task.Service)
	case !lacking:
		return text
	case resource == knowledge.ResourceMemory:
		return append(text, lacksMemory...)
	default:
		return appendAll(text, "has too little ", resource, " free")
	}
}
