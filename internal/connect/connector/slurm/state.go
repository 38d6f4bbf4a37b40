package slurm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

// ourReason is the loop's mark on a node. Whoever drains the node anew replaces it, and so takes the node over.
const ourReason = "mapek: saving power"

// These are reasons that the controller gives by itself.
const reasonSilent, reasonRebooted = "Not responding", "Node unexpectedly rebooted"

// reasonNotResumed is the whole reason, or from 23.02 an addition to it, of a node that Slurm could not wake.
const reasonNotResumed = "ResumeTimeout reached"

// ourMark allows for what Slurm appends, from 23.02, when it misses a node whose power the loop has
// cut. Early releases do so each time. Any other addition tells of a failed boot, or of someone's reboot.
var ourMark = regexp.MustCompile("^" + regexp.QuoteMeta(ourReason) + "( : " + reasonSilent + ")*$")

// The base states and flags that the connector understands. A node with any other is left alone.
var (
	knownBases = []string{"idle", "mixed", "allocated", "down"}
	knownFlags = []string{
		"drain", "not_responding", "completing", "planned", "reserved", "maintenance", "cloud", "dynamic_norm", "dynamic_future",
		"power_down", "powering_down", "powered_down", "power_up", "powering_up",
	}
)

// state is what Slurm says of a node's condition.
type state struct {
	base   string
	flags  []string
	reason string
	// registered is false if its slurmd has not reported since the controller started.
	registered bool
}

// parseState reads sinfo's StateComplete, such as "idle+drain".
func parseState(text, reason string, registered bool) state {
	parts := strings.Split(strings.ToLower(text), "+")
	if reason == "none" {
		reason = ""
	} else if ourMark.MatchString(reason) {
		reason = ourReason
	}
	return state{parts[0], parts[1:], reason, registered}
}

func (s *state) String() string { return strings.Join(append([]string{s.base}, s.flags...), "+") }

// has reports whether it has one of some flags.
func (s *state) has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(s.flags, flag) })
}

func (s *state) ourDrain() bool { return s.has("drain") && s.reason == ourReason }

// rebooted reports whether Slurm has set it down for a boot that it did not ask for.
func (s *state) rebooted() bool {
	return s.base == "down" && !s.has("drain") && s.reason == reasonRebooted
}

// wakeFailed reports whether Slurm has given up waking the node. It then also marks it as powered down.
func (s *state) wakeFailed() bool {
	return s.base == "down" && strings.Contains(s.reason, reasonNotResumed)
}

// saving reports whether Slurm's power saving has the node off, or on its way there or back.
func (s *state) saving() bool {
	return s.has("powering_down", "powered_down", "powering_up") || s.has("power_down") && !s.working()
}

func (s *state) working() bool {
	return s.base == "mixed" || s.base == "allocated" || s.has("completing")
}

// takenOver returns why the node is not the loop's to touch, or "".
func (s *state) takenOver() string {
	// A controller that has just started knows of a sleeping node only its drain.
	understood := slices.Contains(knownBases, s.base) || s.base == "unknown" && s.ourDrain()
	for _, flag := range s.flags {
		understood = understood && slices.Contains(knownFlags, flag)
	}
	switch {
	case understood && (s.ourDrain() || s.base != "down" && !s.has("drain")):
		return ""
	case s.reason != "" && s.reason != ourReason:
		return s.reason
	default:
		return fmt.Sprintf("Slurm shows it as %s", s)
	}
}

// cordoned includes a node that the loop had Slurm power down, which clears the drain but keeps the reason.
func (s *state) cordoned() bool {
	return s.takenOver() == "" && s.reason == ourReason && (s.has("drain") || s.saving() && s.power() != knowledge.HostBooting)
}

func (s *state) power() knowledge.HostState {
	silent := s.has("not_responding") || s.base == "unknown" || !s.registered && (s.base == "down" || s.ourDrain())
	switch {
	case s.wakeFailed():
		return knowledge.HostFailed
	case s.has("powering_down"):
		return knowledge.HostStopping
	case s.has("powering_up"), s.has("powered_down") && (s.has("power_up") || s.working()):
		return knowledge.HostBooting
	case s.has("powered_down"):
		return knowledge.HostOff
	case s.saving():
		return knowledge.HostStopping
	case silent && s.ourDrain():
		return knowledge.HostOff
	case silent, s.base == "down" && !s.ourDrain():
		return knowledge.HostFailed
	default: // one that comes back under the loop's drain may be down until it is resumed
		return knowledge.HostOn
	}
}
