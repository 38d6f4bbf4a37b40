package headroom

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// Describe returns what the commands know about the strategy.
func Describe() planner.Description {
	return planner.Description{
		Name: "headroom", New: New, Work: planner.WorkTasks,
		Actions: []string{knowledge.DoPowerOn, knowledge.DoPowerOff},
		Presets: []planner.Preset{{
			Name: "headroom", Rules: "energy",
			Summary: "Packs tasks by their measured use, keeps room for a rise, and switches the emptied hosts off.",
		}},
	}
}
