package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func TestStatusShowsMigrationsAndHostsThatDoNotAnswer(t *testing.T) {
	r := start(t, knowledge.ModeObserve, nil, loop.LiveOptions{})
	silent := knowledge.HostFact{
		Name: "h3", State: knowledge.HostOn, Labels: map[string]string{knowledge.LabelUncertain: "it does not answer"},
	}
	moving := knowledge.TaskFact{
		Name: "db", State: knowledge.TaskRunning, Host: "h1",
		Migration: knowledge.Migration{Active: true, To: "h2", Copied: 1000, Remaining: 3000},
	}
	r.send(host("h1", knowledge.HostOn), host("h2", knowledge.HostOn), silent.Event(time.Time{}), moving.Event(time.Time{}))
	shown := text(t, r.await(func(s *Status) bool { return len(s.Moves) == 1 }))
	assert.Contains(t, shown, "db from h1 to h2, begun by someone else: 25 %, 1000 MB copied and 3000 MB to go")
	assert.Contains(t, shown, "1 unknown, 2 on")
	assert.Contains(t, r.explainHost(t, "h3"), "it does not answer")
}
