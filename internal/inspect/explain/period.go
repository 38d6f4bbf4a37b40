package explain

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// Period is a part of a log. From is zero for its start.
type Period struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to"`
}

func (p Period) String() string {
	if p.From.IsZero() {
		return "up to " + timeline.Time(p.To)
	}
	return "from " + timeline.Time(p.From) + " to " + timeline.Time(p.To)
}

// SawNoEvents reports whether it is a symptom rule's that no event about the subject was for.
func (a Answer) SawNoEvents() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Reason == NoEvents })
}

// FillIn replaces each answer that saw no events with the same one from an earlier period, if that saw some.
// A series that only the earlier period shows is added if no series of its rule has had an event since.
func FillIn(answers, earlier []Answer, period Period) (filled []Answer) {
	type series struct {
		rule string
		knowledge.Series
	}
	heardSince := map[string]bool{}
	known := map[series]bool{}
	for _, answer := range answers {
		if answer.Kind == knowledge.KindSymptom && !answer.SawNoEvents() {
			heardSince[answer.Name] = true
			known[series{answer.Name, answer.Series}] = true
		}
	}
	for _, answer := range answers {
		replaced := false
		for _, other := range earlier {
			key := series{other.Name, other.Series}
			fits := other.Name == answer.Name && (other.Series == answer.Series || !heardSince[answer.Name])
			if !answer.SawNoEvents() || other.Kind != knowledge.KindSymptom || other.SawNoEvents() || !fits {
				continue
			}
			replaced = replaced || other.Series == answer.Series || answer.Series == ""
			if !known[key] {
				other.Period = period
				known[key] = true
				filled = append(filled, other)
			}
		}
		if !replaced {
			filled = append(filled, answer)
		}
	}
	return filled
}
