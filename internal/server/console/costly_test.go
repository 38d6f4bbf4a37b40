package console

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
)

func TestACostlyAnswerIsReusedOnlyInALargeClusterAndNotForLong(t *testing.T) {
	view, noon := knowledge.NewView(), time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	addHost := func() {
		fact := knowledge.HostFact{Name: strconv.Itoa(view.HostCount()), State: knowledge.HostOn}
		view.Apply(knowledge.Record{Time: noon, Body: &knowledge.Facts{Hosts: []knowledge.HostFact{fact}}})
	}
	var kept costly[int]
	hostsAt := func(later time.Duration) int {
		return kept.of(view, noon.Add(later), time.Millisecond, func(view *knowledge.View, _ time.Time) int {
			return view.HostCount()
		})
	}
	for range alwaysFresh {
		addHost()
		assert.Equal(t, view.HostCount(), hostsAt(0))
	}

	addHost()
	const life = alwaysFresh * time.Millisecond
	assert.Equal(t, alwaysFresh, hostsAt(life-time.Millisecond))
	assert.Equal(t, alwaysFresh+1, hostsAt(life))
}
