package executor

import (
	"cmp"
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// checkPrecondition returns why the cluster, as it is now, cannot take a step. Time has passed since
// the planner looked, and a rule's plain steps were never checked at all.
func (e *Executor) checkPrecondition(s *step) error {
	requires := s.row.Requires
	switch {
	case s.addsHost() && s.run.plan.Ordered && e.view.Host(s.Subject) != nil:
		// A scheduler may take a sleeping host for failed, so an ordered wake goes out whatever the state.
		return nil
	case requires.Empty:
		return cmp.Or(e.checkNoTasks(s.Subject), e.checkNoJobs(s.Subject), e.checkHost(s.Subject, requires.Host))
	case s.row.Subject == knowledge.SubjectHost:
		return e.checkHost(s.Subject, requires.Host)
	case requires.Task != "":
		return e.checkTask(s)
	default:
		return nil
	}
}

func (e *Executor) checkNoTasks(host string) error {
	if tasks := e.view.Occupancy(host).Tasks; tasks > 0 {
		return fmt.Errorf("%s is not empty: it holds %d of the cluster's tasks", host, tasks)
	}
	return nil
}

func (e *Executor) checkNoJobs(host string) error {
	if cores := e.view.Occupancy(host).Cores; cores > 0 {
		return fmt.Errorf("%s is not empty: jobs hold %d of its cores", host, cores)
	}
	return nil
}

// checkHost returns why a host is not in a state. With no state, it need only have been reported.
func (e *Executor) checkHost(name string, want knowledge.HostState) error {
	host := e.view.Host(name)
	if host == nil || host.State == "" {
		return fmt.Errorf("no sensor has reported the state of a host %s", name)
	}
	if want != "" && host.State != want {
		return fmt.Errorf("%s is %s, not %s", name, host.State, want)
	}
	return nil
}

func (e *Executor) checkTask(s *step) error {
	task := e.view.Task(s.Subject)
	if task == nil && s.run.plan.Strategy != "" {
		return fmt.Errorf("%s has finished", s.Subject)
	}
	if task == nil {
		return nil // a word such as "start" in a rule's own steps need not be about a task
	}
	if s.migrates() && task.Host != s.Arrives() {
		if err := e.checkMigration(s, task); err != nil {
			return err
		}
	}
	host := s.With.Host()
	expected := host
	if s.row.Copies() {
		expected = s.With.From()
	}
	holdsRoom := s.Attempts > 0 && task.Target == host // from an earlier attempt
	switch want := s.row.Requires.Task; {
	case task.State != want:
		return fmt.Errorf("%s is %s, not %s", task.Name, task.State, want)
	case task.Target != "" && !holdsRoom:
		return fmt.Errorf("%s is on its way to %s", task.Name, task.Target)
	case expected != "" && task.Host != expected:
		return fmt.Errorf("%s is on %s, no longer on %s", task.Name, task.Host, expected)
	case !s.row.Copies():
		return nil
	case holdsRoom:
		return e.checkHost(host, knowledge.HostOn)
	default:
		return e.checkRoom(host, task)
	}
}

// checkRoom returns why a task does not fit on a host.
func (e *Executor) checkRoom(host string, task *knowledge.Task) error {
	if err := e.checkHost(host, knowledge.HostOn); err != nil {
		return err
	}
	free := e.view.Free(host)
	switch resource, lacking := task.Needs().Lacking(free); {
	case !lacking:
		return nil
	case resource == knowledge.ResourceMemory:
		return fmt.Errorf("%s has %d MB free, and %s needs %d", host, free.Memory, task.Name, task.Memory)
	default:
		return fmt.Errorf("%s has %s of %s free, and %s needs %s",
			host, free.Named.Of(resource), resource, task.Name, task.Uses.Of(resource))
	}
}

// checkNeeds returns why a step lacks a host, or would take one from another step.
func (e *Executor) checkNeeds(s *step) error {
	for _, host := range s.Needs {
		if err := e.checkHost(host, knowledge.HostOn); err != nil {
			return err
		}
	}
	if s.removesHost() && e.needed[s.Subject] > 0 {
		other := e.needing(s.Subject)[0]
		return fmt.Errorf("%s is needed for %s of %s", s.Subject, other.Do, other.Subject)
	}
	return nil
}
