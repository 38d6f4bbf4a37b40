package batchsim

import (
	"fmt"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
)

// node is a host of the cluster.
type node struct {
	fleet.Host
	queue *queue
	openPlace
	// jobs hold its cores, in the order in which they got them.
	jobs []*job
	// taken counts the cores that jobs hold, and running those whose job has started. While the node
	// has failed, none is free or taken.
	free, taken, running int
	// idle is the energy, above off power, that it uses for no job.
	idle fleet.Meter

	// reportedTaken is what was last said of taken, once it has been reported.
	reported      bool
	reportedTaken int
}

func (n *node) holds() string {
	if n.taken == 0 {
		return ""
	}
	return fmt.Sprintf("jobs hold %d of its cores", n.taken)
}

// nodeChanged follows each change of a node's state.
func (w *World) nodeChanged(n *node) {
	w.lastChange = w.Elapsed()
	n.queue.open.update(n)
	switch n.State {
	case knowledge.HostFailed:
		for len(n.jobs) > 0 {
			w.requeue(n.jobs[0])
		}
		n.setFree(0)
	case knowledge.HostOn:
		n.setFree(n.Hardware.Cores - n.taken)
		for _, j := range n.jobs { // they all wait for it, since a node with jobs is never switched off
			j.sleepers--
			if j.sleepers == 0 {
				w.start(j)
			}
		}
	}
	w.meter(n)
}

// setFree tells the scheduler of cores that it gains or loses with a node.
func (n *node) setFree(cores int) {
	if cores != n.free {
		n.queue.free += cores - n.free
		n.queue.changed = true
		n.free = cores
		n.queue.open.update(n)
	}
}

// meter must follow every change to a node's state or to the cores that jobs hold on it.
func (w *World) meter(n *node) {
	fullSpeed := n.Hardware.Frequencies[len(n.Hardware.Frequencies)-1]
	watts := n.Hardware.Draw(n.State, fullSpeed, float64(n.running)/float64(n.Hardware.Cores))
	w.SetWatts(n, watts)
	idle := watts - n.Hardware.OffWatts
	if n.State == knowledge.HostOn && n.taken > 0 {
		idle = 0
	}
	n.idle.Set(w.Elapsed(), float64(idle))
}
