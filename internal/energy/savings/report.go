package savings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/instant"
)

// The names of two rows that are no day, month or group.
const (
	undatedRow = "(undated)"
	noGroupRow = "(no group)"
)

// Report is what was saved in a period.
type Report struct {
	// Since and Until are in the Zone. The period ends just before Until.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Zone  string    `json:"zone"`
	By    By        `json:"by"`
	// GroupBy is the label that gives the groups, in a report by group.
	GroupBy  string `json:"group_by,omitempty"`
	Baseline string `json:"baseline"`
	// WatchedHours is for how much of the period the loop was running.
	WatchedHours float64 `json:"watched_hours"`
	Total        Figures `json:"total"`
	// Rows add up to the total. Days and months are in their order, and groups by their saving.
	Rows []Row `json:"rows"`
	// Notes are sentences on what the figures leave out or assume.
	Notes []string `json:"notes"`
}

// Row is the figures of a day, a month or a group.
type Row struct {
	Name string `json:"name"`
	Figures
}

// Report answers a question. An error says what is wrong with the question.
func (s *Savings) Report(question Question, now time.Time) (*Report, error) {
	asked, err := question.read(s.Ledger.Zone, now)
	if err != nil {
		return nil, err
	}
	until := instant.Earlier(cmp.Or(asked.until, now), now)
	since := cmp.Or(asked.since, instant.Earlier(s.Ledger.start(), until))
	switch {
	case asked.by != "":
	case until.Sub(since) > longestByDay:
		asked.by = ByMonth
	default:
		asked.by = ByDay
	}
	sum := &summation{scope: asked, rows: map[string]*tally{}}
	sum.addUndated(s.Ledger.closed.Undated)
	for _, e := range s.Ledger.entries() {
		sum.addEntry(e)
	}
	report := &Report{
		Since: since.In(asked.zone), Until: until.In(asked.zone), Zone: asked.zone.String(),
		By: asked.by, Baseline: Baseline, WatchedHours: sum.watched.Hours(),
		Total: figuresOf(sum.total), Rows: sum.sortedRows(), Notes: sum.notes(until.Sub(since)),
	}
	if asked.by == ByGroup {
		report.GroupBy = s.Ledger.GroupBy
	}
	if len(report.Rows) == 1 && report.Rows[0].Name == noGroupRow {
		const format = "None of these hosts has the label %q. savings.group_by in the config names another."
		report.Notes = append(report.Notes, fmt.Sprintf(format, report.GroupBy))
	}
	return report, nil
}

// summation adds a ledger's entries up for one report.
type summation struct {
	scope
	total   tally
	rows    map[string]*tally
	watched time.Duration
	// divided says that an entry was divided, between rows or at a bound of the period.
	divided bool
	// undated is the entry without dates if the period meets it, and withUndated says that it is counted.
	undated     *entry
	withUndated bool
}

func (s *summation) row(name string) *tally {
	if s.rows[name] == nil {
		s.rows[name] = new(tally)
	}
	return s.rows[name]
}

// addUndated counts that entry whole or not at all, since nothing says when in its time the hosts slept.
func (s *summation) addUndated(undated *entry) {
	if undated == nil {
		return
	}
	from, to, overlaps := s.overlap(undated)
	if !overlaps {
		return
	}
	s.undated = undated
	s.withUndated = from.Equal(undated.From) && to.Equal(undated.To)
	if s.withUndated {
		s.total.add(undated.total())
		s.row(undatedRow).add(undated.total())
	}
}

func (s *summation) addEntry(e *entry) {
	from, to, overlaps := s.overlap(e)
	if !overlaps {
		return
	}
	if e.From.Equal(e.To) {
		s.addPart(e, from, 0, 1)
		return
	}
	share := func(at time.Time) float64 { return float64(at.Sub(e.From)) / float64(e.To.Sub(e.From)) }
	for from.Before(to) {
		end := instant.Earlier(to, nextDay(from, s.zone))
		s.addPart(e, from, share(from), share(end))
		from = end
	}
}

// addPart counts an entry from one share of its time to another. That part lies within the day of a time.
func (s *summation) addPart(e *entry, day time.Time, from, to float64) {
	s.watched += time.Duration(float64(e.Watched.Duration()) * (to - from))
	s.divided = s.divided || to-from < 1 && len(e.Groups) > 0
	var row *tally
	switch s.by {
	case ByDay:
		row = s.row(dateOf(day, s.zone))
	case ByMonth:
		row = s.row(day.In(s.zone).Format("2006-01"))
	default:
	}
	for group, amounts := range e.byGroup() {
		if s.by == ByGroup {
			row = s.row(cmp.Or(group, noGroupRow))
		}
		part := amounts.between(from, to)
		row.add(part)
		s.total.add(part)
	}
}

func (s *summation) sortedRows() []Row {
	rows := []Row{}
	for _, name := range slices.Sorted(maps.Keys(s.rows)) {
		rows = append(rows, Row{name, figuresOf(*s.rows[name])})
	}
	if s.by == ByGroup {
		slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(b.KWh, a.KWh) })
	}
	return rows
}

// notes returns the sentences that say what the figures leave out or assume, for a period of some length.
func (s *summation) notes(length time.Duration) []string {
	// A restart, or a tariff that came a moment after the first sleep, is worth no note.
	const shortGap, mostOfIt = 5 * time.Minute, 0.999
	notes := []string{}
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if s.undated != nil {
		saved := s.undated.total()
		what := fmt.Sprintf("An earlier release counted %s kWh from %s to %s, without days, groups or costs.",
			Amount(saved.kWh()), dateOf(s.undated.From, s.zone), dateOf(s.undated.To, s.zone))
		if s.withUndated {
			note("%s They are the row %s.", what, undatedRow)
		} else {
			note("%s They are left out, since the period does not cover all of that time.", what)
		}
		from, to, _ := s.overlap(s.undated)
		length -= to.Sub(from)
	}
	if unseen := length - s.watched; unseen > shortGap {
		note("The ledger has no record of %s of the period's hours, as when the loop is down. They count as no saving.",
			humantext.Decimal(unseen.Hours(), 1))
	}
	total := s.total
	if total.PricedHours > 0 && total.PricedHours < mostOfIt*total.HostHours {
		note("The money covers %.1f %% of the sleep. No tariff gave a price for the rest.",
			100*total.PricedHours/total.HostHours)
	}
	if total.CarbonHours > 0 && total.CarbonHours < mostOfIt*total.HostHours {
		note("The CO2 covers %.1f %% of the sleep. No tariff gave the carbon for the rest.",
			100*total.CarbonHours/total.HostHours)
	}
	if total.Guessed > 0 {
		note("%.0f %% of the saving rests on watts that are guessed from the hosts' cores. "+
			"Meters, or power_models in the config, would make it firmer.", min(100*total.Guessed/total.Sleep, 100))
	}
	if s.divided {
		note("The ledger keeps hours for a week, and then days in the config's time zone. " +
			"This report cuts through some, and divides those in proportion to time.")
	}
	return notes
}
