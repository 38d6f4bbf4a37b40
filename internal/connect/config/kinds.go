package config

import (
	"fmt"
	"reflect"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/connector/agent"
	"github.com/mapek-project/mapek/internal/connect/connector/bmc/ipmi"
	"github.com/mapek-project/mapek/internal/connect/connector/bmc/redfish"
	"github.com/mapek-project/mapek/internal/connect/connector/kubernetes"
	"github.com/mapek-project/mapek/internal/connect/connector/libvirt"
	"github.com/mapek-project/mapek/internal/connect/connector/oar"
	"github.com/mapek-project/mapek/internal/connect/connector/slurm"
	"github.com/mapek-project/mapek/internal/connect/connector/wakeonlan"
)

// kinds has one line for each built-in connector, with its key in a config file.
type kinds struct {
	Kubernetes kind[kubernetes.Entry] `yaml:"kubernetes"`
	Slurm      kind[slurm.Entry]      `yaml:"slurm"`
	OAR        kind[oar.Entry]        `yaml:"oar"`
	Libvirt    kind[libvirt.Entry]    `yaml:"libvirt"`
	Redfish    kind[redfish.Entry]    `yaml:"redfish"`
	IPMI       kind[ipmi.Entry]       `yaml:"ipmi"`
	WakeOnLAN  kind[wakeonlan.Entry]  `yaml:"wake_on_lan"`
	Agent      kind[agent.Entry]      `yaml:"agent"`
}

type kind[E connector.Entry] struct{ yamlfile.At[E] }

// anyKind is a [kind] of any entry.
type anyKind interface {
	entry() yamlfile.At[connector.Entry]
}

func (k kind[E]) entry() yamlfile.At[connector.Entry] {
	return yamlfile.At[connector.Entry]{Value: k.Value, Given: k.Given, OK: k.OK}
}

// checked returns the settings of the one kind that a connector has, or nil if they cannot be read.
func (k *kinds) checked(name setting.Text) connector.Settings {
	var choices []choice
	var chosen connector.Entry
	for field, value := range reflect.ValueOf(*k).Fields() {
		entry := value.Interface().(anyKind).entry()
		choices = append(choices, choice{field.Tag.Get("yaml"), entry.Given})
		if entry.OK && chosen == nil {
			chosen = entry.Value
		}
	}
	exactlyOne(name.Place, fmt.Sprintf("connector %q", name.Value), choices...)
	if chosen == nil {
		return nil
	}
	return chosen.Check()
}
