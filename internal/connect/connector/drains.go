package connector

import (
	"sync/atomic"

	"github.com/mapek-project/mapek/knowledge"
)

// DrainFollower is a [Surveyor] whose reports depend on which nodes an operator has had the loop drain.
// Its scheduler shows only the loop's cordon on them, as on any node that sleeps.
type DrainFollower interface {
	// FollowDrains is called with the knowledge base after each survey.
	FollowDrains(view *knowledge.View)
}

// Drains implements [DrainFollower] for a connector that embeds it. Any goroutine may use it.
type Drains struct {
	drained atomic.Pointer[map[string]bool]
}

// FollowDrains implements [DrainFollower].
func (d *Drains) FollowDrains(view *knowledge.View) {
	drained := map[string]bool{}
	for host := range view.Hosts() {
		if host.Drained() {
			drained[host.Name] = true
		}
	}
	d.drained.Store(&drained)
}

// IsDrained reports whether a drain stood for a node at the last look.
func (d *Drains) IsDrained(node string) bool {
	drained := d.drained.Load()
	return drained != nil && (*drained)[node]
}
