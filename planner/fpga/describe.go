package fpga

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// Describe returns what the commands know about the strategy.
func Describe() planner.Description {
	return planner.Description{
		Name: "fpga", New: New, Work: planner.WorkFPGATasks,
		Actions: []string{knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoReconfigure, knowledge.DoLaunch},
		Presets: []planner.Preset{
			{
				Name: "partial", Rules: "fpga",
				Summary: "Lets tasks share a node's area, and starts each where that takes least energy.",
			},
			{Name: "ocm", Summary: "Runs a task more slowly on a similar configuration, rather than have it wait."},
			{Name: "emp", Summary: "Has a task wait for a busy node that holds its configuration."},
			{Name: "sap", Summary: "Has a task wait for any busy node that is large enough."},
		},
	}
}
