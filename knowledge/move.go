package knowledge

import (
	"fmt"
	"time"
)

// Migration is a live migration as a sensor sees it, whoever began it. The zero Migration is none.
type Migration struct {
	Active bool `json:"active"`
	// To is empty if the sensor cannot tell.
	To string `json:"to,omitempty"`
	// Copied counts a page each time that it is sent, so it may pass the task's memory.
	Copied    Megabytes `json:"copied_mb,omitempty"`
	Remaining Megabytes `json:"remaining_mb,omitempty"`
}

// MigrationLimits bound live migrations. A zero field sets no limit.
type MigrationLimits struct {
	// Outgoing and Incoming bound those under way at one host, whoever began them.
	Outgoing int `json:"outgoing,omitempty"`
	Incoming int `json:"incoming,omitempty"`
	// Backoff is how long a task stays where it is after a failed migration. It doubles with each
	// further failure, up to a day.
	Backoff Seconds `json:"backoff_s,omitempty"`
}

// moves is what the view keeps of the loop's own migrations.
type moves struct {
	// Attempts holds those under way, and Failures those that have failed since the last success, by task.
	Attempts map[string]moveAttempt `json:"attempts,omitempty"`
	Failures map[string]moveFailure `json:"failures,omitempty"`
	// Transfers are the latest, oldest first.
	Transfers []transfer `json:"transfers,omitempty"`
}

type moveAttempt struct {
	Began time.Time `json:"began"`
	// Rate is in MB/s, by the last report of progress. It is 0 before the first.
	Rate float64 `json:"rate,omitempty"`
}

type moveFailure struct {
	streak
	Reason string `json:"reason"`
}

// Moving reports whether the task is being copied to another host, or may be.
func (t *Task) Moving() bool { return t.Target != "" || t.Migration.Active }

// MoveBegan returns when the loop began the migration of a task that is under way. It is false for
// one that someone else began.
func (v *View) MoveBegan(task string) (time.Time, bool) {
	attempt, own := v.control.Moves.Attempts[task]
	return attempt.Began, own
}

// MoveBackoff returns why a task whose last migration failed is to stay where it is for now.
func (v *View) MoveBackoff(task string, now time.Time) Obstacle {
	const mostDoublings = 20
	failure, failed := v.control.Moves.Failures[task]
	if !failed {
		return Obstacle{}
	}
	first := v.safety.Migrations.Backoff
	doubled := first * Seconds(int(1)<<min(failure.Count-1, mostDoublings))
	until := failure.Last.Add(min(doubled, max(first, SecondsOf(day))).Duration())
	if !until.After(now) {
		return Obstacle{}
	}
	reason := fmt.Sprintf("its last migration failed (%s)", failure.Reason)
	return Obstacle{Cause: CauseMoveFailed, Reason: reason, Until: until}
}

// MigrationLimit returns why a task's migration to a host must wait for others. It also reports whether
// one of those is the loop's own, which its timeout is sure to end.
func (v *View) MigrationLimit(task *Task, to string) (_ Obstacle, behindOwn bool) {
	limits := v.safety.Migrations
	neighbours := v.tasksOn(task.Host).list()
	if full, own := v.atMigrationLimit(task, neighbours, limits.Outgoing); full && task.Host != "" {
		reason := fmt.Sprintf("%s is at its limit of outgoing migrations (%d)", task.Host, limits.Outgoing)
		return Obstacle{Cause: CauseMigrations, Reason: reason}, own
	}
	if full, own := v.atMigrationLimit(task, v.tasksOn(to).arrivals(), limits.Incoming); full {
		reason := fmt.Sprintf("%s is at its limit of incoming migrations (%d)", to, limits.Incoming)
		return Obstacle{Cause: CauseMigrations, Reason: reason}, own
	}
	return Obstacle{}, false
}

// atMigrationLimit counts the moving ones among some tasks, other than one.
func (v *View) atMigrationLimit(task *Task, among []*Task, most int) (full, anyOwn bool) {
	if most == 0 {
		return false, false
	}
	count := 0
	for _, other := range among {
		if other.Moving() && other.Name != task.Name {
			count++
			_, own := v.MoveBegan(other.Name)
			anyOwn = anyOwn || own
		}
	}
	return count >= most, anyOwn
}

// followMigration gives a task what a sensor says of its migration, and holds room where it is going.
func (v *View) followMigration(task *Task, reported Migration, now time.Time) {
	attempt, own := v.control.Moves.Attempts[task.Name]
	switch {
	case reported.To != "": // that host may be reported later
		task.Target = reported.To
	case task.Migration.Active && !reported.Active && !own:
		task.Target = ""
	}
	task.Migration = reported
	if own && reported.Copied > 0 && now.After(attempt.Began) {
		attempt.Rate = float64(reported.Copied) / now.Sub(attempt.Began).Seconds()
		v.control.Moves.Attempts[task.Name] = attempt
	}
}

// noteMove follows an action that migrates a task.
func (v *View) noteMove(task *Task, action *Action, now time.Time) {
	moves := &v.control.Moves
	attempt, underWay := moves.Attempts[task.Name]
	to := v.Host(action.With.Host())
	switch {
	case action.State == Started:
		put(&moves.Attempts, task.Name, moveAttempt{Began: now})
		return
	case action.Attempt == 0:
		return
	case action.State == Done:
		delete(moves.Failures, task.Name)
	case action.State == Failed && v.safety.Migrations.Backoff > 0 && to.isKnownOn():
		const longestReason = 200
		failed := streak{Count: moves.Failures[task.Name].Count + 1, Last: now}
		put(&moves.Failures, task.Name, moveFailure{failed, fmt.Sprintf("%.*s", longestReason, action.Reason)})
	}
	delete(moves.Attempts, task.Name)
	if underWay && to.isKnownOn() && to.Hardware != nil && to.Hardware.TransferGuess > 0 {
		v.learnTransfer(to.Name, attempt.rateShown(task, to, action.State == Done, now))
	}
}

// isKnownOn reports whether the host, which may be nil, is on and not in doubt. A migration to any other host
// says nothing of the task or the network.
func (h *Host) isKnownOn() bool {
	return h != nil && h.State == HostOn && h.Labels[LabelUncertain] == ""
}

// rateShown returns the rate that an attempt which has just ended teaches, or 0 if it teaches none.
func (a moveAttempt) rateShown(task *Task, to *Host, arrived bool, now time.Time) float64 {
	took := SecondsOf(now.Sub(a.Began))
	whole := float64(task.Memory) / float64(took)
	switch {
	case took <= 0:
		return 0
	case arrived:
		return whole
	case a.Rate > 0:
		return a.Rate
	case took >= TimeAllowed(to.Hardware.TransferTime(task.Memory)):
		return whole // it was slower than this, at least
	default:
		return 0
	}
}

// forgetMoves drops what is kept of a task that has finished.
func (v *View) forgetMoves(task string) {
	delete(v.control.Moves.Attempts, task)
	delete(v.control.Moves.Failures, task)
}
