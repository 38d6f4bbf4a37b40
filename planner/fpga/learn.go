package fpga

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// maxFailures is how many of a task's plans may fail before it is given up. The failure of its
	// node does not count.
	maxFailures = 3
	// rest is how long a node gets no work after a step has failed on it. It outlasts the task's
	// other tries, so those go elsewhere.
	rest = 5 * time.Minute
)

// Learn implements [planner.Learner].
func (s *strategy) Learn(record knowledge.Record, view *knowledge.View) {
	switch body := record.Body.(type) {
	case *knowledge.Facts:
		for _, c := range body.Configurations {
			s.learnConfiguration(c)
		}
		for _, fpga := range body.FPGAs {
			if n := s.nodeOf(s.FPGAAt, fpga.Host); n.FPGA != fpga {
				n.FPGA = fpga
				s.releaseHold(n)
				s.noteChange(n, fpga.Host)
			}
			s.learnHost(view.Host(fpga.Host))
		}
		for _, fact := range body.Hosts {
			s.learnHost(view.Host(fact.Name))
		}
		for i := range body.FPGATasks {
			s.learnEnd(&body.FPGATasks[i])
		}
	case *knowledge.Action:
		switch body.Name {
		case knowledge.DoLaunch:
			s.learnLaunch(body, record.Time, view.Paused() != nil)
		case knowledge.DoPowerOn, knowledge.DoPowerOff:
			s.learnHost(view.Host(body.Subject))
		}
	case *knowledge.Outcome:
		if body.State == knowledge.Rejected {
			s.learnRejection(body.ID)
		}
	}
}

func (s *strategy) learnConfiguration(c knowledge.Configuration) {
	if at, ok := s.ConfigurationAt[c.Name]; ok {
		if s.Catalogue[at].Area != c.Area {
			for _, n := range s.Nodes {
				s.releaseHold(n)
				s.noteChange(n, c.Name)
			}
		}
		s.Catalogue[at] = c
		return
	}
	s.ConfigurationAt[c.Name], s.Catalogue = len(s.Catalogue), append(s.Catalogue, c)
}

func (s *strategy) nodeOf(index map[string]int, host string) *node {
	if _, ok := index[host]; !ok {
		index[host], s.Nodes = len(s.Nodes), append(s.Nodes, &node{Index: len(s.Nodes), FPGA: knowledge.FPGA{Host: host}})
	}
	return s.Nodes[index[host]]
}

func (s *strategy) learnHost(host *knowledge.Host) {
	if host == nil {
		return
	}
	if host.Hardware != nil {
		s.nodeOf(s.CPUAt, host.Name).CPU = host.Hardware
	}
	for _, index := range [...]map[string]int{s.FPGAAt, s.CPUAt} {
		at, ok := index[host.Name]
		if !ok {
			continue
		}
		n := s.Nodes[at]
		if _, drained := host.Labels[knowledge.LabelDrained]; drained != n.Drained {
			n.Drained = drained
			s.withdraw(n)
		}
		if n.On == (host.State == knowledge.HostOn) {
			continue
		}
		if n.On = !n.On; n.On {
			s.noteChange(n, host.Name)
		} else {
			s.lose(n)
		}
	}
}

// lose takes back the tasks of a node that has gone down, and with it what it had loaded.
func (s *strategy) lose(n *node) {
	for _, r := range s.Running {
		if r.Node == n.Index {
			s.Lost = append(s.Lost, r.Task)
			s.end(r)
		}
	}
	slices.SortFunc(s.Lost, func(a, b task) int { return cmp.Compare(a.Number, b.Number) })
	n.Idle = nil
	s.withdraw(n)
}

// withdraw offers the tasks that waited for a node to the others.
func (s *strategy) withdraw(n *node) {
	if s.releaseHold(n); len(s.Queue.LineOf) > 0 {
		for _, other := range s.Nodes {
			s.noteChange(other, n.FPGA.Host)
		}
	}
}

func (s *strategy) learnEnd(fact *knowledge.FPGATaskFact) {
	if !fact.Finished {
		delete(s.Withdrawn, fact.Name)
		return
	}
	if r := s.Running[fact.Name]; r != nil {
		if n := s.Nodes[r.Node]; fact.Ends(n.FPGA.Host) {
			if vacated := s.end(r); n.CPU == nil {
				n.Idle = append(n.Idle, vacated)
			}
		}
	} else if at, waits := s.Queue.LineOf[fact.Name]; waits {
		l := &s.Queue.Lines[at]
		s.dequeue(l, l.find(fact.Name))
	} else {
		s.Lost = slices.DeleteFunc(s.Lost, func(t task) bool { return t.Name == fact.Name })
		s.Withdrawn[fact.Name] = true
	}
}

func (s *strategy) learnLaunch(action *knowledge.Action, now time.Time, paused bool) {
	r := s.Running[action.Subject]
	if r == nil || r.Launch != action.ID {
		return
	}
	switch n := s.Nodes[r.Node]; action.State {
	case knowledge.Done:
		r.Launch, r.Unloaded = "", nil
		s.Unanswered--
	case knowledge.Observed: // it never ran, so nothing will report its end
		s.end(r)
		n.Doubtful = append(n.Doubtful, r.Unloaded...)
	case knowledge.Failed, knowledge.Dropped, knowledge.Refused:
		s.end(r)
		n.Doubtful = append(append(n.Doubtful, r.Unloaded...), r.Region)
		if !paused { // a pause that outlasts a step is the fault of neither node nor task
			n.RestUntil = secondsAt(now.Add(rest))
			r.Task.Failures++
		}
		r.Task.LastPlan = action.Cause
		s.Lost = append(s.Lost, r.Task)
		s.withdraw(n)
	}
}

// learnRejection finds the task among the lost, since a plan's steps are dropped before it ends.
func (s *strategy) learnRejection(plan knowledge.ID) {
	if i := slices.IndexFunc(s.Lost, func(t task) bool { return t.LastPlan == plan }); i >= 0 {
		s.Lost[i].Rejected = true
	}
}

// end frees a task's room, and returns the region that it had.
func (s *strategy) end(r *run) region {
	if delete(s.Running, r.Task.Name); r.Launch != "" {
		s.Unanswered--
	}
	n := s.Nodes[r.Node]
	s.noteChange(n, r.Task.Name)
	return n.vacate(r.Region)
}
