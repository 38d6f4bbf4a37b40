package inventory

import (
	"maps"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/energy/meterfit"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/knowledge"
)

// unlistedReason is the drain by which stored logs mark a node that its scheduler stopped listing.
const unlistedReason = "the scheduler no longer lists it"

// picture is what the connectors last said, and what the loop has been told of it.
type picture struct {
	// nodes is nil while the scheduler does not answer.
	nodes map[string]*connector.Node
	hosts map[string]*hostRecord
	// tasks is nil until the knowledge base has been looked at.
	tasks  map[string]*taskRecord
	jobs   map[string]knowledge.JobFact
	queues map[string]time.Time
	// surveys counts them, to tell what the last one left out.
	surveys int
}

// hostRecord is what the loop was last told of a host, and what the connectors have said since.
type hostRecord struct {
	fact knowledge.HostFact
	node knowledge.NodeFact
	// resend says that the loop must hear it again.
	resend bool
	// asleep says that the loop may have switched it off, and so must not forget it.
	asleep bool
	// doubted says that a power_off of it has failed, and may yet take effect.
	doubted bool
	// known is the loop's row for it, or nil.
	known *knowledge.Host
	// silence is nil unless it has not answered the last survey.
	silence *silence
	// busy says that the loop knows of tasks on it.
	busy bool
	// woken is when a power_on was sent or its BMC saw the power come. It is zero once that boot has ended.
	woken time.Time
	// since is when its state last changed, and sampled when its load was last told.
	since, sampled time.Time
	// listed is the last survey that had it, or 0 if none has.
	listed int
	// scheduled is the state that the scheduler last gave.
	scheduled knowledge.HostState
	readings  map[*member]connector.Reading
	fit       meterfit.Fit
}

type taskRecord struct {
	fact    knowledge.TaskFact
	sampled time.Time
	listed  int
	// target is the host to which the loop takes it to be moving, if any.
	target string
}

func newPicture() picture {
	return picture{hosts: map[string]*hostRecord{}, jobs: map[string]knowledge.JobFact{}, queues: map[string]time.Time{}}
}

func (p *picture) host(name string) *hostRecord {
	if p.hosts[name] == nil {
		p.hosts[name] = &hostRecord{readings: map[*member]connector.Reading{}}
	}
	return p.hosts[name]
}

// compare marks the hosts of which the loop has another opinion, or a doubt, to be told again.
func (p *picture) compare(view *knowledge.View, now time.Time) {
	if p.tasks == nil {
		p.recall(view)
	}
	for host := range view.Hosts() {
		if record := p.hosts[host.Name]; record != nil {
			on := host.State == knowledge.HostOn
			record.known = host
			record.doubted = view.MayBeStopping(host, now)
			// A host that has no cordon is reported on while it is in doubt.
			record.asleep = host.Sleep != "" || record.doubted || host.Cordoned() && (!on || !host.Doubted.IsZero())
			record.busy = view.Occupancy(host.Name).Tasks > 0
			if host.SetAside != "" {
				record.woken = time.Time{}
			}
			// Rules hear of a host only through its events, and work on one that is off is news.
			offWithWork := host.State == knowledge.HostOff && host.Cordoned() && record.busy
			awaitsNews := on && (host.Sleep == knowledge.SleepInDoubt || host.SetAside != "")
			relabelled := record.fact.Labels != nil && !maps.Equal(host.Labels, record.fact.Labels)
			record.resend = offWithWork || awaitsNews || relabelled || host.State != record.fact.State
		}
	}
	for name, record := range p.hosts {
		if record.fact.State != "" && view.Host(name) == nil { // an event has removed it
			record.resend = true
			record.asleep = false
			record.known = nil
			record.node = knowledge.NodeFact{}
		}
	}
}

// followMoves notes where each task is going.
func (p *picture) followMoves(view *knowledge.View) {
	for task := range view.Tasks() {
		if record := p.tasks[task.Name]; record != nil {
			record.target = task.Target
		}
	}
}

// recall takes over what an earlier run has told the loop, so that the first report can say what
// has gone since. Hosts that other sensors describe, and their tasks, are not the scheduler's to end.
func (p *picture) recall(view *knowledge.View) {
	p.tasks, p.surveys = map[string]*taskRecord{}, 1
	discovered := map[string]bool{"": true}
	for host := range view.Hosts() {
		if host.Calibration != nil {
			p.host(host.Name).fit = meterfit.Resume(host.Calibration)
		}
		if _, ours := host.Labels[powermodel.Label]; ours || host.Labels[knowledge.LabelDrained] == unlistedReason {
			record := p.host(host.Name)
			discovered[host.Name] = true
			record.listed = p.surveys
			record.fact.State, record.since = host.State, host.Since
			if host.State == knowledge.HostBooting {
				record.woken = host.Since
			}
		}
	}
	for task := range view.Tasks() {
		if discovered[task.Host] {
			p.tasks[task.Name] = &taskRecord{
				listed: p.surveys,
				// With no state, it is told again.
				fact: knowledge.TaskFact{Host: task.Host, Labels: task.Labels, Migration: task.Migration},
			}
		}
	}
}
