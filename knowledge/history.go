package knowledge

import (
	"maps"
	"slices"
	"sort"
	"time"
)

// Bounds on the history. They are for each action's name, so that the many moves of a busy cluster
// cannot push out the few restarts.
const (
	keptEnds    = 10_000
	keptDetails = 1000 // of the latest ends, which keep their reason and output
	keptNames   = 1000
)

// End is how an action on a subject ended.
type End struct {
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
	State   State     `json:"state"`
	// Reason and Output are dropped once many actions of the same name have ended since.
	Reason string `json:"reason,omitempty"`
	Output Data   `json:"output,omitempty"`
	// Brief says that they have been dropped.
	Brief bool `json:"brief,omitempty"`
}

// history is the latest ends of the actions of one name.
type history struct {
	// Ends are oldest first.
	Ends []*End `json:"ends"`
	// Forgotten is the time of the latest end that has made room for another.
	Forgotten time.Time `json:"forgotten,omitzero"`

	// bySubject indexes Ends. It is nil until a rule asks.
	bySubject map[string][]*End
}

// RecordedEnds lists the ends that the history keeps. A step that was dropped never had its turn.
func RecordedEnds() []State { return []State{Done, Failed, Observed, Refused} }

// LastEnd returns the latest end of an action on a subject, or nil. It is valid until the next record.
func (v *View) LastEnd(action, subject string) *End {
	ends := v.history[action].of(subject)
	if len(ends) == 0 {
		return nil
	}
	return ends[len(ends)-1]
}

// CountEnds counts the actions of a name that have ended for a subject after a time: in one state,
// or in any if that is "". The count is not known if the history does not reach back so far.
func (v *View) CountEnds(action, subject string, after time.Time, state State) (count int, known bool) {
	kept := v.history[action]
	if kept != nil && kept.Forgotten.After(after) {
		return 0, false
	}
	ends := kept.of(subject)
	first := sort.Search(len(ends), func(i int) bool { return ends[i].Time.After(after) })
	for _, end := range ends[first:] {
		if state == "" || end.State == state {
			count++
		}
	}
	return count, true
}

func (h *history) of(subject string) []*End {
	if h == nil {
		return nil
	}
	if h.bySubject == nil {
		h.bySubject = map[string][]*End{}
		for _, end := range h.Ends {
			h.bySubject[end.Subject] = append(h.bySubject[end.Subject], end)
		}
	}
	return h.bySubject[subject]
}

func (v *View) recordEnd(action *Action, now time.Time) {
	if !slices.Contains(RecordedEnds(), action.State) {
		return
	}
	if v.history[action.Name] == nil {
		if len(v.history) >= keptNames {
			delete(v.history, v.quietestAction())
		}
		put(&v.history, action.Name, new(history))
	}
	v.history[action.Name].add(&End{
		Subject: action.Subject, Time: now, State: action.State, Reason: action.Reason, Output: action.Output,
	})
}

// quietestAction returns the name whose latest end is the oldest.
func (v *View) quietestAction() string {
	return slices.MinFunc(slices.Sorted(maps.Keys(v.history)), func(a, b string) int {
		return v.history[a].latest().Compare(v.history[b].latest())
	})
}

func (h *history) latest() time.Time {
	if len(h.Ends) == 0 {
		return time.Time{}
	}
	return h.Ends[len(h.Ends)-1].Time
}

func (h *history) add(end *End) {
	if end.Time.Before(h.latest()) { // an end bears its deadline, which a late tick may have passed
		end.Time = h.latest()
	}
	h.Ends = append(h.Ends, end)
	if h.bySubject != nil {
		h.bySubject[end.Subject] = append(h.bySubject[end.Subject], end)
	}
	if len(h.Ends) > keptDetails {
		older := h.Ends[len(h.Ends)-1-keptDetails]
		older.Brief = older.Reason != "" || len(older.Output) > 0
		older.Reason = ""
		older.Output = nil
	}
	if len(h.Ends) > keptEnds {
		h.forgetOldest()
	}
}

func (h *history) forgetOldest() {
	oldest := h.Ends[0]
	h.Ends = h.Ends[1:]
	h.Forgotten = oldest.Time
	if same := h.bySubject[oldest.Subject]; len(same) > 1 {
		h.bySubject[oldest.Subject] = same[1:]
	} else {
		delete(h.bySubject, oldest.Subject)
	}
}
