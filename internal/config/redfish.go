package config

import "github.com/mapek-project/mapek/knowledge"

// Redfish is how to reach each host's BMC.
type Redfish struct{}

// Offers implements [Kind].
func (Redfish) Offers() []string { return []string{knowledge.DoPowerOn, knowledge.DoPowerOff} }

type redfishEntry struct{}

func (e *redfishEntry) checked() Redfish { return Redfish{} }
