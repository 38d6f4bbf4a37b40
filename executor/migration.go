package executor

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

func (s *step) migrates() bool { return s.row.Effect == knowledge.EffectTaskMigrated }

// migrationLimit returns why a migration must wait for others at its source or its target.
func (e *Executor) migrationLimit(s *step) limit {
	task := e.view.Task(s.Subject)
	if !s.migrates() || task == nil {
		return limit{}
	}
	obstacle, behindOwn := e.view.MigrationLimit(task, s.Arrives())
	if !obstacle.Blocks() {
		return limit{}
	}
	if behindOwn && s.Phase == held {
		s.HeldSince = e.now // it waits behind the loop's own migrations, so it must not expire
	}
	return limit{obstacle.Reason, e.nextMinute()}
}

// migrationProgress says how far a step's migration has got, or is empty if no sensor reports it.
func (e *Executor) migrationProgress(s *step) string {
	task := e.view.Task(s.Subject)
	if task == nil || !task.Migration.Active {
		return ""
	}
	return fmt.Sprintf(" with %d MB copied and %d MB to go", task.Migration.Copied, task.Migration.Remaining)
}

// checkMigration returns why a task's own marks, or those of either host, forbid its migration. A step
// may wait long for its turn, so what the planner saw may have changed.
func (e *Executor) checkMigration(s *step, task *knowledge.Task) error {
	to := s.Arrives()
	for _, name := range [...]string{task.Host, to} {
		if host := e.view.Host(name); host != nil && e.standing(host).Uncertainty().Blocks() {
			return fmt.Errorf("%s is out, as %s", name, e.standing(host).Uncertainty().Reason)
		}
	}
	constraints := task.Constraints()
	switch {
	case task.Migration.Active && s.Attempts == 0:
		return fmt.Errorf("someone else is migrating %s", task.Name)
	case constraints.Barred[to] != "":
		return fmt.Errorf("%s is barred from %s, as %s", task.Name, to, constraints.Barred[to])
	case s.run.plan.Strategy == "" || constraints.Apart == "":
		return nil
	}
	for _, other := range e.view.TasksAt(to) {
		if other != task && knowledge.ShareGroup(other.Constraints().Apart, constraints.Apart) {
			return fmt.Errorf("%s must be apart from %s, which is on %s", task.Name, other.Name, to)
		}
	}
	return nil
}
