// Package tariff reads the price and the carbon of electricity over time, and matches them to a run.
package tariff

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
)

// schedule is a tariff as its file gives it, on the file's own clock.
type schedule struct {
	path     string
	warnings []string
	// filteredBy has the headers of [Source.Where] that the file has.
	filteredBy []string

	hasPrice, hasCarbon bool
	currency            string
	// rows are in order of time, and there is at least one.
	rows []row
	kind csvtable.TimeKind
	// zone is the clock that the times are written on, and namesZone says that the header gives it.
	zone      *time.Location
	namesZone bool
}

// row has the figures for a kilowatt-hour from some time on. While reading, an empty cell is NaN.
type row struct {
	at            time.Duration
	price, carbon float64
}

func (r row) sameFigures(other row) bool {
	return cmp.Compare(r.price, other.price) == 0 && cmp.Compare(r.carbon, other.carbon) == 0 // NaN equals NaN
}

// complete checks the rows and fills their empty cells. Blank counts the rows that had no figure.
func (s *schedule) complete(blank int) error {
	if len(s.rows) == 0 {
		return errors.New("no row has a price or a figure for carbon")
	}
	if gaps := s.gaps(); len(gaps) > 0 && gaps[0] < minPeriod {
		return fmt.Errorf("two rows are %s apart, and the least is a minute; "+
			"a plain number counts seconds, unless its column is named hour", gaps[0])
	}
	if s.kind == csvtable.OfDay && s.last() == csvtable.Day {
		if s.first() == time.Hour && len(s.rows) == 24 {
			return errors.New("hours 1 to 24 may name the start or the end of an hour; " +
				"number their starts, from 0 to 23")
		}
		if s.first() == 0 {
			s.rows = s.rows[:len(s.rows)-1] // 24:00 closes the day
		}
	}
	s.hasPrice = !math.IsNaN(s.rows[0].price)
	s.hasCarbon = !math.IsNaN(s.rows[0].carbon)
	heldPrices, err := s.fill("price", func(r *row) *float64 { return &r.price })
	if err != nil {
		return err
	}
	heldCarbon, err := s.fill("carbon", func(r *row) *float64 { return &r.carbon })
	if held := blank + heldPrices + heldCarbon; held > 0 {
		s.warnings = append(s.warnings,
			fmt.Sprintf("%s: where a figure is missing, the one before holds (%d)", s.path, held))
	}
	return err
}

// coversWholeDaysAsEnds reports whether the rows fill whole days only if each time ends its period, as
// in a file from 00:05 to 00:00. Some markets stamp them so, under a header that does not say it.
func (s *schedule) coversWholeDaysAsEnds() bool {
	if len(s.rows) < 24 {
		return false
	}
	isMidnight := func(at time.Duration) bool {
		return time.Unix(0, int64(at)).In(s.zone).Format(time.TimeOnly) == "00:00:00"
	}
	step, _ := s.step()
	return step <= time.Hour && isMidnight(s.first()-step) && isMidnight(s.rows[len(s.rows)-1].at)
}

// moveToStarts is for a file that stamps each period with its end, which is when the next one starts.
func (s *schedule) moveToStarts() {
	step, _ := s.step()
	for i := len(s.rows) - 1; i > 0; i-- {
		s.rows[i].at = s.rows[i-1].at
	}
	s.rows[0].at -= step
}

// fill gives an empty cell the figure before it, and a column that is empty throughout zeros.
func (s *schedule) fill(column string, cell func(*row) *float64) (held int, err error) {
	first := slices.IndexFunc(s.rows, func(r row) bool { return !math.IsNaN(*cell(&r)) })
	if first > 0 {
		return 0, fmt.Errorf("the earliest row has no %s, and later ones have; fill it in, or empty the column", column)
	}
	var before float64
	for i := range s.rows {
		figure := cell(&s.rows[i])
		if math.IsNaN(*figure) {
			*figure = before
			held++
		}
		before = *figure
	}
	if first < 0 {
		return 0, nil
	}
	return held, nil
}

func (s *schedule) first() time.Duration { return s.rows[0].at }

func (s *schedule) last() time.Duration { return s.rows[len(s.rows)-1].at }

func (s *schedule) repeatsDaily() bool {
	return s.kind == csvtable.OfDay && s.last()-s.first() < csvtable.Day
}

// gaps returns the times between successive rows, the shortest first.
func (s *schedule) gaps() []time.Duration {
	gaps := make([]time.Duration, len(s.rows)-1)
	for i := range gaps {
		gaps[i] = s.rows[i+1].at - s.rows[i].at
	}
	slices.Sort(gaps)
	return gaps
}

// step returns how long the last of several rows can be taken to hold. In a regular series, such as a
// market's hours, that is the usual gap. In a list of changes it is the longest.
func (s *schedule) step() (step time.Duration, regular bool) {
	gaps := s.gaps()
	quarter := len(gaps) / 4
	if len(gaps) > 1 && gaps[quarter] == gaps[len(gaps)-1-quarter] {
		return gaps[quarter], true
	}
	return gaps[len(gaps)-1], false
}

// until returns when the last row runs out. A lone row never does.
func (s *schedule) until() (at time.Duration, ends bool) {
	if len(s.rows) == 1 {
		return 0, false
	}
	step, _ := s.step()
	return s.last() + step, true
}

// lacking returns how much of a span falls in the gaps of a regular series. A run of equal gaps
// is no lack but another step, as where a market went from hours to quarters of an hour.
func (s *schedule) lacking(from, to time.Duration) (total time.Duration) {
	step, _ := s.step()
	gapAfter := func(i int) time.Duration {
		if i < 0 || i+1 >= len(s.rows) {
			return 0
		}
		return s.rows[i+1].at - s.rows[i].at
	}
	for i, next := range s.rows[1:] {
		if gap := gapAfter(i); gap != gapAfter(i-1) && gap != gapAfter(i+1) {
			total += max(min(next.at, to)-max(s.rows[i].at+step, from), 0)
		}
	}
	return total
}
