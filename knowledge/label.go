package knowledge

// Labels by which tasks and hosts constrain a planner. A name that ends in a slash is a prefix.
const (
	// LabelProtected, set to "true", keeps a task from being moved, and a host from being switched off.
	LabelProtected = "mapek/protected"
	// LabelPinned keeps a task where it is. Its value says why, to follow "it stays, as".
	LabelPinned = "mapek/pinned"
	// LabelRestarts, set to "true", says that a pinned task would start elsewhere if its host were lost.
	LabelRestarts = "mapek/restarts"
	// LabelStartup is how many seconds a task takes to be ready again after a scheduler has moved it.
	LabelStartup = "mapek/startup-s"
	// LabelApart keeps the tasks of a group on different hosts. It may name several, with commas between them.
	LabelApart = "mapek/apart"
	// LabelRequires, followed by a label's name, keeps a task on hosts where that label has this one's value.
	LabelRequires = "mapek/requires/"
	// LabelBarred, followed by a host's name, keeps a task from being moved there. Its value says why.
	LabelBarred = "mapek/barred/"
	// LabelTaint, followed by any name, closes a host to tasks that lack [LabelTolerates] with that name.
	LabelTaint     = "mapek/taint/"
	LabelTolerates = "mapek/tolerates/"
	// LabelUses, followed by the name of a resource, is how much of it a task holds. The tasks of
	// a host never hold more than its [LabelCapacity] of that name, which is 0 if it has none.
	LabelUses     = "mapek/uses/"
	LabelCapacity = "mapek/capacity/"

	// LabelDrained marks a host that someone else has taken out of service. Its value is their reason.
	LabelDrained = "mapek/drained"
	// LabelUncertain marks a host whose reported state may no longer hold. Its value says why. The host
	// gets no work, gives up none, and is not switched off.
	LabelUncertain = "mapek/uncertain"
	// LabelMeasured marks a host of a scheduler's whose samples are measured, and not the tasks' requests.
	LabelMeasured = "mapek/measured"
	// LabelCordoned, set to "true", marks a host that the loop itself has closed to new work.
	LabelCordoned = "mapek/cordoned"
	// LabelSoftCordoned, set to "true", marks a host that the loop has asked the scheduler to use last.
	LabelSoftCordoned = "mapek/soft-cordoned"
)
