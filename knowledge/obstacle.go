package knowledge

import (
	"slices"
	"strings"
	"time"
)

// Obstacle is why something may not happen now. The zero Obstacle is none.
type Obstacle struct {
	Cause Cause
	// Reason says it to a person.
	Reason string
	// Until is when it ends by itself. It is zero if that takes news from a sensor, a step or an operator.
	Until time.Time
}

// Blocks reports whether there is an obstacle.
func (o Obstacle) Blocks() bool { return o.Cause != "" }

// Cause is the kind of an [Obstacle]. That of a limit is the limit's name in the config.
type Cause string

// The causes that lie in one host.
const (
	CauseState       Cause = "state"
	CauseNoHardware  Cause = "no_hardware"
	CauseNoLoad      Cause = "no_load"
	CauseLeftAlone   Cause = "left_alone"
	CauseStopping    Cause = "stopping"
	CauseUncertain   Cause = "uncertain"
	CauseCordoned    Cause = "cordoned"
	CauseSetAside    Cause = "set_aside"
	CauseProtected   Cause = "protected"
	CauseCalendar    Cause = "calendar"
	CauseLeastOn     Cause = "least_on"
	CauseLeastOff    Cause = "least_off"
	CauseBootsPerDay Cause = "boots_per_day"
	// CauseLeastBetween lies in one subject of an [ActionBudget].
	CauseLeastBetween Cause = "least_between"
)

// The causes that lie in an operator's order.
const (
	CauseHeld    Cause = "held"
	CauseDrained Cause = "drained"
	// CauseOrdered is a sleep or a power test that has yet to switch its host off.
	CauseOrdered Cause = "ordered"
	CausePaused  Cause = "paused"
)

// The causes that depend on other hosts or plans.
const (
	CauseOtherPlan     Cause = "other_plan"
	CauseObserved      Cause = "observed"
	CauseMaxBlind      Cause = "max_blind"
	CauseKeepOn        Cause = "keep_on"
	CauseSpare         Cause = "spare"
	CausePerHour       Cause = "per_hour"
	CausePerMinute     Cause = "per_minute"
	CauseAtOnce        Cause = "at_once"
	CauseDrainPerHour  Cause = "drain_per_hour"
	CauseDrainAtOnce   Cause = "drain_at_once"
	CauseWakeAtOnce    Cause = "wake_at_once"
	CauseWakePerMinute Cause = "wake_per_minute"
	CauseMigrations    Cause = "migrations"
)

// LabelPinnedBy gives the kinds of reason behind a task's [LabelPinned], as causes with commas between
// them. It lists all that hold, the first being the one that LabelPinned puts in words.
const LabelPinnedBy = "mapek/pinned-by"

// The causes that keep a task where it is.
const (
	// CausePinned stands for a [LabelPinned] that comes with no [LabelPinnedBy].
	CausePinned Cause = "pinned"
	// CauseEmptyDir is a pod's emptyDir on disk, and CauseLocalStorage any other data on its host.
	CauseEmptyDir     Cause = "empty_dir"
	CauseLocalStorage Cause = "local_storage"
	// CauseDisruptionBudget is a PodDisruptionBudget that allows no eviction.
	CauseDisruptionBudget Cause = "disruption_budget"
	// CauseDoNotDisturb is a mark by which the task's owner forbids moving it.
	CauseDoNotDisturb Cause = "do_not_disturb"
	// CauseJob is a task that runs to an end, and would lose its work.
	CauseJob Cause = "job"
	// CauseBarePod is a pod that no controller would replace.
	CauseBarePod Cause = "bare_pod"
	// CauseToleratesAll is a pod that the loop's taints would not keep off a node.
	CauseToleratesAll Cause = "tolerates_all"
	// CauseOwnPod is a pod of the loop itself.
	CauseOwnPod Cause = "own_pod"
	// CauseUnsupported is a constraint that the connector cannot evaluate.
	CauseUnsupported Cause = "unsupported"
	// CauseMoveFailed passes by itself, after the backoff of [MigrationLimits].
	CauseMoveFailed Cause = "move_failed"
	// CauseSettling passes by itself: the task has just landed or is ending, or its workload rests.
	CauseSettling Cause = "settling"
)

// PinnedBy returns the value of [LabelPinnedBy] for some obstacles. It leaves out those that do not block.
func PinnedBy(obstacles ...Obstacle) string {
	var causes []string
	for _, obstacle := range obstacles {
		if obstacle.Blocks() && !slices.Contains(causes, string(obstacle.Cause)) {
			causes = append(causes, string(obstacle.Cause))
		}
	}
	return strings.Join(causes, ",")
}
