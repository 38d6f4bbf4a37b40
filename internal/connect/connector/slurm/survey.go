package slurm

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// picture is what the commands say of the cluster at one moment.
type picture struct {
	now        time.Time
	settings   settings
	nodes      []*node
	byName     map[string]*node
	partitions map[string]*partition
	jobs       []*job
	// reservations have not ended.
	reservations []*reservation
}

// Survey implements [connector.Scheduler].
func (c *Cluster) Survey(ctx context.Context) (*connector.Survey, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, err := c.look(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := p.settings.protect(p.byName); err != nil {
		return nil, err
	}
	survey := &connector.Survey{Jobs: p.activeJobs()}
	c.keepCounted(p)
	if !c.allowPreemption {
		p.preventPreemption()
	}
	c.recallCuts(p)
	t := newTrial(p, c.waits)
	survey.Jobs = append(survey.Jobs, t.placeAll()...)
	c.waits = t.waits
	c.forgetCuts(p)
	for _, n := range p.nodes {
		survey.Nodes = append(survey.Nodes, n.report())
	}
	return survey, nil
}

// look reads the jobs after the nodes, so one that starts in between is not missed.
func (c *Cluster) look(ctx context.Context) (*picture, error) {
	p := &picture{now: time.Now(), byName: map[string]*node{}}
	var err error
	p.settings, err = c.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	p.nodes, err = c.readNodes(ctx)
	if err != nil {
		return nil, err
	}
	if len(p.nodes) == 0 {
		return nil, errors.New("sinfo shows no node")
	}
	for _, n := range p.nodes {
		p.byName[n.name] = n
		n.queue = n.home().name
		n.protected = n.has("reserved", "maintenance", "planned")
		n.withdrawn = c.IsDrained(n.name)
		if before, resuming := c.resuming.Load(n.name); resuming && (n.rebooted() || n.takenOver() == "" && n.has("not_responding")) {
			n.state = before.(state) // Slurm doubts a resumed node until it has answered again
		}
	}
	p.partitions = partitionsOf(p.nodes)
	if err := c.readWholeNodePartitions(ctx, p); err != nil {
		return nil, err
	}
	if err := c.deductSpecialised(ctx, p.byName); err != nil {
		return nil, err
	}
	p.jobs, err = c.readJobs(ctx, p.settings.jobColumns())
	if err != nil {
		return nil, err
	}
	p.reservations, err = c.readReservations(ctx)
	if err != nil {
		return nil, err
	}
	p.reservations = slices.DeleteFunc(p.reservations, func(r *reservation) bool { return r.end.Before(p.now) })
	for _, r := range p.reservations {
		p.reserve(r, c.reservationLead)
	}
	p.confineJobs()
	return p, c.readExclusions(ctx, p.jobs)
}

// confineJobs works out how partitions and reservations limit where each pending job may run.
func (p *picture) confineJobs() {
	for _, j := range p.jobs {
		j.dropShortPartitions(p.partitions)
		frees := func(r *reservation) bool { return j.inReservation(r) && r.usesOtherNodes(p.now) }
		j.confined = j.reservations != "" && !slices.ContainsFunc(p.reservations, frees)
	}
}

// activeJobs also takes a core on each of their nodes: one whose job is suspended shows as idle.
// squeue does not show how a job is spread, so each node is taken to have an even part.
func (p *picture) activeJobs() (facts []knowledge.JobFact) {
	for _, j := range p.jobs {
		queue, state := "", knowledge.JobRunning
		for _, name := range j.held {
			if n := p.byName[name]; n != nil {
				queue = n.queue
				n.taken = max(n.taken, 1)
				n.useIn(n.partitionNamed(j.partitions), j.total.cores/len(j.held))
			}
		}
		if j.state == "CONFIGURING" {
			state = knowledge.JobStarting
		}
		if queue != "" && j.state != "PENDING" {
			facts = append(facts, j.fact(j.name(), queue, state))
		}
	}
	return facts
}

func (j *job) fact(name, queue string, state knowledge.JobState) knowledge.JobFact {
	return knowledge.JobFact{Name: name, Queue: queue, State: state, Cores: j.total.cores, Limit: knowledge.SecondsOf(j.limit)}
}

// open reports whether Slurm could start a job on the node now.
func (n *node) open() bool { return n.power() == knowledge.HostOn && !n.has("drain", "power_down") }

// usable reports whether the node is in service, or the loop could bring it back.
func (n *node) usable() bool {
	return !n.withdrawn && n.takenOver() == "" && n.power() != knowledge.HostFailed
}

// need keeps a node on. If it is not open, it also takes cores there, which makes the planner wake it.
func (n *node) need(cores int) {
	if n.withdrawn {
		return
	}
	n.protected = true
	if !n.open() && n.takenOver() == "" {
		n.taken += cores
	}
}

func (n *node) report() connector.Node {
	report := connector.Node{
		Name: n.name, State: n.power(), Cores: n.capacity.cores, Memory: knowledge.Megabytes(n.capacity.megabytes),
		Labels: map[string]string{}, Queue: n.queue, Taken: min(n.taken, n.capacity.cores), Unsampled: true,
	}
	if report.State == knowledge.HostOn && n.load >= 0 {
		report.Percent, report.Unsampled = min(100*n.load/float64(n.capacity.cores), 100), false
	}
	if reason := n.takenOver(); reason != "" {
		report.Labels[knowledge.LabelDrained] = reason
	}
	if n.wakeFailed() {
		report.Labels[knowledge.LabelWakeFailed] = n.reason
	}
	if n.cordoned() {
		report.Labels[knowledge.LabelCordoned] = "true"
	}
	if n.protected {
		report.Labels[knowledge.LabelProtected] = "true"
	}
	for _, p := range n.partitions {
		report.Labels["slurm/partition/"+p.name] = "true"
	}
	for _, feature := range n.features {
		report.Labels["slurm/feature/"+feature] = "true"
	}
	return report
}
