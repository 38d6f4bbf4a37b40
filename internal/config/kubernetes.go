package config

import "github.com/mapek-project/mapek/knowledge"

// Kubernetes is how to reach an API server.
type Kubernetes struct{}

// Offers implements [Kind].
func (Kubernetes) Offers() []string {
	return []string{knowledge.DoCordon, knowledge.DoUncordon, knowledge.DoEvict, knowledge.DoPlace}
}

type kubernetesEntry struct{}

func (e *kubernetesEntry) checked() Kubernetes { return Kubernetes{} }
