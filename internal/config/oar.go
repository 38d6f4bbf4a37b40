package config

import "github.com/mapek-project/mapek/knowledge"

// OAR is how to reach an OAR server.
type OAR struct{}

// Offers implements [Kind].
func (OAR) Offers() []string { return []string{knowledge.DoCordon, knowledge.DoUncordon} }

type oarEntry struct{}

func (e *oarEntry) checked() OAR { return OAR{} }
