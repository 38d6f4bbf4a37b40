package simulation

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// Limits are the safety limits of a run, and where they come from. The zero value sets none.
type Limits struct {
	Source LimitsSource
	Safety knowledge.Safety
}

// LimitsSource says which safety limits a run had.
type LimitsSource int

// The sources of limits.
const (
	NoLimits LimitsSource = iota
	DefaultLimits
	ConfigLimits
)

// String returns the word for JSON and for a table's cell.
func (s LimitsSource) String() string {
	return [...]string{NoLimits: "none", DefaultLimits: "default", ConfigLimits: "config"}[s]
}

// MarshalText implements [encoding.TextMarshaler].
func (s LimitsSource) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *LimitsSource) UnmarshalText(text []byte) error {
	for _, known := range []LimitsSource{NoLimits, DefaultLimits, ConfigLimits} {
		if known.String() == string(text) {
			*s = known
			return nil
		}
	}
	return fmt.Errorf("unknown limits %q", text)
}

// Describe returns the words for a sentence, as in "it ran under the default safety limits".
func (s LimitsSource) Describe() string {
	return [...]string{
		NoLimits:      "without safety limits",
		DefaultLimits: "under the default safety limits",
		ConfigLimits:  "under the safety limits of the config",
	}[s]
}

// note follows the word in a summary.
func (s LimitsSource) note() string {
	return [...]string{
		NoLimits:      `(a real run has safety limits, and may save less)`,
		DefaultLimits: `(those of "mapek run" without a config)`,
		ConfigLimits:  `(those of "mapek run" with this config)`,
	}[s]
}

// of returns the limits that a strategy runs under. A rival runs as it was published, with none,
// unless the user has given a config.
func (l Limits) of(strategy Strategy) Limits {
	if strategy.rival && l.Source == DefaultLimits {
		return Limits{}
	}
	return l
}

// WithoutLimits returns the same scenario with no safety limits.
func (s *Scenario) WithoutLimits() *Scenario {
	unlimited := *s
	unlimited.limits = Limits{}
	return &unlimited
}
