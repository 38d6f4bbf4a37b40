package config

import "github.com/mapek-project/mapek/knowledge"

// IPMI is how to reach each host's BMC.
type IPMI struct{}

// Offers implements [Kind].
func (IPMI) Offers() []string { return []string{knowledge.DoPowerOn, knowledge.DoPowerOff} }

type ipmiEntry struct{}

func (e *ipmiEntry) checked() IPMI { return IPMI{} }
