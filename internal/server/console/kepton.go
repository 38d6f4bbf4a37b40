package console

import (
	"slices"

	"github.com/mapek-project/mapek/internal/inspect/keepon"
	"github.com/mapek-project/mapek/knowledge"
)

// noteAnswer remembers the state of a plan. The caller holds the console's lock.
func (c *Console) noteAnswer(plan knowledge.Decision) {
	switch plan.State {
	case knowledge.Declined:
		c.refusals.put(plan.Subject, plan.Reason)
	case knowledge.Planned:
		c.refusals.put(plan.Subject, "")
	default:
	}
}

// withRefusals adds the planner's own reason to the example of the hosts that it has not emptied.
func (c *Console) withRefusals(entries []keepon.Entry) []keepon.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if reason, _ := c.refusals.get(entry.ExampleHost); entry.Cause == keepon.CauseNotPlanned && reason != "" {
			entries[i].Example += ", and the last plan for it was declined: " + reason
		}
	}
	return entries
}

func (p page) keptOn(entry keepon.Entry) {
	p.line("  %s: %s", entry.Cause, entry.Summary())
	for _, line := range entry.Details() {
		p.line("    %s", line)
	}
}
