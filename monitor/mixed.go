package monitor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// MixedSeries names a field that seems to tell a subject's series apart, and is not declared as a key.
type MixedSeries struct {
	Type  string `json:"type"`
	Field string `json:"field"`
}

const (
	// maxRotations bounds the pairs of subject and field that are followed for one event type,
	// and maxTurns the values that one of them may go through.
	maxRotations = 5000
	maxTurns     = 64
	// leastTurns is how often values must come round in order if they never share a time.
	leastTurns = 8
	// turnsPerSurprise is how many values must come in their turn for each that does not.
	turnsPerSurprise = 4
)

// mixing looks for text fields whose values take turns, event after event, as the mount points of
// a host do. It only gives advice, so it looks at a sample and is no part of a snapshot.
type mixing struct {
	rotations map[rotationKey]*rotation
	fields    map[string]*turns
}

type rotationKey struct{ series, field string }

// rotation is the order in which one field's values have come for one subject.
type rotation struct {
	last string
	at   time.Time
	// next holds the value that followed each, once there have been two.
	next map[string]string
}

// turns counts, over all subjects, the values of a field that came as they had before and those
// that did not. together says that two of the former had the same time.
type turns struct {
	expected, surprises int
	together            bool
}

// newMixing returns nil unless the events are measurements that a symptom keeps a state or window for.
func newMixing(s *stream) *mixing {
	measures := slices.ContainsFunc(s.Fields, func(field expression.Field) bool {
		return field.Type == knowledge.TypeNumber || field.Type == knowledge.TypeBool
	})
	lasts := slices.ContainsFunc(s.watches, func(w *watch) bool { return w.When != nil && !w.OneOff })
	if s.DescribesCluster || !measures || !lasts {
		return nil
	}
	return &mixing{rotations: map[rotationKey]*rotation{}, fields: map[string]*turns{}}
}

func (x *mixing) observe(series string, event *knowledge.Event, now time.Time) {
	for i := range event.Data {
		value, isText := event.Data[i].Value.Text()
		if !isText {
			continue
		}
		key := rotationKey{series, event.Data[i].Name}
		at := cmp.Or(event.Time, now)
		if r := x.rotations[key]; r != nil {
			x.follow(r, key.field, value, at)
		} else if len(x.rotations) < maxRotations {
			x.rotations[key] = &rotation{last: value, at: at}
		}
	}
}

func (x *mixing) follow(r *rotation, field, value string, at time.Time) {
	previous := r.last
	together := at.Equal(r.at)
	r.last, r.at = value, at
	if r.next == nil && value == previous {
		return
	}
	if r.next == nil {
		r.next = map[string]string{}
	}
	if x.fields[field] == nil {
		x.fields[field] = &turns{}
	}
	counts := x.fields[field]
	expected, known := r.next[previous]
	switch {
	case value == previous && together: // another field may tell these two apart
		return
	case value == previous, known && value != expected:
		counts.surprises++
	case known:
		counts.expected++
		counts.together = counts.together || together
	}
	if value != previous && (known || len(r.next) < maxTurns) {
		r.next[previous] = value
	}
}

// mixed lists the fields that plainly tell the stream's series apart.
func (s *stream) mixed() (found []MixedSeries) {
	if s.mixing == nil {
		return nil
	}
	for _, field := range slices.Sorted(maps.Keys(s.mixing.fields)) {
		counts := s.mixing.fields[field]
		// A field that a condition reads may be a state which goes back and forth.
		plain := counts.together || counts.expected >= leastTurns && !s.isCondition(field)
		if plain && counts.expected > turnsPerSurprise*counts.surprises {
			found = append(found, MixedSeries{Type: s.Type, Field: field})
		}
	}
	return found
}

func (s *stream) isCondition(field string) bool {
	return slices.ContainsFunc(s.watches, func(w *watch) bool {
		return w.When != nil && strings.Contains(w.When.String(), "data."+field)
	})
}
