package monitor

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/expiring"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// latestValues holds the last value of each field that symptoms on other types read of a stream.
type latestValues struct {
	// fields are the names of those fields. It is empty if nothing is read.
	fields []string
	// life is the longest for which any reader counts a value, and 0 for ever.
	life   time.Duration
	series expiring.Map[lastReport]
	// bySubject lists the entries of series.
	bySubject seriesLists[*lastReport]
}

// lastReport is what one series has last reported.
type lastReport struct {
	Subject string           `json:"subject"`
	Series  knowledge.Series `json:"series,omitempty"`
	Values  []lastValue      `json:"values"`
	expired bool
}

func (r *lastReport) ofSeries() knowledge.Series { return r.Series }
func (r *lastReport) isGone() bool               { return r.expired }

type lastValue struct {
	Field string          `json:"field"`
	Value knowledge.Value `json:"value"`
	// Stamp is its event's own time. At is the same, or the time of arrival if that is earlier.
	Stamp time.Time `json:"stamp"`
	At    time.Time `json:"at"`
}

// addReader notes a field that some symptom reads.
func (l *latestValues) addReader(read expression.LatestField) {
	if len(l.fields) == 0 || read.Life == 0 || l.life > 0 && read.Life > l.life {
		l.life = read.Life
	}
	if !slices.Contains(l.fields, read.Field.Name) {
		l.fields = append(l.fields, read.Field.Name)
	}
}

func (l *latestValues) isRead() bool { return len(l.fields) > 0 }

func (l *latestValues) touch(subject string, series knowledge.Series, now time.Time) *lastReport {
	report := l.series.Touch(series.Key(subject), now)
	if report.Subject == "" {
		report.Subject, report.Series = subject, series
		l.bySubject.add(subject, report)
	}
	return report
}

// put takes over an entry from a snapshot, or from other rules.
func (l *latestValues) put(entry *expiring.Entry[lastReport]) {
	l.touch(entry.Value.Subject, entry.Value.Series, entry.At).Values = entry.Value.Values
}

func (l *latestValues) forget(subject string) {
	for _, report := range l.bySubject.all(subject) {
		l.series.Delete(report.Series.Key(subject))
	}
	delete(l.bySubject, subject)
}

// get returns a field's last value, or nil.
func (r *lastReport) get(field string) *lastValue {
	index := slices.IndexFunc(r.Values, func(value lastValue) bool { return value.Field == field })
	if index < 0 {
		return nil
	}
	return &r.Values[index]
}

// remember keeps those fields of the event in hand that other symptoms read. An event that lacks a
// field, or that a newer one has overtaken, leaves it as it is.
func (m *Monitor) remember(s *stream, event *knowledge.Event) {
	m.releaseOvertaken(s, event)
	latest := &s.latest
	report := latest.touch(event.Subject, m.identity.series, m.now)
	next := lastValue{Stamp: m.instantOf(event), At: m.sensedAt(event)}
	for _, name := range latest.fields {
		next.Field = name
		next.Value = event.Data.Get(name)
		switch last := report.get(name); {
		case !next.Value.Known():
		case last == nil:
			report.Values = append(report.Values, next)
		case !last.At.After(next.At):
			*last = next
		}
	}
	if latest.life > 0 {
		latest.series.Expire(m.now, latest.life, func(gone *lastReport) {
			gone.expired = true
			latest.bySubject.noteGone(gone.Subject)
		})
	}
	m.hastenCompleted(s, event)
}

// instantOf returns an event's own time, or the time of its arrival if it has none.
func (m *Monitor) instantOf(event *knowledge.Event) time.Time {
	if stamp := event.Stamp(); !stamp.IsZero() {
		return stamp
	}
	return m.now
}

// loadLatest gives expressions the values of other types that go with the event in hand.
func (m *Monitor) loadLatest(s *stream) {
	m.env.Latest = m.env.Latest[:0]
	for i := range s.Latest {
		read := &s.Latest[i]
		var value knowledge.Value
		if last := m.findLatest(s, read, m.env.Subject, m.identity.series); last != nil {
			value = read.Field.Read(last.Value)
		}
		m.env.Latest = append(m.env.Latest, value)
	}
}

// findLatest returns the fresh value that goes with one series of a stream, or nil. That of the very
// same series goes first. Otherwise it is the newest of those that agree with it, and on a tie that
// of the series that sorts first, so the order of their arrival does not matter.
func (m *Monitor) findLatest(
	reader *stream, read *expression.LatestField, subject string, series knowledge.Series,
) (found *lastValue) {
	source := m.streams[read.Type]
	fresh := func(report *lastReport) *lastValue {
		last := report.get(read.Field.Name)
		if last == nil || read.Life > 0 && m.now.Sub(last.At) > read.Life {
			return nil
		}
		return last
	}
	if same := source.latest.series.Get(series.Key(subject)); same != nil {
		if last := fresh(&same.Value); last != nil {
			return last
		}
	}
	var foundIn knowledge.Series
	for _, report := range source.latest.bySubject.candidates(subject, series) {
		last := fresh(report)
		if last == nil || !seriesAgree(reader, series, source, report.Series) {
			continue
		}
		if found == nil || last.At.After(found.At) || last.At.Equal(found.At) && report.Series < foundIn {
			found, foundIn = last, report.Series
		}
	}
	return found
}

// seriesAgree reports whether series of two streams are alike in the keys that both types declare,
// and in the keys and labels that both series have.
func seriesAgree(a *stream, ofA knowledge.Series, b *stream, ofB knowledge.Series) bool {
	if ofA == ofB {
		return true
	}
	for name, value := range ofA.All() {
		if other := ofB.Get(name); other != "" && other != value {
			return false
		}
	}
	return !slices.ContainsFunc(a.Keys, func(name string) bool {
		return slices.Contains(b.Keys, name) && ofA.Get(name) != ofB.Get(name)
	})
}
