package knowledge_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
)

func TestAHostDoesBatchWorkJustWhileItIsInAQueue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		view := knowledge.NewView()
		for range 20 {
			name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "host")
			facts := rapid.SampledFrom([]*knowledge.Facts{
				{Hosts: []knowledge.HostFact{{Name: name, State: knowledge.HostOn}}},
				{Hosts: []knowledge.HostFact{{Name: name, State: knowledge.HostRemoved}}},
				{Nodes: []knowledge.NodeFact{{Host: name, Queue: "short"}}},
				{Nodes: []knowledge.NodeFact{{Host: name, Queue: "long"}}},
			}).Draw(t, "facts")
			view.Apply(knowledge.Record{Body: facts})
			if rapid.Bool().Draw(t, "restart") {
				snapshot, err := view.Snapshot()
				require.NoError(t, err)
				require.NoError(t, view.Restore(snapshot))
			}

			for host := range view.Hosts() {
				queued := view.QueueOf(host.Name) != nil
				require.Equal(t, queued, view.InGroup(&knowledge.Budget{Work: knowledge.WorkBatch}, host))
				require.Equal(t, !queued, view.InGroup(&knowledge.Budget{Work: knowledge.WorkTasks}, host))
			}
		}
	})
}
