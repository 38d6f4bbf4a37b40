package standby

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Snapshot implements [planner.Stateful]. It holds the tagged fields of the pools and of all
// that is in them. Everything else can be worked out again.
func (s *strategy) Snapshot() ([]byte, error) { return json.Marshal(s.pools) }

// Restore implements [planner.Stateful].
func (s *strategy) Restore(snapshot []byte) error {
	if err := json.Unmarshal(snapshot, &s.pools); err != nil {
		return err
	}
	for name, p := range s.pools {
		if !p.Forecast.Need.intact() || !p.Forecast.Waits.intact() {
			return fmt.Errorf("the forecast for the queue %q was learnt from other signs", name)
		}
		for _, n := range p.Nodes {
			n.pool, s.nodes[n.Name] = p, n
		}
		for _, j := range slices.Concat(p.Waiting, p.Active) {
			j.pool, s.jobs[j.Name] = p, j
		}
	}
	return nil
}
