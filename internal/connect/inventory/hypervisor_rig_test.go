package inventory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const (
	farmCores, farmMemory = 8, 65536
	farmBoot, farmStop    = 3 * time.Minute, 20 * time.Second
)

// farm is some hypervisors on simulated time, with an inventory and a whole loop under the default limits.
// It is the loop's [loop.World]. The loop's thread, and each call to a connector, take turns under mu.
type farm struct {
	t         *testing.T
	inventory *Inventory

	mu     sync.Mutex
	hosts  map[string]*hypervisorHost
	guests map[string]*guest
	// rate is that of each migration, in MB/s.
	rate float64
	// view follows the loop's own.
	view    *knowledge.View
	events  []knowledge.Event
	results []knowledge.Result
	calls   map[knowledge.ID]context.CancelCauseFunc
	// started lists the first attempts of all actions, and timeouts those of the planned migrations.
	started  []string
	timeouts []knowledge.Seconds
	// dropped lists the actions that the executor found out of date.
	dropped []string
	// mostOut and mostIn are the most migrations that any host has had at once.
	mostOut, mostIn int

	ctx   context.Context
	clock time.Time
}

type hypervisorHost struct {
	powered bool
	// upAt is when it has booted.
	upAt time.Time
	// cutOff keeps its daemon from answering, and stubborn has it ignore a shutdown.
	cutOff, stubborn bool
}

func (h *hypervisorHost) answers() bool { return h.powered && !h.cutOff && !time.Now().Before(h.upAt) }

type guest struct {
	host   string
	cores  int
	memory knowledge.Megabytes
	demand knowledge.MIPS
	labels map[string]string
	// refusal is what a migration of it meets.
	refusal error
	// to and copied are those of its migration.
	to     string
	copied float64
}

// runFarm plays a story on hosts h1, h2 and so on. Without BMCs, nothing reads their power.
func runFarm(t *testing.T, hosts int, withBMCs bool, story func(*farm)) {
	t.Helper()
	file, _ := rules.Builtin("libvirt")
	set, err := rules.Parse(file)
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		f := &farm{
			t: t, ctx: ctx, rate: 100, clock: time.Now(), view: knowledge.NewView(),
			hosts: map[string]*hypervisorHost{}, guests: map[string]*guest{}, calls: map[knowledge.ID]context.CancelCauseFunc{},
		}
		for i := range hosts {
			f.hosts[fmt.Sprint("h", i+1)] = &hypervisorHost{powered: true}
		}
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		f.mu.Lock() // the story has it, except while it waits
		defer f.mu.Unlock()
		f.connect(withBMCs, &running)
		running.Go(func() {
			options := loop.Options{Rules: set, Safety: config.DefaultSafety(), OnRecord: f.hear}
			if err := loop.Simulate(ctx, options, f); ctx.Err() == nil {
				assert.NoError(t, err)
			}
		})
		story(f)
	})
}

func (f *farm) connect(withBMCs bool, running *sync.WaitGroup) {
	var power connector.Connector = powerSwitch{f}
	if withBMCs {
		power = powerMeter{powerSwitch{f}}
	}
	member := func(name string, link connector.Connector, every time.Duration, actions ...string) config.Connector {
		return config.Connector{
			Effector: knowledge.Effector{Name: name, Actions: actions, Mode: knowledge.ModeAct},
			Settings: standIn{opened: link}, Offers: actions, Every: every, Timeout: time.Minute,
		}
	}
	cluster := member("cluster", hypervisor{f}, 10*time.Second, knowledge.DoMigrate)
	cluster.Surveys = true
	cluster.Placement = knowledge.PlacementLive
	var err error
	f.inventory, err = New(&config.Config{Connectors: []config.Connector{
		cluster, member("power", power, 30*time.Second, knowledge.DoPowerOn, knowledge.DoPowerOff),
	}}, zerolog.Nop())
	require.NoError(f.t, err)
	inspect := func(_ context.Context, look func(*knowledge.View)) error {
		f.with(func() { look(f.view) })
		return nil
	}
	submit := func(events []knowledge.Event) error { //nolint:unparam // the signature is that of Live.Submit
		f.with(func() { f.events = append(f.events, events...) })
		return nil
	}
	for _, follower := range f.inventory.Join(inspect) {
		running.Go(func() {
			for turns := time.Tick(follower.Every); f.ctx.Err() == nil; {
				_ = follower.Turn(f.ctx, submit) // a story sees what comes of a failure
				select {
				case <-turns:
				case <-follower.Nudges:
				case <-f.ctx.Done():
				}
			}
		})
	}
}

func (f *farm) with(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// pass lets time go by. Like the rest of a story, it is called with the farm locked.
func (f *farm) pass(length time.Duration) {
	f.mu.Unlock()
	defer f.mu.Lock()
	time.Sleep(length)
}

func (f *farm) await(what string, limit time.Duration, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(limit); !holds(); f.pass(time.Second) {
		require.True(f.t, time.Now().Before(deadline), "%s within %v, after %q", what, limit, f.started)
	}
}

// restart has the inventory begin again with nothing but the log.
func (f *farm) restart() {
	f.mu.Unlock()
	defer f.mu.Lock()
	f.inventory.forget()
}

// addGuests puts idle ones on a host, with names that end in a count.
func (f *farm) addGuests(host string, count int, memory knowledge.Megabytes) {
	for range count {
		f.guests[fmt.Sprint("g", len(f.guests)+1)] = &guest{host: host, cores: 2, memory: memory, demand: 50}
	}
}

// inState lists the hosts that the loop takes to be in a state.
func (f *farm) inState(state knowledge.HostState) (names []string) {
	for host := range f.view.Hosts() {
		if host.State == state {
			names = append(names, host.Name)
		}
	}
	return names
}

func (f *farm) count(call string) (times int) {
	for _, other := range f.started {
		if other == call {
			times++
		}
	}
	return times
}

func (f *farm) hear(record knowledge.Record) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.view.Apply(record)
	switch body := record.Body.(type) {
	case *knowledge.Plan:
		for _, step := range body.Steps {
			if step.Do == knowledge.DoMigrate {
				f.timeouts = append(f.timeouts, step.Timeout)
			}
		}
	case *knowledge.Action:
		if cancel := f.calls[body.ID]; cancel != nil && body.Ended() {
			cancel(loop.ErrActionEnded)
		}
		if body.State == knowledge.Dropped {
			f.dropped = append(f.dropped, body.Name+" "+body.Subject)
		}
		if body.State == knowledge.Started && body.Attempt == 1 {
			f.started = append(f.started, body.Name+" "+body.Subject)
		}
	}
	return nil
}

func (*farm) Actions() []string {
	return []string{knowledge.DoMigrate, knowledge.DoPowerOn, knowledge.DoPowerOff}
}

func (f *farm) Next() (time.Time, bool) { return f.clock.Add(time.Second), f.ctx.Err() == nil }

func (f *farm) Advance(to time.Time) (events []knowledge.Event, results []knowledge.Result) {
	time.Sleep(time.Until(to))
	if to.Before(f.clock.Add(time.Second)) {
		return nil, nil
	}
	f.clock = to
	f.mu.Lock()
	defer f.mu.Unlock()
	events, results = f.events, f.results
	f.events, f.results = nil, nil
	for i := range events {
		events[i].Time = to
	}
	return events, results
}

func (f *farm) Perform(action *knowledge.Action) {
	ctx, cancel := context.WithCancelCause(f.ctx)
	f.with(func() { f.calls[action.ID] = cancel })
	go func() {
		defer cancel(nil)
		err := dispatcher{inventory: f.inventory}.Dispatch(ctx, action)
		result := knowledge.Result{Action: action.ID, Permanent: errors.Is(err, loop.ErrPermanent)}
		if err != nil {
			result.Error = err.Error()
		}
		f.with(func() { f.results = append(f.results, result) })
	}()
}

func (*farm) Examine(context.Context, []string, []string) []connector.Finding { return nil }

var errSilent = errors.New("no route to host")

type hypervisor struct{ *farm }

func (hypervisor) Close() {}

func (h hypervisor) Survey(context.Context) (*connector.Survey, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	survey := new(connector.Survey)
	demand := map[string]knowledge.MIPS{}
	for _, name := range slices.Sorted(maps.Keys(h.guests)) {
		if g := h.guests[name]; h.hosts[g.host].answers() {
			demand[g.host] += g.demand
			survey.Tasks = append(survey.Tasks, h.describe(name, g))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.hosts)) {
		node := connector.Node{Name: name, Silent: errSilent}
		if h.hosts[name].answers() {
			node = connector.Node{
				Name: name, State: knowledge.HostOn, Cores: farmCores, Memory: farmMemory,
				Labels:  map[string]string{"cpu": "epyc"},
				Percent: float64(100 * demand[name] / (farmCores * knowledge.StandardCoreMIPS)),
			}
		}
		survey.Nodes = append(survey.Nodes, node)
	}
	return survey, nil
}

func (h hypervisor) describe(name string, g *guest) connector.Task {
	task := connector.Task{Usage: g.demand, TaskFact: knowledge.TaskFact{
		Name: name, State: knowledge.TaskRunning, Host: g.host, Labels: maps.Clone(g.labels),
		Reservation: knowledge.Reservation{
			MIPS: knowledge.MIPS(g.cores) * knowledge.StandardCoreMIPS, Cores: g.cores, Memory: g.memory,
		},
	}}
	for name, host := range h.hosts {
		if !host.answers() {
			delete(task.Labels, knowledge.LabelBarred+name) // there is no CPU to compare with
		}
	}
	if g.to != "" {
		copied := knowledge.Megabytes(g.copied)
		task.Migration = knowledge.Migration{Active: true, To: g.to, Copied: copied, Remaining: g.memory - copied}
	}
	return task
}

func (h hypervisor) Dispatch(ctx context.Context, action *knowledge.Action) error {
	return h.migrate(ctx, action.Subject, action.With.Host())
}

// migrate also stands for a person's.
func (f *farm) migrate(ctx context.Context, name, to string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	g := f.guests[name]
	if g.refusal != nil {
		return g.refusal
	}
	assert.Empty(f.t, g.to, "%s is migrated twice at once", name)
	assert.Empty(f.t, g.labels[knowledge.LabelBarred+to], "%s goes to %s", name, to)
	g.to = to
	defer func() { g.to, g.copied = "", 0 }()
	f.countMigrations(g)
	for ; g.copied < float64(g.memory); g.copied += f.rate {
		if !f.hosts[to].powered || ctx.Err() != nil {
			return connector.Refuse("the migration was aborted")
		}
		f.wait(ctx, time.Second)
	}
	g.host = to
	return nil
}

// wait unlocks the farm for a while, or until the context ends.
func (f *farm) wait(ctx context.Context, length time.Duration) {
	f.mu.Unlock()
	defer f.mu.Lock()
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

func (f *farm) countMigrations(latest *guest) {
	var out, in int
	var held knowledge.Megabytes
	for _, g := range f.guests {
		if g.to != "" && g.host == latest.host {
			out++
		}
		if g.to == latest.to {
			in++
		}
		if g.to == latest.to || g.host == latest.to {
			held += g.memory
		}
	}
	f.mostOut = max(f.mostOut, out)
	f.mostIn = max(f.mostIn, in)
	assert.LessOrEqual(f.t, held, knowledge.Megabytes(farmMemory), "the memory of %s", latest.to)
}

func (h hypervisor) PreparePowerOff(_ context.Context, node string) (connector.Clearance, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.hosts[node].answers() {
		return connector.Clearance{}, errSilent
	}
	for name, g := range h.guests {
		if g.host == node || g.to == node {
			return connector.Clearance{}, connector.Refuse("it has %s", name)
		}
	}
	return connector.Clearance{Node: node}, nil
}

func (hypervisor) FinishPowerOff(context.Context, connector.Clearance, error) {}

// powerSwitch is Wake-on-LAN with a remote shutdown, and powerMeter a BMC.
type (
	powerSwitch struct{ *farm }
	powerMeter  struct{ powerSwitch }
)

func (p powerSwitch) Dispatch(ctx context.Context, action *knowledge.Action) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	host := p.hosts[action.Subject]
	switch {
	case action.Name == knowledge.DoPowerOn && !host.powered:
		host.powered = true
		host.upAt = time.Now().Add(farmBoot)
	case action.Name == knowledge.DoPowerOn:
	case host.stubborn:
		return connector.Refuse("the host did not shut down")
	default:
		p.wait(ctx, farmStop)
		host.powered = false
		for name, g := range p.guests {
			assert.NotEqual(p.t, action.Subject, g.host, "%s has lost its host", name)
		}
	}
	return nil
}

func (p powerMeter) Read(_ context.Context, host string) (connector.Reading, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hosts[host].powered {
		return connector.Reading{Power: knowledge.HostOn}, nil
	}
	return connector.Reading{Power: knowledge.HostOff}, nil
}
