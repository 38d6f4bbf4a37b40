package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Learn implements [planner.Learner].
func (s *strategy) Learn(record knowledge.Record, view *knowledge.View) {
	switch body := record.Body.(type) {
	case *knowledge.Facts:
		s.learnTasks(body, view, record.Time)
		s.learnHosts(body)
	case *knowledge.Plan:
		if r := s.Runs[body.Subject]; r != nil && len(body.Steps) > 0 && r.Steps[body.Steps[0].ID] != nil {
			r.Plan = body.ID
		}
	case *knowledge.Action:
		s.learnAction(body, view, record.Time)
	case *knowledge.HostOrder:
		if !body.InForce() { // its host may be back in service
			s.learnHosts(&knowledge.Facts{Hosts: []knowledge.HostFact{{Name: body.Host}}})
		}
	case *knowledge.Outcome:
		unapproved := body.State == knowledge.Rejected || body.State == knowledge.Expired
		if r := s.Runs[body.Subject]; r != nil && r.Plan == body.ID && unapproved {
			r.abandon()
		}
	}
}

func (s *strategy) learnAction(action *knowledge.Action, view *knowledge.View, now time.Time) {
	name, _ := action.With.Get("workflow").Text()
	r := s.Runs[name]
	if r == nil || r.Steps[action.ID] == nil {
		return
	}
	host := view.Host(r.Steps[action.ID].Host)
	r.follow(action, now, view.Halted())
	// Live, the news of a host's failure can overtake that of the last task it finished.
	if action.State == knowledge.Done && host != nil && host.State != knowledge.HostOn {
		r.lose(host.Name)
	}
	if r.needsPlan() || r.over() {
		s.woken = append(s.woken, name)
	}
}

// Wake implements [planner.Waker].
func (s *strategy) Wake() (subjects []string) {
	subjects, s.woken = s.woken, nil
	return subjects
}

// learnTasks brings back the goal of a submitted workflow whose last task has come.
func (s *strategy) learnTasks(facts *knowledge.Facts, view *knowledge.View, now time.Time) {
	for _, task := range facts.WorkflowTasks {
		draft := view.Draft(task.Workflow)
		if draft != nil && draft.Ready(now) && !slices.Contains(s.woken, task.Workflow) {
			s.woken = append(s.woken, task.Workflow)
		}
	}
}

// learnHosts notes the outputs that are lost, and has another try at the runs that found no host.
func (s *strategy) learnHosts(facts *knowledge.Facts) {
	if len(s.Runs) == 0 || len(facts.Hosts)+len(facts.Tasks)+len(facts.Nodes) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.Runs)) {
		r := s.Runs[name]
		for _, host := range facts.Hosts {
			if host.State != "" && host.State != knowledge.HostOn {
				r.lose(host.Name)
			}
		}
		if r.Obstacle != "" {
			s.woken = append(s.woken, name)
		}
	}
}
