// Package config reads the sidecar's config file, which says what the loop may do and by what means.
package config

import (
	"reflect"
	"strings"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// Config is a checked config file.
type Config struct {
	Safety    knowledge.Safety
	Retention loop.Retention
	Mode      knowledge.Mode
	Effectors []Effector
	Sensors   []Sensor

	Connectors  []Connector
	PowerModels []PowerModel
	// Tariff is nil if the config has none.
	Tariff  *Tariff
	Savings savings.Settings
}

type file struct {
	Retention retentionEntry      `yaml:"retention"`
	Safety    safetyEntry         `yaml:"safety"`
	Mode      yamlfile.At[string] `yaml:"mode"`
	Effectors []effectorEntry     `yaml:"effectors"`
	Sensors   []sensorEntry       `yaml:"sensors"`

	Connectors  []connectorEntry  `yaml:"connectors"`
	PowerModels []powerModelEntry `yaml:"power_models"`

	Tariff  yamlfile.At[tariffEntry] `yaml:"tariff"`
	Savings savingsEntry             `yaml:"savings"`
}

// Load reads a config file. Its error lists every mistake, each with its place.
func Load(path string) (*Config, error) {
	text, err := textfile.Read(path, yamlfile.MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is [Load] for the text of a file.
func Parse(name string, text []byte) (*Config, error) {
	var written file
	document, _ := yamlfile.Decode(name, text, &written) // its mistakes are returned with those found below
	config := &Config{Mode: mode(written.Mode), Safety: written.Safety.checked(), Retention: written.Retention.checked()}
	config.Effectors = effectorsIn(written.Effectors, config.Mode)
	config.Sensors = sensorsIn(written.Sensors)
	config.Connectors = connectorsIn(written.Connectors, config)
	config.PowerModels = powerModelsIn(written.PowerModels)
	config.Tariff = tariffIn(written.Tariff)
	config.Savings = written.Savings.checked()
	written.Safety.checkActionNames(config.Actions())
	if mistakes := document.Mistakes(); len(mistakes) > 0 {
		return nil, withoutSecrets(mistakes)
	}
	return config, nil
}

// Actions lists those to which its effectors and connectors have the right.
func (c *Config) Actions() (actions []string) {
	for _, effector := range c.Effectors {
		actions = append(actions, effector.Actions...)
	}
	for _, connector := range c.Connectors {
		actions = append(actions, connector.Actions...)
	}
	return actions
}

func mode(written yamlfile.At[string]) knowledge.Mode {
	switch mode := knowledge.Mode(strings.ToLower(written.Value)); {
	case !written.OK:
	case mode == knowledge.ModeObserve, mode.Acts():
		return mode
	default:
		written.Place.Report("unknown mode %q%s", written.Value, suggest.For(written.Value, []string{"observe", "approve", "act"}))
	}
	return knowledge.ModeObserve
}

// Keys lists those at the top of a config file.
func Keys() (keys []string) {
	for field := range reflect.TypeFor[file]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		keys = append(keys, key)
	}
	return keys
}
