package tariff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/knowledge"
)

// maxRepeats limits the periods that a daily tariff is unrolled into.
const maxRepeats = 10_000_000

// Span says when a workload takes place.
type Span struct {
	// Origin is the start of the run on the clock of the workload's file.
	Origin csvtable.Origin
	// From and To count from there to the first arrival, and to the end of the work if nothing waits.
	From, To time.Duration
}

// Matched is a tariff on the simulated clock.
type Matched struct {
	// Tariff is empty unless there is a price or carbon. Of the two, one that is lacking is 0.
	Tariff              knowledge.Tariff
	HasPrice, HasCarbon bool
	// Currency is a code such as EUR, a sign if that fits several, or empty if no file says.
	Currency string
	// Warnings name the parts of the run that no row is for.
	Warnings []string

	ends []ending
}

// ending is when the last row of a file runs out.
type ending struct {
	path string
	at   time.Time
}

// Overrun returns a warning if a run ended after the tariff did. Waiting can make a run longer than its [Span].
func (m Matched) Overrun(end time.Time) (warnings []string) {
	for _, file := range m.ends {
		if over := end.Sub(file.at); over >= minPeriod {
			warnings = append(warnings, fmt.Sprintf(
				"%s does not cover the last %s of the run, for which its last row holds", file.path, length(over)))
		}
	}
	return warnings
}

// Match moves the rates to the simulated clock, on which a workload's run begins at start. Dates are
// matched by date, and times of day by the time of day. Work that they do not cover is an error,
// unless the source says to repeat them.
func (r *Rates) Match(span Span, start time.Time) (Matched, error) {
	span = r.onOneCalendar(span)
	all := r.flat(start)
	for _, s := range r.schedules {
		one, err := s.match(span, start, r.source.Repeat)
		if err != nil {
			return Matched{}, err
		}
		all.include(s, one)
	}
	return all, nil
}

// onOneCalendar gives a workload without dates those of the later of two files, so that the price
// and the carbon of an hour stay together.
func (r *Rates) onOneCalendar(span Span) Span {
	isUndated := func(s *schedule) bool { return s.kind != csvtable.Dated }
	if len(r.schedules) < 2 || !span.Origin.Date.IsZero() || slices.ContainsFunc(r.schedules, isUndated) {
		return span
	}
	later := slices.MaxFunc(r.schedules, func(a, b *schedule) int { return cmp.Compare(a.first(), b.first()) })
	span.Origin = csvtable.Origin{Date: later.date(later.originOf(span))}
	return span
}

// flat returns the rates that hold at all times.
func (r *Rates) flat(from time.Time) Matched {
	m := Matched{HasPrice: r.source.Price != nil, HasCarbon: r.source.Carbon != nil}
	period := knowledge.Period{From: from}
	if m.HasPrice {
		period.Price = *r.source.Price
	}
	if m.HasCarbon {
		period.Carbon = *r.source.Carbon
	}
	if m.HasPrice || m.HasCarbon {
		m.Tariff = knowledge.Tariff{period}
	}
	return m
}

// include adds what one schedule gives. Each has 0 for the figure that another gives, so they add up.
func (m *Matched) include(s *schedule, one Matched) {
	m.HasPrice = m.HasPrice || s.hasPrice
	m.HasCarbon = m.HasCarbon || s.hasCarbon
	m.Currency = cmp.Or(m.Currency, s.currency)
	m.Warnings = append(m.Warnings, one.Warnings...)
	m.ends = append(m.ends, one.ends...)
	if len(m.Tariff) == 0 {
		m.Tariff = one.Tariff
		return
	}
	sum := slices.Concat(m.Tariff, one.Tariff)
	slices.SortFunc(sum, func(a, b knowledge.Period) int { return a.From.Compare(b.From) })
	sum = slices.CompactFunc(sum, func(a, b knowledge.Period) bool { return a.From.Equal(b.From) })
	for i, period := range sum {
		a, b := m.Tariff.Mean(period.From, period.From), one.Tariff.Mean(period.From, period.From)
		sum[i] = knowledge.Period{From: period.From, Price: a.Price + b.Price, Carbon: a.Carbon + b.Carbon}
	}
	m.Tariff = sum
}

func (s *schedule) match(span Span, start time.Time, mayRepeat bool) (Matched, error) {
	if s.repeatsDaily() {
		return s.repeat(span, start, int((span.To+csvtable.MaxRun)/csvtable.Day))
	}
	origin := s.originOf(span)
	var m Matched
	if mayRepeat && s.kind == csvtable.Dated {
		var err error
		s, m.Warnings, err = s.repeatedOver(origin+span.From, origin+span.To)
		if err != nil {
			return Matched{}, err
		}
	}
	if err := s.checkCover(span, origin); err != nil {
		return Matched{}, err
	}
	m.Warnings = append(m.Warnings, s.uncovered(span, origin)...)
	for _, r := range s.rows {
		m.add(r, start.Add(r.at-origin), start)
	}
	if until, ends := s.until(); ends {
		m.ends = []ending{{s.path, start.Add(until - origin)}}
	}
	return m, nil
}

// add appends a period, and drops the one before if that is over by the start or lasts no time.
func (m *Matched) add(r row, from, start time.Time) {
	if n := len(m.Tariff); n > 0 && (!from.After(start) || !from.After(m.Tariff[n-1].From)) {
		m.Tariff = m.Tariff[:n-1]
	}
	m.Tariff = append(m.Tariff, knowledge.Period{From: from, Price: r.price, Carbon: r.carbon})
}

// repeat unrolls times of day for some days, which go past the work if a queue can make a run longer. They
// are read on the workload's clock, unless the tariff names its zone and the workload has dates.
func (s *schedule) repeat(span Span, start time.Time, days int) (Matched, error) {
	begin := span.Origin.Date
	if begin.IsZero() {
		begin = start.Truncate(csvtable.Day).Add(span.Origin.Offset)
	} else if s.namesZone {
		begin = begin.In(s.zone)
	}
	if days*len(s.rows) > maxRepeats {
		return Matched{}, fmt.Errorf("%s: repeated over the run, it has more periods than the limit of %d",
			s.path, maxRepeats)
	}
	var m Matched
	for day := -2; day <= days; day++ { // the days before give the hours up to the first row
		midnight := midnightReading(begin).AddDate(0, 0, day)
		for _, r := range s.rows {
			at, _, _ := timetext.Instants(midnight.Add(r.at), begin.Location())
			m.add(r, start.Add(at.Sub(begin)), start)
		}
	}
	return m, nil
}

// midnightReading returns the start of a time's day as its clock shows it, as if that were UTC.
func midnightReading(at time.Time) time.Time {
	year, month, day := at.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// originOf returns the start of the run on the schedule's own clock.
func (s *schedule) originOf(span Span) time.Duration {
	date, offset := span.Origin.Date, span.Origin.Offset
	dated := !date.IsZero()
	switch {
	case s.kind == csvtable.Dated && dated:
		return time.Duration(date.UnixNano())
	case s.kind == csvtable.Dated && span.Origin.OfDay:
		return s.firstDayFor(span)
	case s.kind == csvtable.OfDay && dated: // the hours of several days, counted from the run's first midnight
		midnight, _, _ := timetext.Instants(midnightReading(date), date.Location())
		return date.Sub(midnight)
	case s.kind != csvtable.Dated && !dated:
		return offset
	default:
		return s.first()
	}
}

// firstDayFor puts a workload with times of day on the first day on which the schedule covers its first work.
func (s *schedule) firstDayFor(span Span) time.Duration {
	reading := midnightReading(s.date(s.first())).Add(span.Origin.Offset)
	at, _, _ := timetext.Instants(reading, s.zone)
	if at.Add(span.From).Before(s.date(s.first())) {
		at, _, _ = timetext.Instants(reading.Add(csvtable.Day), s.zone)
	}
	return time.Duration(at.UnixNano())
}

// checkCover refuses work before the first row. Where both files have dates, it also refuses work that
// begins after the last row has run out, or that goes on for a step or more after a regular series.
func (s *schedule) checkCover(span Span, origin time.Duration) error {
	from, to := origin+span.From, origin+span.To
	covered, end := s.first()-from < minPeriod, "on"
	if len(s.rows) > 1 {
		step, regular := s.step()
		until := s.last() + step
		end = "to " + s.format(until)
		if s.kind == csvtable.Dated && !span.Origin.Date.IsZero() {
			covered = covered && from < until && (!regular || to-until < step)
		}
	}
	if covered {
		return nil
	}
	return fmt.Errorf("%s does not cover the run: it is from %s %s, and the workload from %s to %s; "+
		"give rows for that period, or times of day without dates, which repeat daily",
		s.path, s.format(s.first()), end, s.format(from), s.format(to))
}

// uncovered warns of idle time before the first row, and of rows that a regular series lacks during the work.
func (s *schedule) uncovered(span Span, origin time.Duration) (warnings []string) {
	if lead := s.first() - origin; lead >= minPeriod {
		warnings = append(warnings, fmt.Sprintf("%s does not cover the first %s of the run, before any work arrives; "+
			"its first row holds for that time", s.path, length(lead)))
	}
	if len(s.rows) == 1 {
		return warnings
	}
	step, regular := s.step()
	lacking := s.lacking(origin, origin+span.To)
	if regular && lacking >= step {
		warnings = append(warnings, fmt.Sprintf("%s has a row every %s, but does not cover %s of the run; "+
			"the row before each gap holds", s.path, length(step), length(lacking)))
	}
	return warnings
}

func (s *schedule) date(at time.Duration) time.Time { return time.Unix(0, int64(at)).In(s.zone) }

func (s *schedule) format(at time.Duration) string {
	if s.kind != csvtable.Dated {
		return length(at)
	}
	return s.date(at).Format("2006-01-02 15:04 MST")
}

func length(d time.Duration) string { return duration.Format(d.Round(time.Minute)) }
