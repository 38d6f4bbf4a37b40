package standby

import (
	"iter"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// pool is a queue with its nodes and jobs.
type pool struct {
	// Nodes are in the order of their first report, which is taken for the scheduler's preference.
	Nodes      []*node   `json:"nodes"`
	Waiting    []*job    `json:"waiting"`
	Active     []*job    `json:"active"`
	ReportedAt time.Time `json:"reported_at,omitzero"`
	// Reports counts those that have been closed.
	Reports int `json:"reports"`

	// Allocated holds the cores of each job that got some since the last round, and Freed says
	// that a job gave some back.
	Allocated []int `json:"allocated"`
	Freed     bool  `json:"freed,omitzero"`

	census
	Forecast forecast `json:"forecast"`
}

// levelsReached gives the level to which each newly allocated job brought the pool. Only the last is
// reported, so it takes the others to have been packed as tightly.
func (p *pool) levelsReached() iter.Seq[int] {
	return func(yield func(int) bool) {
		later := 0
		for _, cores := range p.Allocated {
			later += cores
		}
		for _, cores := range p.Allocated {
			level := p.busy
			if later -= cores; later > 0 {
				level -= (later + p.gaps) / p.typical.Cores
			}
			if !yield(level) {
				return
			}
		}
	}
}

type job struct {
	Name  string `json:"name"`
	pool  *pool
	State knowledge.JobState `json:"state"`
	Since time.Time          `json:"since,omitzero"`
	Cores int                `json:"cores"`
	// Report is the number of the last one that named it.
	Report int `json:"report"`
}
