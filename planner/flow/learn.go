package flow

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// maxDrafted bounds the tasks of one draft. It is past what a graph may have, so that a larger one is declined.
const maxDrafted = 100_001

// draft is a workflow whose events are still coming in.
type draft struct {
	Tasks []knowledge.WorkflowTaskFact `json:"tasks"`
	Index map[string]int               `json:"index"`
	// Announced is the number of tasks that it was submitted with, or 0 before then.
	Announced int       `json:"announced,omitempty"`
	Changed   time.Time `json:"changed"`
}

// Learn implements [planner.Learner].
func (s *strategy) Learn(record knowledge.Record, view *knowledge.View) {
	switch body := record.Body.(type) {
	case *knowledge.Facts:
		s.learnWorkflows(body, record.Time)
		s.learnNetwork(body)
		s.learnHosts(body)
	case *knowledge.Plan:
		if r := s.Runs[body.Subject]; r != nil && len(body.Steps) > 0 && r.Steps[body.Steps[0].ID] != nil {
			r.Plan = body.ID
		}
	case *knowledge.Action:
		s.learnAction(body, view, record.Time)
	case *knowledge.Outcome:
		if r := s.Runs[body.Subject]; r != nil && r.Plan == body.ID && (body.State == knowledge.Rejected || body.State == knowledge.Expired) {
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
	r.follow(action, now, view.Paused() != nil)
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

func (s *strategy) learnWorkflows(facts *knowledge.Facts, now time.Time) {
	for _, task := range facts.WorkflowTasks {
		d := s.draft(task.Workflow, now)
		if i, repeated := d.Index[task.ID]; repeated {
			d.Tasks[i] = task
		} else if len(d.Tasks) < maxDrafted {
			d.Index[task.ID], d.Tasks = len(d.Tasks), append(d.Tasks, task)
		}
		if len(d.Tasks) == d.Announced {
			s.woken = append(s.woken, task.Workflow)
		}
	}
	for _, submitted := range facts.Workflows {
		s.draft(submitted.Name, now).Announced = submitted.Tasks
	}
}

// draft returns the one of a name. Beginning one drops those that were left unfinished.
func (s *strategy) draft(name string, now time.Time) *draft {
	if d := s.Drafts[name]; d == nil || now.Sub(d.Changed) > patience {
		maps.DeleteFunc(s.Drafts, func(_ string, d *draft) bool { return now.Sub(d.Changed) > patience })
		s.Drafts[name] = &draft{Index: map[string]int{}}
	}
	s.Drafts[name].Changed = now
	return s.Drafts[name]
}

func (s *strategy) learnNetwork(facts *knowledge.Facts) {
	for _, network := range facts.Networks {
		s.Network = network
	}
	for _, link := range facts.Links {
		link.From, link.To = min(link.From, link.To), max(link.From, link.To)
		i, known := slices.BinarySearchFunc(s.Links, link, func(a, b knowledge.Link) int {
			return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
		})
		if known {
			s.Links[i] = link
		} else {
			s.Links = slices.Insert(s.Links, i, link)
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
