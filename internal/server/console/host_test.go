package console

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

func (r rig) explainHost(t *testing.T, name string) string {
	t.Helper()
	inquiry, err := r.Subject(t.Context(), explain.Question{Subject: name})
	require.NoError(t, err)
	return text(t, inquiry)
}

func accept(*knowledge.Action) error { return nil }

func TestAHostShowsAsBootingWhileItsSensorStillSaysOff(t *testing.T) {
	var ahead atomic.Int64
	safety := knowledge.Safety{Confirm: true, Timeouts: map[string]knowledge.Seconds{knowledge.DoPowerOn: 7200}}
	r := start(t, knowledge.ModeAct, accept, loop.LiveOptions{
		Options: loop.Options{Safety: safety},
		Clock:   func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	})
	r.send(host("h1", knowledge.HostOn), press("h1", "off"))
	r.await(func(s *Status) bool { return len(s.Latest) == 1 })
	r.send(host("h1", knowledge.HostOff))
	r.await(func(s *Status) bool { return s.Latest[0].State == knowledge.Done })
	r.send(press("h1", "on"))

	status := r.await(func(s *Status) bool { return len(s.Booting) == 1 })
	assert.Contains(t, text(t, status), "hosts      1 booting\nbooting    h1\nlag")
	assert.Empty(t, status.Trouble())
	assert.Regexp(t, `^host h1: booting since .*\n  the loop is waking it .*\n  it is overdue if`, r.explainHost(t, "h1"))

	ahead.Add(int64(time.Hour))
	assert.Equal(t, []string{"should have booted by now: h1"}, r.Status().Trouble())
	assert.Contains(t, r.explainHost(t, "h1"), "it has been overdue since")

	r.send(host("h1", knowledge.HostOn))
	assert.Empty(t, r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOn] == 1 }).Overdue)
}

func TestSharesAreShownAsNumbersAndTheLimitThatKeepsAHostOnIsNamed(t *testing.T) {
	safety := knowledge.Safety{Budgets: []knowledge.Budget{
		{Name: "unset"},
		{Name: "all", AtOnceShare: 0.25, Spare: 0.07, LeastOff: 300},
		{Name: "front", Hosts: knowledge.Selector{Names: []string{"h1?"}}, KeepOn: 2},
	}}
	r := start(t, knowledge.ModeObserve, nil, loop.LiveOptions{Options: loop.Options{Safety: safety}})
	for i := range 12 {
		r.send(host(fmt.Sprint("h", i), knowledge.HostOn))
	}
	r.send(knowledge.TaskFact{Name: "t", State: knowledge.TaskRunning, Host: "h10"}.Event(time.Time{}))
	status := r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOn] == 12 })
	assert.Contains(t, text(t, status), `
Limits in force
  budget "all", on 12 hosts
    at_once 3
    spare_percent 7
    least_off 5m
  budget "front", on 2 hosts
    keep_on 2
`)
	assert.Empty(t, status.Short)
	assert.Contains(t, r.explainHost(t, "h10"), "it holds 1 task\n  a limit keeps it on: budget \"front\" keeps 2 on\n")
	assert.NotContains(t, r.explainHost(t, "h2"), "a limit")

	r.send(host("h11", knowledge.HostFailed))
	status = r.await(func(s *Status) bool { return len(s.Short) == 1 })
	assert.Contains(t, text(t, status), "\nshort      budget \"front\" keeps 2 on")
}

func TestStatusRanksWhatKeepsHostsOn(t *testing.T) {
	r := start(t, knowledge.ModeObserve, nil, loop.LiveOptions{})
	pin := map[string]string{knowledge.LabelPinned: "it has an emptyDir", knowledge.LabelPinnedBy: "empty_dir"}
	for _, name := range []string{"h1", "h2"} {
		r.send(
			knowledge.HostFact{Name: name, State: knowledge.HostOn, Hardware: rackServer}.Event(time.Time{}),
			knowledge.TaskFact{Name: "web-" + name, State: knowledge.TaskRunning, Host: name, Labels: pin}.Event(time.Time{}),
		)
	}
	status := r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOn] == 2 && s.KeptOn[0].Hosts == 2 })
	assert.Regexp(t, `
Keeping hosts on
  empty_dir: \d+ W; holds 2 hosts, of which 1 could sleep
    such as h1: web-h1 stays, as it has an emptyDir
    to lift it: .*evict_empty_dir: true.*
  no_room: needed; holds 1 host
`, text(t, status))
}

func TestStatusGivesThePlannersReasonForAHostThatCouldSleep(t *testing.T) {
	r := start(t, knowledge.ModeAct, accept, loop.LiveOptions{})
	slow := *rackServer
	slow.Stop = knowledge.Transition{Duration: 3000, Watts: 100_000}
	require.NoError(t, r.live.Reload(t.Context(), rules.Energy()))
	r.send(
		knowledge.HostFact{Name: "h1", State: knowledge.HostOn, Hardware: &slow}.Event(time.Time{}),
		knowledge.LoadFact{Host: "h1"}.Event(time.Time{}),
	)
	status := r.await(func(s *Status) bool {
		return len(s.KeptOn) == 1 && strings.Contains(s.KeptOn[0].Example, "declined")
	})
	assert.Contains(t, text(t, status), "such as h1: it has no tasks, and the last plan for it was declined: ")
}

func TestAHostThatTheReserveWokeSaysWhy(t *testing.T) {
	safety := knowledge.Safety{Budgets: []knowledge.Budget{{Name: "all", KeepOn: 2}}}
	r := start(t, knowledge.ModeAct, accept, loop.LiveOptions{Options: loop.Options{Safety: safety}})
	require.NoError(t, r.live.Reload(t.Context(), rules.Energy()))
	for name, state := range map[string]knowledge.HostState{"h1": knowledge.HostOn, "h2": knowledge.HostOff} {
		r.send(knowledge.HostFact{Name: name, State: state, Hardware: rackServer}.Event(time.Time{}))
	}
	status := r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOn] == 2 && len(s.Latest) > 0 })

	const why = `the loop woke it for the reserve: budget "all" keeps 2 on.* \(\w{8}, 20.*Z\)`
	assert.Regexp(t, why, r.explainHost(t, "h2"))
	answer, err := r.Host(t.Context(), "h2")
	require.NoError(t, err)
	assert.Regexp(t, why, answer.Reasons)
	account, err := r.Decision(t.Context(), string(status.Latest[0].ID))
	require.NoError(t, err)
	assert.Contains(t, account.Who, `the planner itself, as budget "all" keeps 2 on`)
}
