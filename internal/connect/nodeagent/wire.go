// Package nodeagent is `mapek agent`: it measures the Linux machine that it runs on, and holds its
// processors to what the loop orders for as long as the loop keeps asking.
package nodeagent

import "github.com/mapek-project/mapek/knowledge"

// The HTTP interface, which docs/reference/connectors/agent.md describes.
const (
	PathReading   = "/v1/reading"
	PathAbilities = "/v1/abilities"
	PathFrequency = "/v1/frequency"
	PathGovernor  = "/v1/governor"
)

// Reading is the machine since the last reading. What is left out is unknown.
type Reading struct {
	Cores  int                 `json:"cores"`
	Memory knowledge.Megabytes `json:"memory_mb"`
	// Percent is the busy share of the processors' time, scaled to full speed.
	Percent *float64 `json:"percent,omitempty"`
	// PartWatts is what the processor packages and the memory draw.
	PartWatts knowledge.Watts `json:"part_watts,omitempty"`
	// Speed is the upper limit on the frequency, as a fraction of the one that the agent found.
	Speed float64 `json:"speed,omitempty"`
	// KHz is the mean frequency at this moment.
	KHz       uint64   `json:"khz,omitempty"`
	Governors []string `json:"governors,omitempty"`
	// Notes say why something is unknown.
	Notes []string `json:"notes,omitempty"`
}

// Abilities says what an agent could not do, and why. An empty field means that it could.
type Abilities struct {
	NoEnergy  string `json:"no_energy,omitempty"`
	NoSetting string `json:"no_setting,omitempty"`
	// RestoreAfter is how long a change outlasts the last poll.
	RestoreAfter knowledge.Seconds `json:"restore_after_seconds"`
}

// FrequencyOrder sets an upper limit on every processor. It has one of Speed and KHz.
type FrequencyOrder struct {
	Sequence uint64  `json:"sequence"`
	Speed    float64 `json:"speed,omitempty"`
	KHz      float64 `json:"khz,omitempty"`
}

// GovernorOrder sets the governor of every processor.
type GovernorOrder struct {
	Sequence uint64 `json:"sequence"`
	Governor string `json:"governor"`
}

// Failure is the body of an answer that is not a success.
type Failure struct {
	Error string `json:"error"`
}
