package nodeagent

import (
	"cmp"
	"fmt"
)

// setting is all that the agent changes in a policy. Frequencies are in kHz.
//
// In a target, and in what is owed, an empty field is one to leave alone. A limit reads as the
// tightest of all requests, a passing clamp included, so writing it back could make that clamp last.
type setting struct {
	Governor string `json:"governor,omitempty"`
	Min      uint64 `json:"min_khz,omitempty"`
	Max      uint64 `json:"max_khz,omitempty"`
	// Fixed is the frequency that the userspace governor holds, and 0 under any other.
	Fixed uint64 `json:"fixed_khz,omitempty"`
	// Preference is the hardware's balance of energy and speed. The performance governor overrides
	// it, so there it is empty, and amd-pstate does not bring it back afterwards.
	Preference string `json:"preference,omitempty"`
}

// settings are by the name of their policy.
type settings map[string]setting

func (s setting) String() string {
	text := fmt.Sprintf("%d to %d kHz under %s", s.Min, s.Max, s.Governor)
	if s.Preference != "" {
		text += " (" + s.Preference + ")"
	}
	return text
}

// over fills the empty fields from base, but for those that belong to a governor that it replaces.
func (s setting) over(base setting) setting {
	if s.Governor == "" {
		s.Governor = base.Governor
		s.Preference = base.Preference
		s.Fixed = cmp.Or(s.Fixed, base.Fixed)
	}
	s.Min = cmp.Or(s.Min, base.Min)
	s.Max = cmp.Or(s.Max, base.Max)
	return s
}

// lostTo returns the fields that writing the target would overwrite.
func (s setting) lostTo(target setting) (lost setting) {
	if target.Governor != "" {
		lost.Governor, lost.Preference = s.Governor, s.Preference
	}
	if target.Governor != "" || target.Fixed > 0 {
		lost.Fixed = s.Fixed
	}
	if target.Min > 0 {
		lost.Min = s.Min
	}
	if target.Max > 0 {
		lost.Max = s.Max
	}
	return lost
}
