package analyzer

import "github.com/mapek-project/mapek/knowledge"

// noticeClear takes a change of the symptom that a rule has under on_clear. When that symptom clears, the rule
// treats it as a one-off symptom that fires. If it fires again before the request is raised, none is.
func (a *Analyzer) noticeClear(w *watch, symptom *knowledge.Symptom) {
	if symptom.State == knowledge.Firing {
		a.cancelClearRequest(w, symptom)
	}
	if !symptom.Cleared {
		return
	}
	end := *symptom
	end.State = knowledge.Firing
	end.OneOff = true
	joined := a.admit(w, roleOn, &end)
	if joined != nil {
		a.reconsiderAll(joined, &end, w.AtLeast == 1)
	}
}

// cancelClearRequest drops a request that is still waiting to say that a symptom has ended.
func (a *Analyzer) cancelClearRequest(w *watch, firing *knowledge.Symptom) {
	if m := w.memberFor(firing.Trigger()); m != nil {
		a.lapse(m)
	}
	subject, known := a.groupOf(w, firing)
	s := w.situations[w.seriesOf(firing).Key(subject)]
	if known && s != nil && s.Cause != nil && s.Cause.Trigger() == firing.Trigger() {
		a.withdraw(s, true)
		s.release()
	}
}
