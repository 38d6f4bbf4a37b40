package loop

import (
	"sync"

	"github.com/mapek-project/mapek/knowledge"
)

// ledger is what the log says, with no component's opinion in it.
type ledger struct {
	mu   sync.Mutex
	view *knowledge.View
}

func (g *ledger) note(records []knowledge.Record) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, record := range records {
		g.view.Apply(record)
	}
}
