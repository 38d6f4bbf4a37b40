package config

import "github.com/mapek-project/mapek/knowledge"

// Slurm is how to reach a Slurm controller.
type Slurm struct{}

// Offers implements [Kind].
func (Slurm) Offers() []string {
	return []string{knowledge.DoCordon, knowledge.DoUncordon, knowledge.DoPowerOn, knowledge.DoPowerOff}
}

type slurmEntry struct{}

func (e *slurmEntry) checked() Slurm { return Slurm{} }
