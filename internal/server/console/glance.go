package console

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/knowledge"
)

// glanceLife is how long one glance serves all who ask, since the loop waits while it is taken.
const glanceLife = 900 * time.Millisecond

// Glance is the status with every host. It is shared, and must not be changed.
type Glance struct {
	Status *Status
	// Halted is [knowledge.View.Halted].
	Halted bool
	// Hosts are in the order in which they were first reported.
	Hosts []HostGlance
}

// HostGlance is a host with its latest samples.
type HostGlance struct {
	*knowledge.Host
	// Percent is its load, or nil if that is not known.
	Percent *float64
	Draw    savings.Sum
	// Labels add those of the rule files to what sensors report.
	Labels map[string]string
}

type glances struct {
	mu     sync.Mutex
	latest *Glance
	taken  time.Time
}

func (g *glances) forget() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.latest = nil
}

// Glance returns the present, as of the last order or less than a second ago, by the wall's clock and the loop's.
func (c *Console) Glance() *Glance {
	g := &c.glances
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.latest == nil || max(time.Since(g.taken), c.now().Sub(g.latest.Status.Time)) > glanceLife {
		g.latest, g.taken = c.takeGlance(), time.Now()
	}
	return g.latest
}

func (c *Console) takeGlance() *Glance {
	glance := &Glance{Status: c.Status()}
	c.live.Inspect(func(view *knowledge.View) {
		glance.Halted = view.Halted()
		for host := range view.Hosts() {
			seen := HostGlance{Host: host, Draw: savings.HostDraw(view, host, glance.Status.Time), Labels: view.LabelsOf(host)}
			if percent, known := savings.HostLoad(view, host, glance.Status.Time); known {
				seen.Percent = &percent
			}
			glance.Hosts = append(glance.Hosts, seen)
		}
	})
	slices.SortFunc(glance.Hosts, func(a, b HostGlance) int { return cmp.Compare(a.Order, b.Order) })
	return glance
}
