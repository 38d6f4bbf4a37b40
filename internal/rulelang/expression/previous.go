package expression

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// defaultLookBack is how long previous remembers a value, unless it is given a length.
const defaultLookBack = 24 * time.Hour

// SavedValue is a value of any type, as a snapshot holds it.
type SavedValue struct {
	// Time is in microseconds since 1970.
	Time  int64           `json:"time"`
	Value knowledge.Value `json:"value"`
}

// lastTwo are the latest values of a series, the earlier first. One that has not come is unknown.
type lastTwo [2]SavedValue

func (l *lastTwo) observe(now int64, value knowledge.Value) {
	*l = lastTwo{l[1], {now, value}}
}

// previous returns the last value that came before the latest event, unless it is older than a length.
func (s *series) previous(length time.Duration) knowledge.Value {
	if s.lastTwo == nil {
		return knowledge.Value{}
	}
	earlier := s.lastTwo[1]
	if s.trail.current {
		earlier = s.lastTwo[0]
	}
	if s.trail.now-earlier.Time > length.Microseconds() {
		return knowledge.Value{}
	}
	return earlier.Value
}

func (s *series) saveLastTwo() (saved []SavedValue) {
	if s.lastTwo == nil {
		return nil
	}
	for _, each := range s.lastTwo {
		if each.Value.Known() {
			saved = append(saved, each)
		}
	}
	return saved
}

func (s *series) restoreLastTwo(saved []SavedValue) {
	for _, each := range saved {
		made(&s.lastTwo).observe(each.Time, each.Value)
	}
}
