package fpga

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
)

// none stands for no configuration.
const none = -1

// preferred returns the configuration that the task names, if the catalogue has it.
func (s *strategy) preferred(t *task) int {
	if c, ok := s.ConfigurationAt[t.Configuration]; ok {
		return c
	}
	return none
}

// closest returns the other configuration that is nearest in area, larger or smaller. Of two
// equally near, it is the earlier.
func (s *strategy) closest(t *task) int {
	preferred := s.preferred(t)
	area := t.Area
	if preferred != none {
		area = s.catalogue[preferred].Area
	}
	if area == 0 {
		return none
	}
	s.Counts.Steps += len(s.catalogue)
	best, least := none, 0
	for c := range s.catalogue {
		other := s.catalogue[c].Area
		if gap := max(other-area, area-other); c != preferred && (best == none || gap < least) {
			best, least = c, gap
		}
	}
	return best
}

// fitsSomewhere counts nodes that are down too, since they may come back.
func (s *strategy) fitsSomewhere(c int) bool {
	return c != none && slices.ContainsFunc(s.Nodes, func(n *node) bool { return n.FPGA.Area >= s.catalogue[c].Area })
}

func (s *strategy) whyNowhere(t *task) string {
	largest := 0
	for _, n := range s.Nodes {
		largest = max(largest, n.FPGA.Area)
	}
	switch preferred := s.preferred(t); {
	case t.Duration == 0 && s.Settings.Goal == goalPartial:
		return "it can only run on a CPU, and no host with cores is known"
	case t.Duration == 0:
		return "it can only run on a CPU, which " + s.Settings.Goal + " does not use"
	case largest == 0:
		return "no FPGA node is known"
	case len(s.catalogue) == 0:
		return "the catalogue of configurations is empty"
	case preferred != none:
		const format = "its configuration %q needs an area of %d, the largest node has %d, " +
			"and no closest match fits either"
		return fmt.Sprintf(format, t.Configuration, s.catalogue[preferred].Area, largest)
	case t.Area > 0:
		const format = "the closest match to its area of %d is larger than the largest node, which has %d"
		return fmt.Sprintf(format, t.Area, largest)
	default:
		hint := suggest.For(t.Configuration, slices.Sorted(maps.Keys(s.ConfigurationAt)))
		return fmt.Sprintf("it gives no area, and the catalogue has no configuration %q%s", t.Configuration, hint)
	}
}
