package fpga

import (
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
			n := s.nodeOf(s.FPGAAt, fpga.Host)
			if n.FPGA != fpga {
				n.FPGA = fpga
				s.releaseHold(n)
				s.noteChange(n, fpga.Host)
			}
			s.learnHost(fpga.Host, view, record.Time)
		}
		for _, fact := range body.Hosts {
			if fact.State == knowledge.HostRemoved {
				s.removeHost(fact.Name)
			}
			s.learnHost(fact.Name, view, record.Time)
		}
		for i := range body.FPGATasks {
			s.learnEnd(&body.FPGATasks[i])
		}
	case *knowledge.Action:
		switch body.Name {
		case knowledge.DoLaunch:
			s.learnLaunch(body, record.Time, view.Halted())
		case knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoCordon, knowledge.DoUncordon:
			s.learnHost(body.Subject, view, record.Time)
		}
	case *knowledge.HostOrder:
		s.learnHost(body.Host, view, record.Time)
	case *knowledge.Outcome:
		if body.State == knowledge.Rejected {
			s.learnRejection(body.ID)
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
			vacated := s.end(r)
			if n.CPU == nil {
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
	delete(s.Running, r.Task.Name)
	if r.Launch != "" {
		s.Unanswered--
	}
	n := s.Nodes[r.Node]
	s.noteChange(n, r.Task.Name)
	return n.vacate(r.Region)
}
