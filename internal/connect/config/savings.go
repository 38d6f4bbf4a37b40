package config

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/timezone"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/energy/savings"
)

type savingsEntry struct {
	Zone    yamlfile.At[string] `yaml:"zone"`
	GroupBy string              `yaml:"group_by"`
}

func (e *savingsEntry) checked() savings.Settings {
	return savings.Settings{Zone: zoneIn(e.Zone), GroupBy: e.GroupBy}
}

// zoneIn returns nil if no zone is given, or a wrong one.
func zoneIn(name yamlfile.At[string]) *time.Location {
	zone, err := timezone.Load(name.Value)
	if name.OK && err != nil {
		name.Place.Report("no time zone %.60q: give one such as Europe/Paris or UTC", name.Value)
	}
	return zone
}
