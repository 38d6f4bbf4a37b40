package knowledge

// The states of an action. Only a started action is sent to its effector.
const (
	Waiting  State = "waiting" // for a limit to lift, or for its next attempt
	Started  State = "started"
	Done     State = "done"
	Failed   State = "failed"
	Observed State = "observed" // it would have started, but its effector only observes
	Refused  State = "refused"  // no effector has the right to it, or its subject is not the loop's to touch
	Dropped  State = "dropped"  // events overtook it, or a step before it failed
)

// The actions that change a cluster. The executor checks each against the knowledge base before
// it starts; any other name is passed to its effector as it is.
const (
	DoInstall      = "install"       // subject: a task; with: host
	DoStart        = "start"         // subject: a task; with: host
	DoStop         = "stop"          // subject: a task; with: host
	DoDelete       = "delete"        // subject: a task; with: host
	DoMigrate      = "migrate"       // subject: a task; with: from, host
	DoPowerOn      = "power_on"      // subject: a host
	DoPowerOff     = "power_off"     // subject: a host
	DoSetFrequency = "set_frequency" // subject: a host; with: speed, or khz
	DoSetGovernor  = "set_governor"  // subject: a host; with: governor

	// These are for a cluster that has a scheduler of its own.
	DoCordon   = "cordon"   // subject: a host, which is to get no new work
	DoUncordon = "uncordon" // subject: a host
	DoEvict    = "evict"    // subject: a task; with: from, and the host that is expected to take over
	DoPlace    = "place"    // subject: a waiting task; with: the host that is expected to take it
)

// Action is a change in the state of one step. Its cause is its plan.
type Action struct {
	Header
	With     Data   `json:"with,omitempty"`
	Effector string `json:"effector,omitempty"`
	// Attempt counts how often it has started.
	Attempt int `json:"attempt,omitempty"`
	// Sequence is higher than that of every action which started before it, so a target can refuse one that is late.
	Sequence uint64 `json:"sequence,omitempty"`
}

// Kind implements [Body].
func (*Action) Kind() Kind { return KindAction }

// Result is an effector's answer to a started action.
type Result struct {
	Action ID `json:"action"`
	// Error is empty on success.
	Error string `json:"error,omitempty"`
	// Permanent says that trying again would not help.
	Permanent bool `json:"permanent,omitempty"`
}

// Kind implements [Body].
func (*Result) Kind() Kind { return KindResult }

// Action returns the last change of a running plan's step, or nil if it has not been reached.
func (v *View) Action(id ID) *Action { return v.actions.get(string(id)) }
