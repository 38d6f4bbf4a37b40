package tariff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
)

const (
	week = 7 * csvtable.Day
	// year keeps both the weekday and, nearly, the season.
	year = 52 * week
	// queueMargin is how far past the work a tariff is repeated, since waiting makes a run longer.
	queueMargin = 4 * week
)

// cycleOf returns the longest stretch that fits in a length, and repeats on the same weekday or time of day.
func cycleOf(length time.Duration) (cycle time.Duration, keeps string) {
	switch {
	case length >= year:
		return year, "season, weekday and time of day"
	case length >= week:
		return length.Truncate(week), "weekday and time of day"
	case length >= csvtable.Day:
		return length.Truncate(csvtable.Day), "time of day"
	default:
		return length, "order"
	}
}

// repeatedOver returns a schedule with dates that covers a span. Before its own rows come copies of its
// first cycle, and after them copies of its last.
func (s *schedule) repeatedOver(from, to time.Duration) (_ *schedule, warnings []string, err error) {
	until, ends := s.until()
	if from >= s.first() && (to <= until || !ends) {
		return s, nil, nil
	}
	longer := *s
	if !ends {
		longer.rows = []row{{at: from, price: s.rows[0].price, carbon: s.rows[0].carbon}}
		return &longer, []string{s.path + " has one row, which is used for the time before it too"}, nil
	}
	cycle, keeps := cycleOf(until - s.first())
	step, _ := s.step()
	if (to+queueMargin-from)/min(step, cycle) > maxRepeats/4 {
		return nil, nil, fmt.Errorf("%s: repeated over the run, it has more periods than the limit of %d",
			s.path, maxRepeats/4)
	}
	to += queueMargin
	longer.rows = nil
	for back := (s.first() - from + cycle - 1).Truncate(cycle); back > 0 && s.first()-back < to; back -= cycle {
		longer.rows = append(longer.rows, s.copyOf(s.first(), cycle, -back)...)
	}
	if s.first() < to && until > from {
		longer.rows = append(longer.rows, s.rows...)
	}
	for ahead := max(from-until, 0).Truncate(cycle); until+ahead < to; ahead += cycle {
		longer.rows = append(longer.rows, s.copyOf(until-cycle, cycle, ahead+cycle)...)
	}
	warning := fmt.Sprintf("%s is from %s to %s, so it is repeated over the rest of the history, with the same %s",
		s.path, s.format(s.first()), s.format(until), keeps)
	return &longer, []string{warning}, nil
}

// copyOf returns the rows of a stretch, moved in time. The first is at the stretch's start.
func (s *schedule) copyOf(from, length, shift time.Duration) []row {
	rows := slices.Clone(s.rows[s.indexAt(from) : s.indexAt(from+length-1)+1])
	rows[0].at = from
	for i := range rows {
		rows[i].at += shift
	}
	return rows
}

// indexAt returns the index of the row that is in force at a time.
func (s *schedule) indexAt(at time.Duration) int {
	i, exact := slices.BinarySearchFunc(s.rows, at, func(r row, at time.Duration) int { return cmp.Compare(r.at, at) })
	if exact {
		return i
	}
	return max(i-1, 0)
}
