package slurm

import (
	"slices"
	"strings"
)

// reasonsOfTooFewNodes are those for which more nodes might start a job. The others, such as
// holds, dependencies and the many limits, are no reason to wake one.
var reasonsOfTooFewNodes = []string{
	"None", "Resources", "Priority", "SchedDefer", "Constraints", "NodeDown", "PartitionNodeLimit", "Reservation",
	"MpiPortsBusy",
}

// textsOfTooFewNodes begin the descriptions that Slurm shows in place of some of those reasons.
var textsOfTooFewNodes = []string{
	"ReqNodeNotAvail",
	"Nodes required for job",
	// From 26.05, a topology plugin says why it found no nodes.
	"Required nodes lack available resources",
	"Required nodes do not fit topology",
	"No suitable topology unit found",
	"Insufficient resources in topology unit",
	"Weight-based selection could not satisfy request",
	"Exceeded maximum node limit during topology allocation",
	"No available nodes in topology",
}

// refusalsByPartition begin the reasons that hold for one partition. A job in several shows that
// of whichever Slurm tried last, though it may only lack nodes in another.
var refusalsByPartition = []string{
	"Partition", "MaxMemPerLimit", "AccountNotAllowed", "QOSNotAllowed", "uid ", "Job's account not permitted",
	"Job's QOS not permitted",
}

func lacksNodes(reason string) bool {
	return slices.Contains(reasonsOfTooFewNodes, reason) || beginsWithAny(reason, textsOfTooFewNodes)
}

func beginsWithAny(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
