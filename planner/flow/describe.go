package flow

import (
	"github.com/mapek-project/mapek/internal/taskgraph/schedulers"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// Describe returns what the commands know about the strategy. Each scheduler is a preset.
func Describe() planner.Description {
	var presets []planner.Preset
	for _, name := range schedulers.Names() {
		params := knowledge.Data{{Name: "scheduler", Value: knowledge.String(name)}}
		presets = append(presets, planner.Preset{
			Name: name, Summary: schedulers.Summary(name), Rules: "workflows", Params: params,
		})
	}
	return planner.Description{
		Name: "flow", New: New, Work: planner.WorkWorkflows,
		Actions: []string{knowledge.DoRunTask, knowledge.DoTransfer}, Presets: presets,
	}
}
