package oar

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// pool is the one queue that is reported, since OAR's queues share all nodes.
	pool = "default"
	// roundTime is how long OAR may take to act on a job that it could place or launch now.
	roundTime = 20 * time.Second
)

// ledger books jobs on cores.
type ledger struct {
	settings Settings
	now      time.Time
	plans    map[integer]plan
	sizer    *sizer
	cores    map[integer]resource
	unended  map[integer]bool
	// taken has the cores that a job needs on, and parked the job that holds a core in standby.
	taken  map[integer]bool
	parked map[integer]integer
}

// describe puts what OAR has said in the loop's terms.
func describe(settings Settings, now time.Time, nodes []*node, jobs []job, planned *chart) *connector.Survey {
	l := ledger{
		settings: settings, now: now, plans: planned.plans, sizer: newSizer(nodes, planned.rows),
		cores: map[integer]resource{}, unended: map[integer]bool{}, taken: map[integer]bool{}, parked: map[integer]integer{},
	}
	for _, n := range nodes {
		for _, r := range n.cores {
			l.cores[r.ID] = r
		}
	}
	for _, j := range jobs {
		l.unended[j.ID] = true
	}
	survey := new(connector.Survey)
	for _, j := range jobs {
		if fact := l.book(j); fact.State != "" && fact.Cores > 0 {
			survey.Jobs = append(survey.Jobs, fact)
		}
	}
	for _, n := range nodes {
		survey.Nodes = append(survey.Nodes, l.node(n))
	}
	return survey
}

// book gives no state to a job that more nodes would not help to start.
func (l *ledger) book(j job) knowledge.JobFact {
	fact := knowledge.JobFact{Name: fmt.Sprint(j.ID), Queue: pool, Limit: knowledge.Seconds(j.Walltime)}
	p, planned := l.plans[j.ID]
	switch {
	case j.started():
		fact.State = knowledge.JobRunning
		fact.Cores = l.take(j, j.Assigned)
	case j.State == "Hold", slices.ContainsFunc(j.Dependencies, func(id integer) bool { return l.unended[id] }):
	case planned:
		fact.State = knowledge.JobStarting
		fact.Cores = l.take(j, p.Resources)
		// Its place is behind other jobs, and a node that OAR does not count on could be sooner.
		if !slices.ContainsFunc(p.Resources, l.inStandby) && time.Unix(int64(p.Start), 0).Sub(l.now) > roundTime && l.couldUseMore(j) {
			fact.State = knowledge.JobWaiting
		}
	case l.couldUseMore(j) && !l.unseen(j):
		fact.State, fact.Cores = knowledge.JobWaiting, 1
		if j.Wanted != nil {
			fact.Cores, fact.Limit = l.sizer.size(*j.Wanted)
		}
	}
	return fact
}

// couldUseMore is false for a job that is tied to a date or to a container, or that needs no node on.
func (l *ledger) couldUseMore(j job) bool {
	return !j.isReservation() && !j.is("inner=", "postpone=") && !j.startsAsleep() &&
		(l.settings.WakeForBestEffort || !j.is("besteffort"))
}

// unseen gives OAR the time to choose a new job's nodes, lest the loop wake others.
func (l *ledger) unseen(j job) bool {
	return j.Start == 0 && l.now.Sub(time.Unix(int64(j.Submitted), 0)) < roundTime
}

func (l *ledger) inStandby(id integer) bool { return l.cores[id].State == absent }

// take returns how many of the resources are cores.
func (l *ledger) take(j job, resources []integer) (cores int) {
	for _, id := range resources {
		if _, isCore := l.cores[id]; !isCore {
			continue
		}
		cores++
		if l.inStandby(id) && (j.started() || j.startsAsleep()) {
			l.parked[id] = j.ID
		} else {
			l.taken[id] = true
		}
	}
	return cores
}

func (l *ledger) node(n *node) connector.Node {
	seen := connector.Node{
		Name: n.name, State: n.hostState(l.now), Cores: len(n.cores), Labels: map[string]string{}, Unsampled: true, Queue: pool,
	}
	var parked integer
	for _, r := range n.cores {
		parked = max(parked, l.parked[r.ID])
		if l.taken[r.ID] {
			seen.Taken++
		}
	}
	held := n.heldBecause(l.now)
	// A node that someone has claimed in its sleep is not the loop's to wake.
	if n.mark != unmarked && (held == "" || seen.State != knowledge.HostOff) {
		seen.Labels[knowledge.LabelCordoned] = "true"
	}
	if held == "" && parked != 0 && seen.Taken == 0 {
		held = fmt.Sprintf("job %d holds it in standby", parked)
	}
	if held != "" {
		seen.Labels[knowledge.LabelDrained] = held
	}
	if !n.wakeable(l.now) {
		seen.Labels[knowledge.LabelProtected] = "true"
	}
	return seen
}
