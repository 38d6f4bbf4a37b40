package tariff

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// A live loop is told of the rates from daysBehind the present day, for what it would have
	// saved, to daysAhead of it, for tasks that may wait.
	daysBehind, daysAhead = 2, 8
	// maxLivePeriods keeps the event under the size that the loop takes.
	maxLivePeriods = 6000
)

// CheckLive refuses rates whose times cannot be put on the calendar.
func (r *Rates) CheckLive() error {
	for _, s := range r.schedules {
		if s.kind != csvtable.Dated && !s.repeatsDaily() {
			return fmt.Errorf("%s counts from the start of a run, and a live loop needs dates or times of day", s.path)
		}
	}
	return nil
}

// Around returns the rates of the days round a time. They are the same all day long in UTC, which
// is also the clock of times of day that name none. After a file has run out, the mean of its last week holds.
func (r *Rates) Around(now time.Time) (Matched, error) {
	if err := r.CheckLive(); err != nil {
		return Matched{}, err
	}
	from := now.UTC().Truncate(csvtable.Day).Add(-daysBehind * csvtable.Day)
	all := r.flat(from)
	for _, s := range r.schedules {
		one, err := s.around(from)
		if err != nil {
			return Matched{}, err
		}
		all.include(s, one)
	}
	all.Tariff = all.Tariff[:min(len(all.Tariff), maxLivePeriods)]
	return all, nil
}

func (s *schedule) around(from time.Time) (Matched, error) {
	const days = daysBehind + daysAhead
	if s.repeatsDaily() {
		return s.repeat(Span{Origin: csvtable.Origin{Date: from}}, from, days)
	}
	var m Matched
	first := time.Duration(from.UnixNano())
	last := first + days*csvtable.Day
	for _, r := range s.rows[s.indexAt(first) : s.indexAt(last)+1] {
		m.add(r, s.date(r.at).UTC(), from)
	}
	if until, ends := s.until(); ends && until <= last {
		m.add(s.mean(max(until-week, s.first()), until), s.date(until).UTC(), from)
	}
	return m, nil
}

// mean returns a row with the mean figures of a stretch.
func (s *schedule) mean(from, to time.Duration) row {
	var periods knowledge.Tariff
	for _, r := range s.rows[s.indexAt(from):] {
		periods = append(periods, knowledge.Period{From: s.date(r.at), Price: r.price, Carbon: r.carbon})
	}
	mean := periods.Mean(s.date(from), s.date(to))
	return row{price: mean.Price, carbon: mean.Carbon}
}

// Covers returns an error that names each file which has not begun by a time, or has run out.
func (r *Rates) Covers(now time.Time) error {
	var faults []string
	for _, s := range r.schedules {
		at := time.Duration(now.UnixNano())
		switch until, ends := s.until(); {
		case s.kind != csvtable.Dated:
		case at < s.first():
			faults = append(faults, fmt.Sprintf("%s begins only at %s, and its first row holds until then",
				s.path, s.format(s.first())))
		case ends && at >= until:
			faults = append(faults, fmt.Sprintf("%s ran out at %s, and the mean of its last week holds since",
				s.path, s.format(until)))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

// Until returns when the first of the files runs out, or zero if none does.
func (r *Rates) Until() (first time.Time) {
	for _, s := range r.schedules {
		until, ends := s.until()
		if s.kind == csvtable.Dated && ends {
			first = instant.FirstDue(first, s.date(until))
		}
	}
	return first
}
