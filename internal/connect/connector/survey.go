package connector

import (
	"context"

	"github.com/mapek-project/mapek/knowledge"
)

// Surveyor reports a cluster's hosts and the work on them. A config has at most one.
type Surveyor interface {
	Connector
	// Survey returns the whole present, or an error: never what was true before the other side went
	// away, and never a part, except that a host which is asked by itself may be [Node.Silent].
	// The caller keeps the survey, so its maps must not change later.
	Survey(ctx context.Context) (*Survey, error)
	// Close stops what Survey has started. A later survey starts it again.
	Close()
}

// PowerGuard has the last word before a host is switched off.
type PowerGuard interface {
	// PreparePowerOff succeeds only once the scheduler or the host itself, not a cache, has said that
	// the node holds no work, awaits none, and is not in someone else's hands. It may mark the node as going off.
	PreparePowerOff(ctx context.Context, node string) (Clearance, error)
	// FinishPowerOff brings the node's marks up to date with the outcome, which is nil for a success.
	FinishPowerOff(ctx context.Context, clearance Clearance, outcome error)
}

// Mender is a [Surveyor] that can finish what an interrupted action has left behind.
type Mender interface {
	// Mend is called after each survey that succeeds, and only by a running loop whose mode acts.
	Mend(ctx context.Context)
}

// Scheduler is a cluster that places its own work, and so offers cordon and uncordon.
//
// Its cordon marks the node as the loop's, and is refused for one that someone else has taken out
// of service. Its uncordon lifts only the loop's own mark, succeeds if there is none, and fails
// for the time being while the node is down.
type Scheduler interface {
	Surveyor
	PowerGuard
}

// Recorder is a scheduler that can show its own users what the loop does, whoever carries that out.
type Recorder interface {
	// Record is called before an action is sent, and the function that it returns with the outcome.
	// Neither waits for the scheduler, and neither can fail.
	Record(action *knowledge.Action, why Occasion) (ended func(outcome error))
}

// Occasion is why an action is taken.
type Occasion struct {
	// Plan is the header of the action's plan. It is zero if that is not known.
	Plan knowledge.Header
	// Tasks are those that the plan is to put on the action's host.
	Tasks []string
	// Empties says that the plan is to switch off the host which the action moves a task from.
	Empties bool
}

// Clearance is a [PowerGuard]'s consent to one power_off.
type Clearance struct {
	Node string
	// WasUp is set by a scheduler that marks a running node as asleep, and must undo that after a failure.
	WasUp bool
}

// Survey is a cluster at one moment.
type Survey struct {
	// Nodes are in the order in which the scheduler prefers them, or else by name.
	Nodes []Node
	Tasks []Task
	// Jobs are those of a batch cluster that have not ended. The waiting ones are in queue order.
	Jobs []knowledge.JobFact
}

// Node is a host as its [Surveyor] sees it.
type Node struct {
	Name string
	// Silent is why a host that is asked by itself gave no answer. Only its name, labels and size
	// are then read, and the last two may be missing.
	// Whether it sleeps, boots or has failed is for the inventory to say, which also keeps its tasks.
	Silent error
	// State is off for a node that is down under the loop's cordon or the scheduler's own power
	// saving, and failed for one that is down otherwise.
	State  knowledge.HostState
	Cores  int
	Memory knowledge.Megabytes
	// Capacity is what tasks may hold of the resources other than memory.
	Capacity knowledge.Amounts
	// Labels include [knowledge.LabelCordoned] and [knowledge.LabelDrained], where they apply.
	Labels map[string]string
	// Percent is the load of a node that is on. Unsampled says that it is not known.
	Percent   float64
	Unsampled bool
	// Queue is empty outside a batch cluster. Taken counts the cores that jobs hold, on or off.
	Queue string
	Taken int
	// PowerKeeper is nil unless other software switches the node on again when it finds it off.
	PowerKeeper *PowerKeeper
}

// PowerKeeper is software that holds a node's power to a setting of its own.
type PowerKeeper struct {
	Name string
	// Remedy says how to switch such a node.
	Remedy string
}

// Cordoned reports whether the node has the loop's cordon.
func (n *Node) Cordoned() bool { return n.Labels[knowledge.LabelCordoned] != "" }

// SoftCordoned reports whether the node has the loop's soft cordon.
func (n *Node) SoftCordoned() bool { return n.Labels[knowledge.LabelSoftCordoned] != "" }

// Task is a unit of work that can be moved or evicted, or that waits for a node.
type Task struct {
	knowledge.TaskFact
	// Usage is its demand of late. Unsampled says that it is not known.
	Usage     knowledge.MIPS
	Unsampled bool
}
