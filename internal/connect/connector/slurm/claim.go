package slurm

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// startWithin is how long Slurm gets to start a job that seems to fit on open nodes.
	startWithin = 2 * time.Minute
	// wakeWithin is how long a job waits with none of its sleeping nodes coming up.
	wakeWithin = 10 * time.Minute
)

// wait is what earlier surveys have seen of a job that seems to fit.
type wait struct {
	// woke says that it has waited for a node to wake.
	woke bool
	// closed counts its nodes that are not open, which has been so since some time.
	closed int
	since  time.Time
	// extra is how many empty nodes it gets beyond those on which it seems to fit.
	extra int
}

// claim uses up a job's room. A job gets more nodes if its own do not wake, or if Slurm does not
// start it there, which means that it has some need that squeue does not show.
func (t *trial) claim(j *job, name string, nodes []*node, k *kind) knowledge.JobState {
	w, closed := t.before[name], 0
	for _, n := range nodes {
		share := k.shareOn(n)
		n.used.add(&share)
		n.useIn(k.partitionOn(n), share.cores)
		if t.need(n, share.cores) {
			closed++
		}
	}
	if closed == 0 && j.outranked() { // it waits for its turn, not for nodes
		return knowledge.JobWaiting
	}
	for i, more := 0, w.extra; i < len(k.suitable) && more > 0; i++ {
		if n := k.suitable[i]; n.used.cores == 0 {
			more--
			if t.need(n, 1) {
				closed++
			}
		}
	}
	w.review(closed, len(nodes), t.now)
	t.waits[name] = w
	if w.woke {
		return knowledge.JobStarting
	}
	return knowledge.JobWaiting
}

func (w *wait) review(closed, size int, now time.Time) {
	switch waited := now.Sub(w.since); {
	case w.since.IsZero() || closed != w.closed:
		w.woke, w.closed, w.since = w.woke || closed > 0, closed, now
	case closed > 0 && waited >= wakeWithin:
		w.extra, w.since = min(w.extra+closed, slurmtext.MaxHosts), now
	case closed == 0 && waited >= startWithin:
		*w = wait{since: now, extra: min(2*w.extra+size, slurmtext.MaxHosts)}
	}
}

// need reports whether the loop has yet to open the node.
func (t *trial) need(n *node, cores int) (closed bool) {
	if t.wakesItself(n) {
		return false
	}
	n.need(cores)
	return !n.open()
}

// wakesItself reports whether Slurm will wake a node when a job's turn comes.
func (t *trial) wakesItself(n *node) bool {
	return n.saving() && !n.has("drain") && t.settings.savesPower()
}
