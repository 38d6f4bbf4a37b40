package inventory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// room is a cluster with a scheduler and BMCs, and a live loop that manages it.
type room struct {
	t        testing.TB
	settings *config.Config
	folder   string
	live     *loop.Live

	mu sync.Mutex
	// nodes are as the scheduler sees them, and power as the BMCs do.
	nodes map[string]*connector.Node
	power map[string]knowledge.HostState
	tasks []connector.Task
	away  bool
	// cutFails is what the BMCs answer to a power_off, which then changes nothing.
	cutFails error
	// slowBoot keeps a power_on from changing anything.
	slowBoot bool
	// onCall sees each action, with the room locked, before it takes effect.
	onCall func(call string)
	// onRead sees each reading of a BMC once it is taken, and may hold it back.
	onRead  func(ctx context.Context, host string)
	calls   []string
	surveys int
	events  map[string]int
	// onGuard sees each step that a power_off takes at the scheduler, and each hard off. It may fail them.
	onGuard func(step string) error
	// sleepList is nil for the inventory's own.
	sleepList SleepList
}

const roomConfig = `mode: act
safety: {backoff: 10ms, retries: 1, budget: {least_on: 0s, least_off: 0s}}
connectors:
  - {name: cluster, actions: [cordon, uncordon, evict, place], every: 100ms, kubernetes: {}}
  - {name: bmc, actions: [power_on, power_off], every: 100ms, hosts: ["n*"], redfish: {url: "https://${subject}", user: u, password: {env: P}}}
power_models:
  - {hosts: {names: [n2]}, watts: [95, 190]}
`

func newRoom(t testing.TB, nodes ...string) *room {
	r := &room{t: t, folder: t.TempDir(), nodes: map[string]*connector.Node{}, power: map[string]knowledge.HostState{}, events: map[string]int{}}
	path := filepath.Join(t.TempDir(), "site.yaml")
	require.NoError(t, os.WriteFile(path, []byte(roomConfig), 0o600))
	var err error
	r.settings, err = config.Load(path)
	require.NoError(t, err)
	for _, name := range nodes {
		r.nodes[name], r.power[name] = &connector.Node{Name: name, State: knowledge.HostOn, Cores: 4, Memory: 8000}, knowledge.HostOn
	}
	return r
}

// standIn is the settings of a real kind of connector, which open a part of the room.
type standIn struct {
	connector.Settings
	opened connector.Connector
}

func (s standIn) Open(connector.Options) (connector.Connector, error) { return s.opened, nil }

func (r *room) inventory() *Inventory {
	for i, c := range r.settings.Connectors {
		var opened connector.Connector = bmc{r}
		if c.Surveys {
			opened = scheduler{r}
		}
		r.settings.Connectors[i].Settings = standIn{c.Settings, opened}
	}
	s, err := New(r.settings, zerolog.Nop())
	require.NoError(r.t, err)
	if r.sleepList != nil {
		s.SetSleepList(r.sleepList)
	}
	return s
}

func (r *room) start(set *rules.Set) {
	s, started := r.inventory(), make(chan struct{})
	sensors, err := sensors.New(nil, sensors.Options{Followers: s.Join(func(_ context.Context, look func(*knowledge.View)) error {
		<-started
		r.live.Inspect(look)
		return nil
	})})
	require.NoError(r.t, err)
	count := func(record knowledge.Record) error {
		if events, ok := record.Body.(*knowledge.Events); ok {
			r.with(func() {
				for _, event := range events.Batch {
					r.events[event.Type]++
				}
			})
		}
		return nil
	}
	live, err := loop.Start(r.t.Context(), loop.LiveOptions{
		Options: loop.Options{Rules: set, Safety: r.settings.Safety, OnRecord: count},
		DataDir: r.folder, Effectors: s.Effectors(), Collectors: []loop.Collector{sensors},
	})
	require.NoError(r.t, err)
	r.live = live
	close(started)
	r.t.Cleanup(func() { _ = live.Close() })
}

func (r *room) with(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *room) await(what string, holds func(*knowledge.View) bool) {
	r.t.Helper()
	require.Eventually(r.t, func() (so bool) {
		r.live.Inspect(func(view *knowledge.View) { so = holds(view) })
		return so
	}, time.Minute, 10*time.Millisecond, what)
}

func (r *room) awaitState(host string, state knowledge.HostState) {
	r.t.Helper()
	r.await(host+" is "+string(state), func(view *knowledge.View) bool { return view.Host(host) != nil && view.Host(host).State == state })
}

func (r *room) awaitRoom(what string, holds func() bool) {
	r.t.Helper()
	require.Eventually(r.t, func() (so bool) { r.with(func() { so = holds() }); return so }, time.Minute, 10*time.Millisecond, what)
}

// awaitSurveys lets the scheduler be asked some more times.
func (r *room) awaitSurveys(more int) {
	r.t.Helper()
	r.with(func() { more += r.surveys })
	r.awaitRoom("it is surveyed", func() bool { return r.surveys >= more })
}

func (r *room) sent() (calls []string) {
	r.with(func() { calls = slices.Clone(r.calls) })
	return calls
}

func (r *room) note(action *knowledge.Action) {
	call := action.Name + " " + action.Subject
	if r.calls = append(r.calls, call); r.onCall != nil {
		r.onCall(call)
	}
}

func (*room) Examine(context.Context, []string, []string) []connector.Finding { return nil }

var errAway = errors.New("the scheduler is away")

type scheduler struct{ *room }

func (scheduler) Close() {}

func (s scheduler) Survey(context.Context) (*connector.Survey, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.surveys++; s.away {
		return nil, errAway
	}
	survey := &connector.Survey{Tasks: slices.Clone(s.tasks)}
	for _, name := range slices.Sorted(maps.Keys(s.nodes)) {
		survey.Nodes = append(survey.Nodes, *s.nodes[name])
	}
	return survey, nil
}

func (s scheduler) Dispatch(_ context.Context, action *knowledge.Action) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.away {
		return errAway
	}
	switch s.note(action); action.Name {
	case knowledge.DoCordon:
		s.nodes[action.Subject].Labels = map[string]string{knowledge.LabelCordoned: "true"}
	case knowledge.DoUncordon:
		s.nodes[action.Subject].Labels = nil
	case knowledge.DoPlace:
		task := &s.tasks[slices.IndexFunc(s.tasks, func(t connector.Task) bool { return t.Name == action.Subject })]
		task.Host = action.With.Host()
		task.State = knowledge.TaskRunning
	}
	return nil
}

func (r *room) guard(step string) (err error) {
	r.with(func() {
		if r.away {
			err = errAway
		} else if r.onGuard != nil {
			err = r.onGuard(step)
		}
	})
	return err
}

func (s scheduler) PreparePowerOff(_ context.Context, node string) (connector.Clearance, error) {
	return connector.Clearance{Node: node}, s.guard("prepare")
}

func (s scheduler) FinishPowerOff(_ context.Context, _ connector.Clearance, outcome error) {
	_ = s.guard(fmt.Sprint("finish ", outcome == nil))
}

type bmc struct{ *room }

func (b bmc) HardOff(context.Context, string) error { return b.guard("hard off") }

func (b bmc) Read(ctx context.Context, host string) (reading connector.Reading, _ error) {
	b.with(func() { reading = connector.Reading{Power: b.power[host], Watts: 7} })
	if reading.Power == knowledge.HostOn {
		reading.Watts = 120
	}
	if b.onRead != nil {
		b.onRead(ctx, host)
	}
	return reading, nil
}

func (b bmc) Dispatch(_ context.Context, action *knowledge.Action) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	state := knowledge.HostOff
	if b.note(action); action.Name == knowledge.DoPowerOn {
		if b.slowBoot {
			return nil
		}
		state = knowledge.HostOn
	} else if b.cutFails != nil {
		return b.cutFails
	}
	b.power[action.Subject], b.nodes[action.Subject].State = state, state
	return nil
}

// pinned returns a task that takes most of a node's memory, and stays where it is.
func pinned(name, host string) connector.Task {
	return connector.Task{Usage: 100, TaskFact: knowledge.TaskFact{
		Name: name, Host: host, State: knowledge.TaskRunning, Reservation: knowledge.Reservation{MIPS: 100, Cores: 1, Memory: 6000},
		Labels: map[string]string{knowledge.LabelPinned: "a test says so"},
	}}
}

func noRules(t *testing.T) *rules.Set {
	set, err := rules.Parse(knowledge.RuleFile{Name: "none.yaml", Text: "version: 1\nsymptoms: [{name: never, on: mapek.load, when: data.percent < 0}]"})
	require.NoError(t, err)
	return set
}
