package config

import "github.com/mapek-project/mapek/knowledge"

// Agent is how to reach each host's agent.
type Agent struct{}

// Offers implements [Kind].
func (Agent) Offers() []string { return []string{knowledge.DoSetFrequency} }

type agentEntry struct{}

func (e *agentEntry) checked() Agent { return Agent{} }
