package keepon

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// The causes for which the cluster or its work needs a host. They are never lifted.
const (
	CauseControlPlane knowledge.Cause = "control_plane"
	// CauseBusy is work that is not made of tasks, such as batch jobs, and so cannot move.
	CauseBusy knowledge.Cause = "busy"
	// CauseNoRoom is a task for which the other hosts lack room.
	CauseNoRoom knowledge.Cause = "no_room"
	// CausePlacement is a task that the labels or taints of all other hosts rule out.
	CausePlacement knowledge.Cause = "placement"
)

// The causes that keep tasks from sharing a host.
const (
	// CauseReplicasApart is the loop's own rule for a service's replicas, and their preferences for spreading.
	CauseReplicasApart knowledge.Cause = "replicas_apart"
	// CauseAntiAffinity is [knowledge.LabelApart].
	CauseAntiAffinity knowledge.Cause = "anti_affinity"
)

// The causes that delay a host which nothing else holds.
const (
	CauseApproval knowledge.Cause = "approval"
	CauseBreaker  knowledge.Cause = "breaker"
	// CauseUnderWay is a running plan that is to switch the host off.
	CauseUnderWay knowledge.Cause = "under_way"
	// CauseStandby is an idle host of a batch cluster.
	CauseStandby knowledge.Cause = "standby"
	// CauseNotPlanned is a host that no rule has asked about yet, or that the planner has declined to empty.
	CauseNotPlanned knowledge.Cause = "not_planned"
)

// The causes for which the rules for Kubernetes keep a node on for a while. Each is a label of the host,
// after "mapek/".
const (
	CauseRollout knowledge.Cause = "rollout"
	CauseTrial   knowledge.Cause = "trial"
)

var (
	needed = []knowledge.Cause{
		CauseControlPlane, CauseBusy, CauseNoRoom, CausePlacement, knowledge.CauseNoHardware,
	}
	// passing causes end by themselves.
	passing = []knowledge.Cause{
		knowledge.CauseSettling, knowledge.CauseLeastOn, knowledge.CauseOrdered, CauseRollout, CauseTrial,
	}
)

// pinRemedies has the causes that [knowledge.LabelPinnedBy] may name.
var pinRemedies = map[knowledge.Cause]string{
	knowledge.CauseEmptyDir: "if those pods may lose their scratch data, " +
		"set kubernetes: {evict_empty_dir: true} in the config",
	knowledge.CauseLocalStorage: "use network storage, " +
		`or annotate pods that may lose a hostPath or ephemeral volume with mapek/do-not-disturb: "false"`,
	knowledge.CauseDisruptionBudget: "let one PodDisruptionBudget cover the pod, and have it allow a disruption",
	knowledge.CauseDoNotDisturb:     "remove the mark, or give such pods a few nodes of their own",
	knowledge.CauseJob: "wait for them to end, " +
		`or annotate those that may start again with mapek/do-not-disturb: "false"`,
	knowledge.CauseBarePod:      "run it under a Deployment or another controller",
	knowledge.CauseToleratesAll: "give each of its tolerations a key",
	knowledge.CauseOwnPod:       "run mapek on a node that stays on anyway, such as one of the control plane",
	knowledge.CauseUnsupported:  "give such pods a few nodes of their own",
	knowledge.CauseSettling:     "wait, or shorten kubernetes: {settle} in the config",
	knowledge.CauseLocalDisk:    "move its disks to shared storage, or list that under libvirt: {shared_paths}",
	knowledge.CauseHostDevice:   "gather such guests on a few hosts",
	knowledge.CauseTuned:        "remove the pinning or huge pages, or gather such guests on a few hosts",
	knowledge.CauseSnapshots:    "delete its snapshots, checkpoints or saved memory",
	knowledge.CauseOtherManager: "leave it to that program, or make it persistent with virsh define",
	knowledge.CauseBusy:         "wait; virsh domjobinfo shows its job",
	knowledge.CauseRefused:      "mend what libvirt names",
	knowledge.CausePinned:       "remove the label " + knowledge.LabelPinned + " from the task",
}

var otherRemedies = map[knowledge.Cause]string{
	knowledge.CauseProtected: "remove its mark or its entry in safety.protected; " +
		"a host that no connector can switch off and on is protected too",
	knowledge.CauseLeftAlone:  "put it back in service, or switch it off by hand",
	knowledge.CauseUncertain:  "see whether it is up; mapek doctor tests the connection",
	knowledge.CauseMoveFailed: "wait, or mend the cause and then mapek resume",
	knowledge.CauseNoHardware: "have a connector or a sensor describe its hardware",
	knowledge.CauseNoLoad:     "mend the sensor of its load; mapek doctor tests it",
	knowledge.CauseMaxBlind:   "mend the sensors of load, or raise safety.max_blind_percent",
	knowledge.CauseState:      "start the task, or delete it",
	knowledge.CauseCalendar:   "wait for the window to close, or change safety.calendar",
	knowledge.CauseWarm:       "lower warm in that window of safety.calendar",
	knowledge.CauseSpare:      "lower spare_percent in safety.budget, or in the group named",
	knowledge.CauseKeepOn:     "lower keep_on in safety.budget, or in the group named",
	knowledge.CauseLoseHost: "if tasks may wait for a boot when a host fails, " +
		"set tolerate_failures: 0 in safety.budget",
	knowledge.CauseObserved: "set mode: approve or mode: act, for a connector or effector that has power_off",

	knowledge.CauseHeld:    "mapek release HOST, or wait for the hold to end",
	knowledge.CauseDrained: "mapek sleep HOST for the time of the maintenance, or mapek release HOST",
	knowledge.CauseOrdered: "wait; mapek status shows how far the order has got",
	knowledge.CausePaused:  "mapek resume",

	CauseReplicasApart: "run fewer replicas, or relax their spreading; they stay apart so that a host may fail",
	CauseAntiAffinity:  "run fewer such tasks, or drop their required anti-affinity (" + knowledge.LabelApart + ")",
	CauseRollout:       "wait for the rollout to end, or mend the DaemonSet if it is stuck",
	CauseTrial:         "wait for the pod to be bound, or for the node's turn to end",
	CauseApproval:      "mapek approve PLAN",
	CauseBreaker:       "mend the cause of the failures, then mapek resume",
	CauseUnderWay:      "wait",
	CauseStandby:       "let jobs wait longer for boots, with a shorter wait_like in the rules",
	CauseNotPlanned:    "wait, or change the rules' params, such as warm_percent; see mapek explain --subject HOST",
}

// remedy says how to lift a cause.
func remedy(cause knowledge.Cause) string {
	switch {
	case pinRemedies[cause] != "":
		return pinRemedies[cause]
	case otherRemedies[cause] != "":
		return otherRemedies[cause]
	case slices.Contains(needed, cause):
		return ""
	default: // a limit, which has its name in the config
		return "wait, or change " + string(cause) + " in safety.budget"
	}
}
