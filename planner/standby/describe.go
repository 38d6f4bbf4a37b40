package standby

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// Describe returns what the commands know about the strategy.
func Describe() planner.Description {
	return planner.Description{
		Name: "standby", New: New, Work: planner.WorkBatchJobs,
		Actions: []string{knowledge.DoPowerOn, knowledge.DoPowerOff},
		Presets: []planner.Preset{
			{
				Name:    "batch",
				Summary: "Wakes the nodes that jobs need, and keeps on the spare ones that a forecast expects to be needed soon.",
			},
			{Name: "always-on", Summary: "Switches nothing off."},
			{
				Name:    "idle-timeout",
				Summary: "Switches a node off once it has been idle for a time, and wakes it when a job needs it.",
			},
		},
	}
}
