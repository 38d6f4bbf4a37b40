package config

import (
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/knowledge"
)

// PowerModel is what some of the discovered hosts draw.
type PowerModel struct {
	Hosts knowledge.Selector
	// Hardware has no cores or memory, which are discovered.
	Hardware knowledge.Hardware
}

type powerModelEntry = yamlfile.At[struct {
	Hosts selectorEntry    `yaml:"hosts"`
	Power powermodel.Entry `yaml:",inline"`
}]

func powerModelsIn(entries []powerModelEntry) (models []PowerModel) {
	for _, e := range entries {
		if e.OK {
			models = append(models, PowerModel{e.Value.Hosts.checked(), e.Value.Power.Hardware(e.Place)})
		}
	}
	return models
}
