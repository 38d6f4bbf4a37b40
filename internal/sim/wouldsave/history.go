package wouldsave

import (
	"cmp"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// history is what the log's facts have said of a cluster, from one time to another.
type history struct {
	from, to, trimmed time.Time
	// onBreak, if set, is called before the period starts again. A period is then never shortened.
	onBreak func()

	// Each list is in the order of first report. The maps hold what has not ended.
	hosts      []*host
	tasks      []*task
	jobs       []*job
	hostByName map[string]*host
	taskByName map[string]*task
	jobByName  map[string]*job
}

type host struct {
	name, queue string
	hardware    *knowledge.Hardware
	stated
	revisions revisions
	sampling  sampling
	// pace is the time between its last two load samples.
	pace time.Duration
}

// task is followed from when it first has a host.
type task struct {
	name        string
	reservation knowledge.Reservation
	stated
	revisions revisions
	samples   []sample
	ended     time.Time
}

// sample is kept small, since samples are most of a history.
type sample struct {
	unix uint32
	mips float32
}

// job is one spell in which a batch job held cores.
type job struct {
	knowledge.JobFact
	started, ended time.Time
}

func newHistory() *history {
	return &history{hostByName: map[string]*host{}, taskByName: map[string]*task{}, jobByName: map[string]*job{}}
}

// offset returns how far into the period a time is, or 0 if it is earlier.
func (h *history) offset(at time.Time) time.Duration { return max(at.Sub(h.from), 0) }

// hear takes the next record. The period starts again after a silence, and after the loop has
// acted, since only what happened without it says what it would have changed.
func (h *history) hear(record knowledge.Record) {
	now := record.Time
	switch body := record.Body.(type) {
	case *knowledge.Action:
		if body.State == knowledge.Started && changesCluster(body.Name) {
			h.startAt(now)
		}
	case *knowledge.Facts:
		ofTasks := len(body.Hosts) + len(body.Tasks) + len(body.Loads) + len(body.Usage)
		ofJobs := len(body.Nodes) + len(body.Jobs) + len(body.Queues)
		if ofTasks+ofJobs == 0 {
			return
		}
		if now.Sub(h.to) > longestSilence {
			h.startAt(now)
		}
		h.learn(body, now)
		h.to = now
		if h.onBreak == nil && now.Sub(h.trimmed) > trimEvery {
			h.trim()
		}
	}
}

// startAt leaves the sensors time to describe the whole cluster first.
func (h *history) startAt(now time.Time) {
	if h.onBreak != nil {
		h.onBreak()
	}
	h.from = now.Add(shortestPace)
}

func (h *history) learn(facts *knowledge.Facts, now time.Time) {
	for _, fact := range facts.Hosts {
		h.learnHost(fact, now)
	}
	for _, fact := range facts.Nodes {
		h.host(fact.Host).queue = fact.Queue
	}
	for _, fact := range facts.Loads {
		known := h.host(fact.Host)
		if latest := known.sampling.latest(); now.After(latest) {
			known.pace = now.Sub(cmp.Or(latest, now))
			known.sampling = known.sampling.with(now)
		}
	}
	for _, fact := range facts.Tasks {
		h.learnTask(fact, now)
	}
	for _, fact := range facts.Usage {
		t, next := h.taskByName[fact.Task], sample{uint32(now.Unix()), float32(fact.MIPS)}
		if t != nil && (len(t.samples) == 0 || next.unix-t.samples[len(t.samples)-1].unix >= leastSecondsApart) {
			t.samples = append(t.samples, next)
		}
	}
	for _, fact := range facts.Jobs {
		h.learnJob(fact, now)
	}
}

func (h *history) host(name string) *host {
	if h.hostByName[name] == nil {
		h.hostByName[name] = &host{name: name}
		h.hosts = append(h.hosts, h.hostByName[name])
	}
	return h.hostByName[name]
}

func (h *history) learnHost(fact knowledge.HostFact, now time.Time) {
	known := h.host(fact.Name)
	next := known.revisions.last()
	next.from = now
	next.state = cmp.Or(fact.State, next.state)
	known.update(fact.Labels, fact.Capacity, knowledge.LabelCapacity)
	next.labels = known.merged
	known.hardware = cmp.Or(fact.Hardware, known.hardware)
	known.revisions = known.revisions.with(next)
	if len(h.hosts) > 2*maxPresent {
		h.forgetRemovedHosts(now)
	}
}

func (h *history) learnTask(fact knowledge.TaskFact, now time.Time) {
	t := h.taskByName[fact.Name]
	if t == nil {
		t = &task{name: fact.Name}
		h.tasks = append(h.tasks, t)
		h.taskByName[t.name] = t
	}
	t.reservation = cmp.Or(fact.Reservation, t.reservation)
	t.update(fact.Labels, fact.Uses, knowledge.LabelUses)
	if fact.State == knowledge.TaskFinished {
		t.ended = now
		delete(h.taskByName, t.name)
	} else if fact.Host != "" {
		t.revisions = t.revisions.with(revision{from: now, host: fact.Host, labels: t.merged})
	}
}

func (h *history) learnJob(fact knowledge.JobFact, now time.Time) {
	holds := fact.State == knowledge.JobStarting || fact.State == knowledge.JobRunning
	switch j := h.jobByName[fact.Name]; {
	case holds && j == nil:
		j = &job{JobFact: fact, started: now}
		h.jobs = append(h.jobs, j)
		h.jobByName[j.Name] = j
	case holds:
		j.JobFact = fact
	case j != nil:
		j.ended = now
		delete(h.jobByName, j.Name)
	}
}

// adopt starts again from the present, for when the log has lost the facts that led to it.
func (h *history) adopt(view *knowledge.View) {
	h.startAt(h.to)
	for known := range view.Hosts() {
		h.learnHost(knowledge.HostFact{
			Name: known.Name, State: known.State, Hardware: known.Hardware,
			Labels: known.Labels, Capacity: known.Capacity,
		}, h.to)
	}
	for queue := range view.Queues() {
		for _, name := range queue.Hosts {
			h.host(name).queue = queue.Name
		}
		for _, active := range queue.Active {
			h.learnJob(active.JobFact, h.to)
		}
	}
	for known := range view.Tasks() {
		h.learnTask(knowledge.TaskFact{
			Name: known.Name, State: known.State, Host: known.Host,
			Reservation: known.Reservation, Labels: known.Labels, Uses: known.Uses,
		}, h.to)
	}
}
