package rivals

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// Describe returns what the commands know about each rival.
func Describe() []planner.Description {
	describe := func(construct func() planner.Strategy, preset planner.Preset) planner.Description {
		return planner.Description{
			Name: preset.Name, New: construct, Work: planner.WorkTasks,
			Actions: []string{knowledge.DoPowerOn, knowledge.DoPowerOff},
			Presets: []planner.Preset{preset},
		}
	}
	return []planner.Description{
		describe(FirstFit, planner.Preset{
			Name:    "first-fit",
			Summary: "Gives each task the first host with room for its whole reservation, and never moves one.",
		}),
		describe(WPM, planner.Preset{
			Name: "wpm", Governor: "ondemand",
			Summary: "Puts a task where its work takes the fewest watts, and empties hosts that are hardly used.",
		}),
		describe(ThresholdMMT, planner.Preset{
			Name:    "thr-mmt",
			Summary: "Moves tasks off a host whose load is above a threshold, and empties the least loaded hosts.",
		}),
		describe(RegressionMMT, planner.Preset{
			Name:    "lr-mmt",
			Summary: "Moves tasks off a host whose load is heading for overload, and empties the least loaded hosts.",
		}),
		{
			Name: "scaler", New: Scaler, Work: planner.WorkPods,
			Actions: []string{knowledge.DoPowerOn, knowledge.DoPowerOff},
			Presets: []planner.Preset{
				{Name: "empty-only", Summary: "Switches off a node that has had no pods for a time, and evicts nothing."},
				{
					Name:    "autoscaler",
					Summary: "After cluster-autoscaler: empties a node that is under half full, if its pods fit elsewhere.",
				},
				{Name: "repack", Summary: "After Karpenter: empties any node that is not nearly full, if its pods fit elsewhere."},
			},
		},
	}
}
