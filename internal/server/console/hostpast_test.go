package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/rules"
)

// why returns the reasons that the page gets, once it has checked that `mapek explain` gives the same.
func (r rig) why(t *testing.T, name string) []Reason {
	t.Helper()
	require.NoError(t, r.live.Settle(t.Context()))
	r.recent(Filter{})
	answer, err := r.Host(t.Context(), name)
	require.NoError(t, err)
	inquiry, err := r.Subject(t.Context(), explain.Question{Subject: name})
	require.NoError(t, err)
	assert.Equal(t, answer.Reasons, inquiry.Host.Reasons)
	return answer.Cited
}

func hostsAre(state knowledge.HostState, n int) func(*Status) bool {
	return func(s *Status) bool { return s.Hosts[state] == n }
}

func TestWhyAHostIsAsleepOutlivesTheFileOrTheLog(t *testing.T) {
	folder := t.TempDir()
	r := start(t, knowledge.ModeApprove, accept, loop.LiveOptions{DataDir: folder})
	r.send(host("h1", knowledge.HostOn), press("h1", "off"))
	plan := r.await(func(s *Status) bool { return len(s.Awaiting) == 1 }).Awaiting[0].ID
	order := knowledge.Command{Order: knowledge.OrderApprove, Plan: plan, By: "ana"}
	_, err := r.Order(t.Context(), OrderRequest{Command: order})
	require.NoError(t, err)
	r.await(hostsAre(knowledge.HostOff, 1))
	want := r.why(t, "h1")
	require.Len(t, want, 1)
	assert.Equal(t, plan, want[0].Decision)
	assert.Equal(t,
		"the loop switched it off by the rule down, in answer to the symptom down of h1; it was approved by ana",
		want[0].Text)
	require.NoError(t, r.KeepSavings())
	require.NoError(t, r.live.Close())

	withoutLog := t.TempDir()
	require.NoError(t, os.Rename(filepath.Join(folder, switchesFile), filepath.Join(withoutLog, switchesFile)))
	r = start(t, knowledge.ModeApprove, accept, loop.LiveOptions{DataDir: folder})
	assert.Equal(t, want, r.why(t, "h1"), "from the log alone")

	r = start(t, knowledge.ModeApprove, accept, loop.LiveOptions{DataDir: withoutLog})
	r.send(host("h1", knowledge.HostOff))
	require.NoError(t, r.live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderRecall, Host: "h1"}))
	assert.Equal(t, want, r.why(t, "h1"), "from the file alone")
	sketch, err := r.Sketch(t.Context(), plan)
	require.NoError(t, err)
	assert.Equal(t, "approved by ana", sketch.Who)
	account, err := r.Decision(t.Context(), string(plan[:8]))
	require.NoError(t, err)
	assert.Equal(t, sketch.Chain, account.Chain)
	assert.Contains(t, account.Caveat, "no longer keeps")

	r.send(host("h1", knowledge.HostRemoved))
	require.NoError(t, r.KeepSavings())
	kept, err := os.ReadFile(filepath.Join(withoutLog, switchesFile))
	require.NoError(t, err)
	assert.NotContains(t, string(kept), "h1", "it has left the cluster")
}

func TestAWakeIsNotQuotedOnceSomeoneElseHasStartedTheHost(t *testing.T) {
	var ahead atomic.Int64
	clock := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	r := start(t, knowledge.ModeAct, accept, loop.LiveOptions{Clock: clock})
	r.send(host("h1", knowledge.HostOff), press("h1", "on"))
	r.await(hostsAre(knowledge.HostOn, 1))
	assert.Contains(t, r.explainHost(t, "h1"), "the loop woke it by the rule up")

	r.send(host("h1", knowledge.HostFailed))
	ahead.Add(int64(time.Hour))
	r.send(host("h1", knowledge.HostOn))
	for _, reason := range r.why(t, "h1") {
		assert.NotContains(t, reason.Text, "woke")
	}
}

func TestOnlyADecisionAboutSwitchingOffSaysWhyAHostIsOn(t *testing.T) {
	since := time.Date(2027, time.March, 3, 12, 0, 0, 0, time.UTC)
	declined := func(rule, reason string, after time.Duration) knowledge.Decision {
		header := knowledge.Header{ID: "plan", Name: rule, Subject: "h1", State: knowledge.Declined, Reason: reason}
		d := knowledge.Decision{Time: since.Add(after), Kind: knowledge.KindPlan, Header: header}
		if best, priced := strings.CutPrefix(reason, "doing nothing is cheaper than to "); priced {
			d.Prediction = &knowledge.Prediction{RunnersUp: []knowledge.Price{{Summary: best}}}
		}
		return d
	}
	for name, c := range map[string]struct {
		decision knowledge.Decision
		quoted   bool
	}{
		"no room":        {declined("consolidate", "no other host can take web", 0), true},
		"does not pay":   {declined("sleep", "doing nothing is cheaper than to switch off h1", 0), true},
		"relief":         {declined("relieve", "no other host can take web", 0), false},
		"a task's name":  {declined("deploy", "no host has room", 0), false},
		"a frequency":    {declined("consolidate", "doing nothing is cheaper than to run h1 at 60% speed", 0), false},
		"about to sleep": {declined("sleep", planner.ReasonHostOff, time.Minute), false},
		"before it woke": {declined("consolidate", "no other host can take web", -time.Second), false},
	} {
		past := hostPast{name: "h1", rules: program.Of(rules.Energy())}
		past.hear(c.decision)
		said := past.whySpared(&knowledge.Host{Name: "h1", Since: since})
		if c.quoted {
			assert.Contains(t, said.Text, c.decision.Reason, name)
		} else {
			assert.Zero(t, said, name)
		}
	}
}

func TestAnEmptiedHostSaysWhereItsWorkWent(t *testing.T) {
	r := start(t, knowledge.ModeAct, accept, loop.LiveOptions{})
	require.NoError(t, r.live.Reload(t.Context(), rules.Energy()))
	var events []knowledge.Event
	for _, name := range []string{"h1", "h2"} {
		task := knowledge.TaskFact{Name: "web-" + name, State: knowledge.TaskRunning, Host: name}
		events = append(events,
			knowledge.HostFact{Name: name, State: knowledge.HostOn, Hardware: rackServer}.Event(time.Time{}),
			task.Event(time.Time{}),
			knowledge.UsageFact{Task: task.Name, MIPS: 50}.Event(time.Time{}),
			knowledge.LoadFact{Host: name, Percent: 1}.Event(time.Time{}),
		)
	}
	r.send(events...)
	asleep := r.await(hostsAre(knowledge.HostOff, 1)).Asleep[0]
	assert.Regexp(t,
		`^the loop switched it off because its 1 task fitted on other hosts, `+
			`and the rule \w+ expected its plan to save 0\.\d{3} kWh in 1h$`,
		r.why(t, asleep)[0].Text)
}

func TestARefusalIsNotQuotedOnceTheHostIsBusy(t *testing.T) {
	r := start(t, knowledge.ModeAct, accept, loop.LiveOptions{})
	require.NoError(t, r.live.Reload(t.Context(), rules.Energy()))
	r.send(
		knowledge.TaskFact{Name: "web", State: knowledge.TaskRunning, Host: "h1"}.Event(time.Time{}),
		knowledge.HostFact{Name: "h1", State: knowledge.HostOn, Hardware: rackServer}.Event(time.Time{}),
		knowledge.LoadFact{Host: "h1", Percent: 79}.Event(time.Time{}),
	)
	require.NoError(t, r.live.Tick(t.Context()))
	const refusal = "the rule consolidate did not switch it off"
	assert.Contains(t, fmt.Sprint(r.why(t, "h1")), refusal)

	r.send(knowledge.LoadFact{Host: "h1", Percent: 100}.Event(time.Time{}))
	assert.NotContains(t, fmt.Sprint(r.why(t, "h1")), refusal)
}

// BenchmarkSwitchBook encodes the file of 5,000 hosts, each switched off by a priced plan of its own.
func BenchmarkSwitchBook(b *testing.B) {
	var book switchBook
	at := time.Date(2027, time.March, 3, 12, 0, 0, 0, time.UTC)
	for i := range 5000 {
		name := fmt.Sprintf("worker-%04d", i)
		id := knowledge.DeriveID(knowledge.KindPlan, "", "sleep", name, at, 0)
		header := knowledge.Header{Name: "sleep", Subject: name, ID: id, Cause: id, Rule: "energy.yaml:80"}
		step := knowledge.Header{Name: knowledge.DoPowerOff, Subject: name, Cause: id}
		price := knowledge.Price{Summary: "switch off " + name, Joules: 1e6 / 3, Unserved: 1e3 / 3, Cost: 1e6 / 3}
		for _, body := range []knowledge.Body{
			&knowledge.Plan{
				Header: header, Steps: []knowledge.Step{{Do: knowledge.DoPowerOff, Subject: name}},
				Prediction: &knowledge.Prediction{Chosen: price, Nothing: price, RunnersUp: []knowledge.Price{price}},
			},
			&knowledge.Action{Header: step, Attempt: 1},
			&knowledge.Outcome{Header: header},
		} {
			book.hear(knowledge.Record{Time: at, Body: body})
		}
	}
	for b.Loop() {
		content, err := book.MarshalJSON()
		require.NoError(b, err)
		b.ReportMetric(float64(len(content))/1e6, "MB")
	}
}
