package planner

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge"
)

// upheaval makes up the records of a small cluster in which anything may happen.
type upheaval struct {
	*rand.Rand
	placement knowledge.Placement
	plans     []knowledge.ID
}

func oneOf[T any](u *upheaval, choices ...T) T { return choices[u.IntN(len(choices))] }

func (u *upheaval) host() string { return fmt.Sprint("h", u.IntN(4)) }
func (u *upheaval) task() string { return fmt.Sprint("t", u.IntN(12)) }

func (u *upheaval) record(step int) knowledge.Body {
	switch n := u.IntN(100); {
	case step == 0 || n < 1:
		effector := knowledge.Effector{Name: "all", Placement: u.placement}
		protected := []knowledge.Selector{{Names: []string{u.host(), u.task()}}}
		return &knowledge.Effectors{
			List:   []knowledge.Effector{effector},
			Safety: knowledge.Safety{Protected: protected},
		}
	case n < 15:
		return &knowledge.Facts{Hosts: []knowledge.HostFact{u.hostFact()}}
	case n < 45:
		return &knowledge.Facts{Tasks: []knowledge.TaskFact{u.taskFact()}}
	case n < 75:
		usage := knowledge.UsageFact{Task: u.task(), MIPS: oneOf[knowledge.MIPS](u, 700, 700, 700, 333.3)}
		return &knowledge.Facts{Usage: []knowledge.UsageFact{usage}}
	case n < 88:
		return &knowledge.Facts{Loads: []knowledge.LoadFact{{Host: u.host(), Percent: 50}}}
	case n < 94 || len(u.plans) == 0:
		return u.plan(knowledge.ID(fmt.Sprint("plan", step)))
	default:
		id := u.plans[0]
		u.plans = u.plans[1:]
		return &knowledge.Outcome{Header: knowledge.Header{ID: id, State: knowledge.Done}}
	}
}

func (u *upheaval) hostFact() knowledge.HostFact {
	fact := knowledge.HostFact{
		Name: u.host(), Speed: oneOf(u, 0.5, 1), Labels: map[string]string{},
		State:    oneOf(u, knowledge.HostOn, knowledge.HostOn, knowledge.HostOn, knowledge.HostOff),
		Capacity: knowledge.Amounts{{Resource: "gpu", Quantity: knowledge.Units(int64(2 + u.IntN(2)))}},
		Hardware: &knowledge.Hardware{
			Cores: 4, CoreMIPS: 1000, Memory: oneOf[knowledge.Megabytes](u, 4000, 8000),
			Frequencies: []knowledge.Frequency{
				{Speed: 0.5, Curve: knowledge.Curve{50, 80}}, {Speed: 1, Curve: knowledge.Curve{60, 120}},
			},
		},
	}
	switch u.IntN(12) {
	case 0:
		fact.State = knowledge.HostRemoved
	case 1:
		fact.Labels[knowledge.LabelMeasured] = "true"
	case 2, 3:
		fact.Labels[knowledge.LabelSoftCordoned] = "true"
	}
	return fact
}

func (u *upheaval) taskFact() knowledge.TaskFact {
	fact := knowledge.TaskFact{
		Name: u.task(), State: knowledge.TaskRunning, Host: u.host(),
		Reservation: knowledge.Reservation{MIPS: 700, Cores: 1, Memory: oneOf[knowledge.Megabytes](u, 500, 900)},
		Uses:        knowledge.Amounts{{Resource: "gpu", Quantity: knowledge.Units(int64(u.IntN(2)))}},
		Labels: map[string]string{
			knowledge.LabelService: oneOf(u, "", "web", "db"), knowledge.LabelPinned: oneOf(u, "", "", "it is new"),
		},
	}
	if u.IntN(4) == 0 {
		fact.State = oneOf(u, knowledge.TaskWaiting, knowledge.TaskFinished)
		fact.Host = ""
	}
	return fact
}

func (u *upheaval) plan(id knowledge.ID) *knowledge.Plan {
	to := onHost(&simbridge.Host{Name: u.host()})
	slow := atSpeed(simbridge.Change{Host: &simbridge.Host{Hardware: u.hostFact().Hardware}, Speed: 0.5})
	step := oneOf(
		u,
		knowledge.Step{Do: knowledge.DoMigrate, Subject: u.task(), With: to},
		knowledge.Step{Do: knowledge.DoSetFrequency, Subject: u.host(), With: slow},
		knowledge.Step{
			Do:      oneOf(u, knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoSoftCordon),
			Subject: u.host(),
		},
	)
	step.ID = stepID(id, 0)
	u.plans = append(u.plans, id)
	return &knowledge.Plan{Header: knowledge.Header{ID: id, State: knowledge.Planned}, Steps: []knowledge.Step{step}}
}

// meddle applies changes to a model, as a round does. Many are impossible.
func (u *upheaval) meddle(model *simbridge.Model) {
	for range 4 {
		change := simbridge.Change{Host: model.Host(u.host()), Task: model.Task(u.task()), Speed: 0.5}
		change.Verb = oneOf(u, simbridge.Put, simbridge.Put, simbridge.PowerOn, simbridge.PowerOff, simbridge.SetSpeed)
		if change.Host != nil && change.Task != nil {
			_ = model.Apply(change)
		}
	}
}

// portrait lists all that a strategy can learn from a model.
func portrait(model *simbridge.Model) (lines []string) {
	for _, h := range model.Hosts {
		lines = append(lines, fmt.Sprintln(
			h.Name,
			h.Hardware,
			h.Allocatable,
			h.Labels,
			h.Unusable,
			h.Protected,
			h.Drawing,
			h.Outlook,
			h.Free(),
			h.Booked(),
		))
		for _, task := range h.Tasks {
			lines = append(lines, fmt.Sprintln(task.Name, task.Host == h, task.ReplicasAmong(h.Tasks)))
		}
	}
	for _, task := range model.Tasks {
		placed, most := task.Replicas()
		lines = append(lines, fmt.Sprintln(
			task.Name,
			task.Reservation,
			task.Uses,
			task.Labels,
			task.Demand,
			task.Latest,
			task.Pinned,
			task.Host == nil,
			placed,
			most,
			model.Task(task.Name) == task,
		))
		if len(model.Hosts) > 0 {
			lines = append(lines, fmt.Sprint(task.ShareOf(model.Hosts[0])))
		}
	}
	for replica := range model.FirstReplicas(model.Hosts) {
		lines = append(lines, replica.Name)
	}
	return lines
}

func TestAModelThatIsKeptUpEqualsOneBuiltAfresh(t *testing.T) {
	set, err := rules.Parse(knowledge.RuleFile{Name: "empty.yaml", Text: "version: 1"})
	require.NoError(t, err)
	placements := []knowledge.Placement{
		knowledge.PlacementDelegated,
		knowledge.PlacementDelegated,
		knowledge.PlacementLive,
	}
	reused := 0
	for seed, placement := range placements {
		u := &upheaval{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), placement: placement}
		view := knowledge.NewView()
		p, err := New(view, set, nil)
		require.NoError(t, err)
		now := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
		var last *simbridge.Model
		for step := range 3000 {
			now = now.Add(time.Duration(u.IntN(30)) * time.Second)
			record := knowledge.Record{Time: now, Body: u.record(step)}
			view.Apply(record)
			require.NoError(t, p.Step(record, knowledge.NewOutbox(view)))
			if u.IntN(3) > 0 {
				continue
			}
			kept, _ := p.survey(now, false)
			afresh, _ := (&Planner{view: view, forecasts: p.forecasts}).survey(now, false)
			require.Equal(t, portrait(afresh), portrait(kept), "seed %d, step %d", seed, step)
			u.meddle(kept)
			if kept == last {
				reused++
			}
			last = kept
		}
	}
	require.Greater(t, reused, 2000, "most rounds must keep their model")
}
