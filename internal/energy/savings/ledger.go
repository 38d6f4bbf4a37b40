package savings

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// keptByHour is how long the ledger keeps a day's hours apart. After that the day is one entry.
	keptByHour = 7 * 24 * time.Hour
	// maxGroups bounds the groups of one entry. Further ones are booked together, under otherGroups.
	maxGroups   = 200
	otherGroups = "(other groups)"
	// defaultGroupBy is the label by which the operator's page groups hosts too.
	defaultGroupBy = "rack"
)

// Settings say how a ledger divides what it books. The zero value is UTC and racks.
type Settings struct {
	// Zone is the one whose days it keeps.
	Zone *time.Location
	// GroupBy is the label whose value is a host's group.
	GroupBy string
}

// Configure applies settings to what is booked from now on.
func (s *Savings) Configure(settings Settings) {
	s.Ledger.zone = cmp.Or(settings.Zone, time.UTC)
	s.Ledger.Zone = s.Ledger.zone.String()
	s.Ledger.GroupBy = cmp.Or(settings.GroupBy, defaultGroupBy)
}

// ledger holds what was saved, by time and by group. Its JSON is the open part, which is at most a
// day and is written often. The closed part has a file of its own, which is written once a day.
type ledger struct {
	// Since is when it began.
	Since   time.Time `json:"since"`
	Zone    string    `json:"zone"`
	GroupBy string    `json:"group_by"`
	// Open are the hours since the last closing, and Closings counts the closings before them.
	Open     []*entry `json:"open"`
	Closings int      `json:"closings"`

	zone   *time.Location
	closed *closedDays
}

// closedDays is the part of a ledger that is over. Its entries never change: a closing makes a new one.
type closedDays struct {
	Closings int `json:"closings"`
	// Undated is what release 1.0.0 had counted, which kept totals alone. It may be nil.
	Undated *entry   `json:"undated,omitempty"`
	Entries []*entry `json:"entries"`

	total tally
	// written says that its file is up to date. Only [Draft.Write] uses it.
	written bool
}

// entry is an hour or a day of the ledger. From and To are the first and the last moment of it that was seen.
type entry struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Watched is for how much of that time the loop was running.
	Watched knowledge.Seconds `json:"watched_s"`
	Groups  map[string]*tally `json:"groups,omitempty"`
}

func newLedger(now time.Time) *ledger {
	return &ledger{
		Since: now, Zone: time.UTC.String(), GroupBy: defaultGroupBy,
		zone: time.UTC, closed: &closedDays{written: true},
	}
}

// groupOf returns the value of a host's label or, if it has none, the name of its batch queue. It may be "".
func (l *ledger) groupOf(view *knowledge.View, host *knowledge.Host) string {
	if value := view.LabelsOf(host)[l.GroupBy]; value != "" {
		return value
	}
	if queue := view.QueueOf(host.Name); queue != nil {
		return queue.Name
	}
	return ""
}

// watch notes that a span within one hour was seen, and returns that hour's entry.
func (l *ledger) watch(from, to time.Time) *entry {
	if len(l.Open) > 0 && dateOf(l.Open[0].From, l.zone) != dateOf(from, l.zone) {
		l.close(from)
	}
	if len(l.Open) == 0 || !nextHour(l.Open[len(l.Open)-1].From, l.zone).Equal(nextHour(from, l.zone)) {
		l.Open = append(l.Open, &entry{From: from, To: to})
	}
	hour := l.Open[len(l.Open)-1]
	hour.cover(from, to, knowledge.SecondsOf(to.Sub(from)))
	return hour
}

// close moves the open hours to the closed part, and joins the hours of each day that has grown old.
func (l *ledger) close(now time.Time) {
	l.Closings++
	closed := &closedDays{Closings: l.Closings, Undated: l.closed.Undated}
	for _, hour := range l.Open {
		hour.shorten()
	}
	for _, e := range l.entries() {
		last := len(closed.Entries) - 1
		if last >= 0 && l.isOldDay(closed.Entries[last], e, now) {
			closed.Entries[last] = joined(closed.Entries[last], e)
		} else {
			closed.Entries = append(closed.Entries, e)
		}
	}
	closed.addUp()
	l.closed = closed
	l.Open = nil
}

// isOldDay reports whether two entries lie within one day, which ended over [keptByHour] ago.
func (l *ledger) isOldDay(a, b *entry, now time.Time) bool {
	end := nextDay(instant.Earlier(a.From, b.From), l.zone)
	return !instant.Later(a.To, b.To).After(end) && instant.Later(a.From, b.From).Before(end) && now.Sub(end) >= keptByHour
}

// entries lists those that have a date, in the order in which they were booked.
func (l *ledger) entries() []*entry { return slices.Concat(l.closed.Entries, l.Open) }

// start returns the time of the first thing that the ledger knows.
func (l *ledger) start() time.Time {
	start := l.Since
	if undated := l.closed.Undated; undated != nil {
		start = instant.Earlier(start, undated.From)
	}
	for _, e := range l.entries() {
		start = instant.Earlier(start, e.From)
	}
	return start
}

func (l *ledger) total() tally {
	total := l.closed.total
	for _, hour := range l.Open {
		total.add(hour.total())
	}
	return total
}

func (c *closedDays) addUp() {
	c.total = tally{}
	if c.Undated != nil {
		c.total = c.Undated.total()
	}
	for _, e := range c.Entries {
		c.total.add(e.total())
	}
}

func (e *entry) cover(from, to time.Time, watched knowledge.Seconds) {
	e.From = instant.Earlier(e.From, from)
	e.To = instant.Later(e.To, to)
	e.Watched += watched
}

func (e *entry) book(group string, amounts tally) {
	if e.Groups == nil {
		e.Groups = map[string]*tally{}
	}
	if e.Groups[group] == nil && len(e.Groups) >= maxGroups {
		group = otherGroups
	}
	if e.Groups[group] == nil {
		e.Groups[group] = new(tally)
	}
	e.Groups[group].add(amounts)
}

// byGroup lists the tallies by name, so that a sum has the same last digits each time.
func (e *entry) byGroup() iter.Seq2[string, *tally] {
	return func(yield func(string, *tally) bool) {
		for _, group := range slices.Sorted(maps.Keys(e.Groups)) {
			if !yield(group, e.Groups[group]) {
				return
			}
		}
	}
}

func (e *entry) total() (total tally) {
	for _, amounts := range e.byGroup() {
		total.add(*amounts)
	}
	return total
}

func (e *entry) shorten() {
	for _, amounts := range e.Groups {
		amounts.shorten()
	}
}

// joined returns a new entry for the time of two.
func joined(a, b *entry) *entry {
	both := &entry{From: a.From, To: a.To}
	for _, e := range []*entry{a, b} {
		both.cover(e.From, e.To, e.Watched)
		for group, amounts := range e.byGroup() {
			both.book(group, *amounts)
		}
	}
	both.shorten()
	return both
}
