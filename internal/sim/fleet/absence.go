package fleet

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// Remove takes a host out of the cluster, as an autoscaler does. The loop forgets it.
func (f *Fleet[H]) Remove(member H) {
	h := member.base()
	if h.State == knowledge.HostBooting || h.State == knowledge.HostStopping {
		f.Cancel(h.transition)
		f.Answer(h.switching, fmt.Errorf("host %q has left the cluster", h.Name))
	}
	f.setState(member, knowledge.HostRemoved)
}

// Restore brings a removed host back, switched on. The loop hears of it as of a new one.
func (f *Fleet[H]) Restore(member H) {
	member.base().reported = hostReport{}
	f.setState(member, knowledge.HostOn)
}
