package simbridge

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

// maxObstacles bounds the kinds of obstacle that a reason names.
const maxObstacles = 5

// Obstacles says what keeps a task off the other hosts that are on, or off all of them. It is
// empty if nothing does.
func (m *Model) Obstacles(task *Task, sleepersToo bool) string {
	var kinds []string
	first, count := map[string]string{}, map[string]int{}
	for _, host := range m.Hosts {
		if host == task.Host || !host.On && !sleepersToo {
			continue
		}
		if kind := host.obstacle(task); kind != "" {
			if count[kind]++; count[kind] == 1 {
				kinds, first[kind] = append(kinds, kind), host.Name
			}
		}
	}
	kinds = kinds[:min(len(kinds), maxObstacles)]
	for i, kind := range kinds {
		kinds[i] = first[kind] + " " + kind
		if count[kind] > 1 {
			kinds[i] += fmt.Sprintf(" (and %d more)", count[kind]-1)
		}
	}
	return strings.Join(kinds, "; ")
}

func (h *Host) obstacle(task *Task) string {
	switch err := h.Admits(task); {
	case h.Unusable != "":
		return "is out, as " + h.Unusable
	case errors.Is(err, errMemory):
		return "lacks the memory"
	case errors.Is(err, errTaint):
		return "has the taint " + strings.TrimPrefix(h.tolerations[h.untolerated(task)], knowledge.LabelTolerates)
	case errors.Is(err, errLabel):
		missing := task.requires[h.lacking(task)]
		return "lacks the label " + missing.name + "=" + missing.value
	case errors.Is(err, errApart):
		return "has a task that it must be apart from"
	case errors.Is(err, errResource):
		return "has too little " + task.uses[h.short(task)].resource + " free"
	default:
		return ""
	}
}
