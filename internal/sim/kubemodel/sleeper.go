package kubemodel

import (
	"strconv"
	"time"
)

// The labels by which rules learn that a node is needed though no pod is planned onto it. The first
// two are on the sleepers that are needed, and on the running nodes that must not sleep meanwhile.
const (
	// LabelRollout names a DaemonSet whose rollout needs the node.
	LabelRollout = "mapek/rollout"
	// LabelTrial names a waiting pod that cannot be evaluated, and that the node is to be offered to.
	LabelTrial = "mapek/trial"
	// LabelAsleepHours is for how many whole hours the node has slept, if for any.
	LabelAsleepHours = "mapek/asleep-hours"
)

// stalledAfter is the time without progress after which a rollout or a trial holds no node any more.
const stalledAfter = 30 * time.Minute

// LabelSleepers adds those labels to the hosts of [Snapshot.Describe]. They follow from the times that the
// cluster itself keeps, so a restart changes none. Patience is how long a scheduler may take to bind a pod.
func (s *Snapshot) LabelSleepers(hosts []NodeHost, patience time.Duration) {
	rollouts, trials := s.rollouts(), s.trials(patience)
	for i := range hosts {
		h, labels := hosts[i].Host, hosts[i].Labels
		setLabel(labels, LabelRollout, rollouts[h.Name])
		setLabel(labels, LabelTrial, trials[h.Name])
		setLabel(labels, LabelAsleepHours, h.hoursAsleep(s.cluster.Now))
	}
}

// setLabel removes the label if the value is empty, since a node may have come with one of that name.
func setLabel(labels map[string]string, name, value string) {
	if value == "" {
		delete(labels, name)
	} else {
		labels[name] = value
	}
}

// asleep reports whether the loop has switched the node off, and may wake it.
func (n *Node) asleep() bool { return n.resting() && !n.Up() && !n.Drained }

func (n *Node) hoursAsleep(now time.Time) string {
	hours := int(now.Sub(n.asleepSince) / time.Hour)
	if !n.asleep() || n.asleepSince.IsZero() || hours < 1 {
		return ""
	}
	return strconv.Itoa(hours)
}
