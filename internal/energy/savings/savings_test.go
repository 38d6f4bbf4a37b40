package savings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func minute(n int) time.Time { return time.Date(2026, 1, 5, 10, n, 0, 0, time.UTC) }

func load(percent float64, watts knowledge.Watts) *knowledge.Facts {
	return &knowledge.Facts{Loads: []knowledge.LoadFact{{Host: "h1", Percent: percent, Watts: watts}}}
}

func powerOff(state knowledge.State) *knowledge.Action {
	return &knowledge.Action{Attempt: 1, Header: knowledge.Header{Name: knowledge.DoPowerOff, Subject: "h1", State: state, ID: "a", Cause: "p"}}
}

type cluster struct {
	view    *knowledge.View
	savings *Savings
}

// newCluster has one host, which its model says draws 100 W idle and 10 W off. A boot costs 10 Wh more than idling.
func newCluster() cluster {
	c := cluster{knowledge.NewView(), NewSavings(minute(0))}
	c.at(0, &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "h1", State: knowledge.HostOn, Hardware: &knowledge.Hardware{
		Cores: 1, CoreMIPS: 1, OffWatts: 10, Boot: knowledge.Transition{Duration: 360, Watts: 200},
		Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, 200}}},
	}}}})
	return c
}

// at applies records at a minute, and looks. It has looked every ten minutes on the way there.
func (c cluster) at(n int, bodies ...knowledge.Body) {
	for !c.savings.looked.IsZero() && minute(n).Sub(c.savings.looked) > 10*time.Minute {
		c.savings.Look(c.view, c.savings.looked.Add(10*time.Minute))
	}
	for _, body := range bodies {
		record := knowledge.Record{Time: minute(n), Body: body}
		c.view.Apply(record)
		c.savings.Hear(record)
	}
	c.savings.Look(c.view, minute(n))
}

// halfMetered has the host sleep from minute 10 to 70. Its meter read 128 W before, and 8 W in the second half.
func halfMetered() cluster {
	c := newCluster()
	c.at(1, load(0, 128), &knowledge.Facts{Tariff: knowledge.Tariff{{Price: 0.25, Carbon: 500}}})
	c.at(10, powerOff(knowledge.Started), powerOff(knowledge.Done))
	c.at(40)
	for n := 50; n <= 70; n += 10 {
		c.at(n, load(0, 8))
	}
	return c
}

func state(state knowledge.HostState, labels map[string]string) *knowledge.Facts {
	return &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "h1", State: state, Labels: labels}}}
}

func action(name, subject string, state knowledge.State) *knowledge.Action {
	return &knowledge.Action{
		Header:  knowledge.Header{Name: name, Subject: subject, State: state, Reason: string(state), ID: "b", Cause: "q"},
		Attempt: 1,
		With:    knowledge.Data{{Name: knowledge.ArgFrom, Value: knowledge.String("h1")}},
	}
}

func TestTheFigureCountsEachHourOnceByItsBestEvidence(t *testing.T) {
	saved := halfMetered().savings.Summary()
	const byModel, byMeter, boot = (128 - 10) * 0.5 / 1000, (128 - 8) * 0.5 / 1000, 0.010
	const kWh = byModel + byMeter - boot
	assert.InDeltaSlice(t,
		[]float64{1, kWh, byMeter, 100 * byMeter / (byModel + byMeter), kWh * 0.25, kWh * 0.5},
		[]float64{saved.HostHours, saved.KWh, saved.MeasuredKWh, saved.ConfirmedPercent, *saved.Money, *saved.CO2}, 1e-9)
	assert.Equal(t, []string{
		"0.11 kWh, 0.03 in money, 0.05 kg CO2",
		"partly modelled: meters confirm 50 % of it",
		`over 1.0 host-hours, against "sleeping hosts left on and idle"`,
		"at a cost of 0 s of waiting for boots, 0 moves and 0 boots",
	}, saved.Lines("nothing"))
}

func TestAReadingFromAHostsLastWorkIsNotItsIdleDraw(t *testing.T) {
	reading := func(watts knowledge.Watts) *knowledge.Facts {
		return &knowledge.Facts{Power: []knowledge.PowerFact{{Host: "h1", Watts: watts}}}
	}
	c := newCluster()
	c.at(1, load(90, 0), reading(190))
	c.at(2, load(0, 0))
	assert.Empty(t, c.savings.Idle)
	c.at(3, reading(104))
	assert.Equal(t, map[string]knowledge.Watts{"h1": 104}, c.savings.Idle)
}

func TestAMetersCodeForNoReadingIsPassedOver(t *testing.T) {
	c := newCluster()
	c.at(1, load(0, 128))
	c.at(2, load(0, 65535))
	c.at(10, powerOff(knowledge.Started), powerOff(knowledge.Done))
	c.at(20, load(0, 6553.5))
	saved := c.savings.Summary()
	assert.InDelta(t, (128-10)/6.0/1000, saved.SleepKWh, 1e-12)
	assert.Equal(t, Modelled, saved.Basis)
}

func TestTheConfirmedPartIsNeverRoundedUp(t *testing.T) {
	for percent, want := range map[float64]string{0: "0 %", 0.6: "under 1 %", 2.9: "2 %", 99.99: "99 %", 100: "100 %"} {
		assert.Equal(t, want, Figures{ConfirmedPercent: percent}.Confirmed())
	}
}

func TestAHostStopsSavingOnceItIsNotAsleepToSave(t *testing.T) {
	for name, change := range map[string][]knowledge.Body{
		"failed":             {state(knowledge.HostFailed, nil)},
		"given up":           {state("", map[string]string{knowledge.LabelWakeFailed: "no answer"})},
		"drained by another": {state("", map[string]string{knowledge.LabelDrained: "new disk"})},
		"drained by an order": {
			&knowledge.HostOrder{ID: "o", Host: "h1", Order: knowledge.OrderDrain, State: knowledge.Stands},
		},
		"being woken": {action(knowledge.DoPowerOn, "h1", knowledge.Started)},
		"did not wake": {
			action(knowledge.DoPowerOn, "h1", knowledge.Started), action(knowledge.DoPowerOn, "h1", knowledge.Failed),
		},
	} {
		c := halfMetered()
		before := c.savings.Summary()
		c.at(70, change...)
		c.at(80, load(0, 8))
		assert.Equal(t, before, c.savings.Summary(), name)
	}
}

func TestTimeThatNobodySawIsNotCounted(t *testing.T) {
	c := halfMetered()
	before := c.savings.Summary().KWh
	c.savings.Look(c.view, minute(500))
	assert.Equal(t, before, c.savings.Summary().KWh, "the machine was suspended, or its clock set forward")
	c.savings.Look(c.view, minute(75))
	assert.Equal(t, before, c.savings.Summary().KWh, "the clock was set back")
	c.savings.Look(c.view, minute(81))
	assert.InDelta(t, before+0.012, c.savings.Summary().KWh, 1e-12, "it counts on")
}

func TestTheCostIsWhatWaitedForABootAndWhatWasMoved(t *testing.T) {
	jobs := func(state knowledge.JobState, names ...string) *knowledge.Facts {
		facts := &knowledge.Facts{Nodes: []knowledge.NodeFact{{Host: "h1", Queue: "batch"}}}
		for _, name := range names {
			facts.Jobs = append(facts.Jobs, knowledge.JobFact{Name: name, Queue: "batch", State: state, Cores: 1})
		}
		return facts
	}
	tasks := &knowledge.Facts{Tasks: []knowledge.TaskFact{
		{Name: "now", State: knowledge.TaskWaiting}, {Name: "tonight", State: knowledge.TaskWaiting, StartWithin: 9000},
	}}
	for name, work := range map[string]*knowledge.Facts{
		"a task that is due":                tasks,
		"a job that has its cores":          jobs(knowledge.JobStarting, "j1"),
		"the one job of three that it fits": jobs(knowledge.JobWaiting, "j1", "j2", "j3"),
	} {
		c := newCluster()
		c.at(5, action(knowledge.DoMigrate, "t1", knowledge.Started), action(knowledge.DoMigrate, "t1", knowledge.Done),
			action(knowledge.DoEvict, "t2", knowledge.Done), action(knowledge.DoMigrate, "t3", knowledge.Observed))
		c.at(10, powerOff(knowledge.Started), powerOff(knowledge.Done))
		c.at(20, work)
		c.at(20, action(knowledge.DoPowerOn, "h1", knowledge.Started))
		c.at(23)
		c.at(23, action(knowledge.DoPowerOn, "h1", knowledge.Done))
		c.at(40)
		saved := c.savings.Summary()
		assert.Equal(t, "at a cost of 3 min of waiting for boots, 2 moves and 1 boot", saved.Lines("")[3], name)
		assert.InDelta(t, 180, float64(saved.Waiting), 1e-9, name)
	}
}

func TestMeasuredAndModelledSavingsStayApart(t *testing.T) {
	c := halfMetered()
	savings := c.savings.List()
	require.Len(t, savings, 2)
	for i, want := range []Saving{{Basis: Measured, HostHours: 0.5, KWh: 0.060}, {Basis: Modelled, HostHours: 1, KWh: 0.090 - 0.010}} {
		got := savings[i]
		assert.Equal(t, want.Basis, got.Basis)
		assert.Equal(t, Baseline, got.Baseline)
		assert.InDeltaSlice(t, []float64{want.HostHours, want.KWh, want.KWh * 0.25, want.KWh * 0.5},
			[]float64{got.HostHours, got.KWh, *got.Money, *got.CO2}, 1e-12)
	}
}

func TestWithoutMetersAndTariffASavingIsOnlyModelledEnergy(t *testing.T) {
	c := newCluster()
	c.at(10, powerOff(knowledge.Started), powerOff(knowledge.Done))
	c.at(70)
	savings := c.savings.List()
	require.Len(t, savings, 1)
	assert.Equal(t, Modelled, savings[0].Basis)
	assert.Nil(t, savings[0].Money)
	assert.Nil(t, savings[0].CO2)
	assert.Equal(t, []string{"0.08 kWh, no price known, no CO2 known", "modelled: meters confirm none of it"},
		c.savings.Summary().Lines("")[:2])
}

func TestOnlyTheLoopsOwnWorkSaves(t *testing.T) {
	for name, change := range map[string]knowledge.Body{
		"observed":     powerOff(knowledge.Observed),
		"someone else": &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "h1", State: knowledge.HostOff}}},
	} {
		c := newCluster()
		c.at(1, load(0, 128))
		c.at(10, change)
		c.at(20, load(0, 8))
		assert.Empty(t, c.savings.List(), name)
		assert.Zero(t, c.savings.Summary().Figures, name)
	}
}

func TestModelErrorComparesRecentReadings(t *testing.T) {
	c := newCluster()
	assert.Nil(t, ModelError(c.view, minute(1)))
	c.at(1, load(50, 200))
	assert.Equal(t, new(0.25), ModelError(c.view, minute(2)))
	assert.Nil(t, ModelError(c.view, minute(30)))
}

func TestATrialMeasuresOverTheHorizonOrSaysWhyNot(t *testing.T) {
	plan := &knowledge.Plan{
		Header:     knowledge.Header{ID: "p", State: knowledge.Planned},
		Steps:      []knowledge.Step{{Do: knowledge.DoPowerOff, Subject: "h1"}},
		Prediction: &knowledge.Prediction{Horizon: 900, Chosen: knowledge.Price{Joules: 9000}, Nothing: knowledge.Price{Joules: 90_000}},
	}
	type log map[int]knowledge.Body // by minute
	begun := powerOff(knowledge.Started)
	for lacking, records := range map[string]log{
		"":                               {0: load(0, 130), 1: plan, 2: begun, 12: load(0, 10), 22: load(0, 70)},
		"no step has been carried out":   {0: load(0, 130), 1: plan, 2: powerOff(knowledge.Observed), 22: load(0, 130)},
		"h1 reported no watts before it": {0: load(0, 0), 1: plan, 2: begun},
		"h1 stopped reporting its watts": {0: load(0, 130), 1: plan, 2: begun, 50: load(0, 130)},
		"it waits for each host's watts": {0: load(0, 130), 1: plan, 2: begun, 12: load(0, 10)},
	} {
		var last Trial
		trials := NewTrials(func(trial Trial) { last = trial })
		for n := range 60 {
			trials.Hear(knowledge.Record{Time: minute(n), Body: records[n]})
		}
		assert.InDelta(t, -0.0225, last.Predicted, 1e-12)
		if lacking != "" {
			assert.Contains(t, last.Lacking, lacking)
			assert.Nil(t, last.Measured, lacking)
			continue
		}
		require.NotNil(t, last.Measured)
		assert.InDelta(t, -(0.120*10+0.060*5)/60, *last.Measured, 1e-12)
		assert.Empty(t, last.Lacking)
	}
}

func TestNothingIsKeptOfAHostThatHasGone(t *testing.T) {
	removed := &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "h1", State: knowledge.HostRemoved}}}
	c := newCluster()
	c.at(1, load(0, 128))
	require.Len(t, c.savings.Idle, 1)
	c.at(2, removed)
	assert.Empty(t, c.savings.Idle)

	for at, facts := range map[int]*knowledge.Facts{2: removed, 40: {}} {
		trials := NewTrials(func(Trial) {})
		trials.Hear(knowledge.Record{Time: minute(1), Body: load(0, 128)})
		require.Len(t, trials.latest, 1)
		trials.Hear(knowledge.Record{Time: minute(at), Body: facts})
		assert.Empty(t, trials.latest)
	}
}
