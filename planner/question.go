package planner

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// askAgainAfter is when a goal comes back if the log gets no answer for it, not even a timeout.
// That takes an outage, or the loss of a part of the log.
const askAgainAfter = time.Hour

// Ask logs a question about a goal, for the driver to put to another process, and returns its id.
// The goal waits as [Round.Await] says. Asking again for a goal that waits repeats the same question.
func (r *Round) Ask(goal *Goal, timeout time.Duration) knowledge.ID {
	origin := &goal.origin
	if origin.Question == "" {
		origin.Question = goal.deriveID(knowledge.KindQuestion, r.Now)
	}
	r.out.Emit(r.Now, &knowledge.Question{
		ID: origin.Question, Cause: origin.Request, Plan: origin.Name, Goal: goal.Kind, Settings: goal.Settings,
		Subject: goal.Subject, Series: goal.Series, Data: goal.Data, Vars: goal.Vars,
		Timeout: knowledge.SecondsOf(timeout),
	})
	r.Await(goal)
	return origin.Question
}

// Await has a goal with a question come back when its [Waker] says, or else after an hour. No later
// request takes its place meanwhile, so each gets an answer of its own.
func (r *Round) Await(goal *Goal) {
	limit := goal.HeldBy()
	r.Revisit(goal, r.Now.Add(askAgainAfter))
	goal.origin.Held.Cause = limit // so that meeting the same limit again leaves no second record
}

// Question returns the id of the question that the goal waits on, or "".
func (g *Goal) Question() knowledge.ID { return g.origin.Question }

// CloseQuestion ends a goal's wait. It returns why the answer comes too late to act on, or "".
func (r *Round) CloseQuestion(goal *Goal) string {
	goal.origin.Question = ""
	if r.planner.ruleOf(goal) == nil {
		return "its rule was removed before the answer came"
	}
	if goal.origin.Trigger == (knowledge.Trigger{}) {
		return ""
	}
	symptom := r.View.SymptomOf(goal.origin.Trigger)
	if symptom == nil || symptom.State != knowledge.Firing {
		return "its symptom stopped firing before the answer came"
	}
	return ""
}
