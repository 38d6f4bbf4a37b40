package tariff

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Source says where price and carbon come from, and what the files do not say of themselves.
type Source struct {
	// Paths are CSVs of times, each with a price or carbon or both. Those that have the same are joined by date.
	Paths []string
	// Price and Carbon, unless nil, hold at all times. They are for a kilowatt-hour, and carbon is in grams.
	Price, Carbon *float64

	// Columns gives the header of the column for each of some roles: time, date, price and carbon.
	Columns map[string]string
	// Where keeps the rows that have a text under a header, in the files that have that header.
	Where map[string]string
	// PricePer is kWh, MWh or a whole unit such as ct/kWh, for prices that name no unit of energy.
	PricePer string
	// Zone is the clock of times that name none, and Dates a [csvtable.DateOrder].
	Zone, Dates string

	// Repeat lays a tariff with dates over the parts of a run that it does not cover.
	Repeat bool
}

// hints are those of a [Source], checked, for one file.
type hints struct {
	columns, where map[string]string
	// pricePer is a symbol of [csvfile.Price].
	pricePer, pricePerAsWritten string
	zone                        *time.Location
	dateOrder                   csvtable.DateOrder
}

// Rates are the price and the carbon that a source gives.
type Rates struct {
	// Warnings tell the user what is left out, or was filled in.
	Warnings []string

	source Source
	// schedules has at most one with a price, and one with carbon.
	schedules []*schedule
}

// Check reports what is wrong with a source, without reading its files.
func (s Source) Check() error {
	_, err := s.hints()
	switch hasHints := len(s.Columns)+len(s.Where) > 0 || s.PricePer != "" || s.Zone != "" || s.Dates != ""; {
	case err != nil:
		return err
	case hasHints && len(s.Paths) == 0:
		return errors.New("--price-per, and --column for price or carbon, need --prices FILE, " +
			"as do --prices-where, --prices-zone and --prices-dates")
	case s.Price != nil && !(math.Abs(*s.Price) <= maxRate):
		return fmt.Errorf("--price %v: give what a kWh costs, such as 0.25", *s.Price)
	case s.Carbon != nil && !(*s.Carbon >= 0 && *s.Carbon <= maxRate):
		return fmt.Errorf("--carbon %v: give the grams of CO2 for a kWh, such as 300", *s.Carbon)
	default:
		return nil
	}
}

func (s Source) hints() (h hints, err error) {
	h = hints{
		columns: s.Columns, where: s.Where, dateOrder: csvtable.DateOrder(strings.ToLower(s.Dates)),
		pricePer: csvfile.Symbol(s.PricePer), pricePerAsWritten: s.PricePer,
	}
	isUnit := csvfile.Price.Has(h.pricePer) && csvfile.NamesEnergy(h.pricePer)
	if s.PricePer != "" && !isUnit {
		return h, fmt.Errorf("--price-per %s: give kWh or MWh, or a unit such as ct/kWh", humantext.Quote(s.PricePer))
	}
	if !slices.Contains([]csvtable.DateOrder{"", csvtable.DayFirst, csvtable.MonthFirst}, h.dateOrder) {
		return h, fmt.Errorf("--prices-dates %s: give %s or %s",
			humantext.Quote(s.Dates), csvtable.DayFirst, csvtable.MonthFirst)
	}
	if s.Zone != "" {
		h.zone, err = csvtable.ParseZone(s.Zone)
		if err != nil {
			return h, fmt.Errorf("--prices-zone: %w", err)
		}
	}
	return h, nil
}

// Load reads a source. One that gives nothing has rates that match any run with no tariff.
func Load(source Source) (*Rates, error) {
	if err := source.Check(); err != nil {
		return nil, err
	}
	hints, _ := source.hints() // checked above
	rates := &Rates{source: source}
	unusedFilters := maps.Clone(source.Where)
	for _, path := range source.Paths {
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		hints.columns = source.columnsFor(path)
		read, err := parse(path, text, hints)
		if err != nil {
			return nil, err
		}
		if err := rates.add(read); err != nil {
			return nil, err
		}
		for _, header := range read.filteredBy {
			delete(unusedFilters, header)
		}
	}
	if len(unusedFilters) > 0 {
		return nil, fmt.Errorf("--prices-where: there is no column %s in %s",
			humantext.Quote(slices.Min(slices.Collect(maps.Keys(unusedFilters)))), strings.Join(source.Paths, " or "))
	}
	return rates, nil
}

// columnsFor leaves out the headers that are meant for another of the files.
func (s Source) columnsFor(path string) map[string]string {
	columns := maps.Clone(s.Columns)
	if len(s.Paths) == 1 {
		return columns
	}
	maps.DeleteFunc(columns, func(_, header string) bool {
		has := func(path string) bool { return csvtable.HasColumn(path, header) }
		return !has(path) && slices.ContainsFunc(s.Paths, has)
	})
	return columns
}

func (r *Rates) add(read *schedule) error {
	r.Warnings = append(r.Warnings, read.warnings...)
	switch {
	case read.hasPrice && r.source.Price != nil:
		return fmt.Errorf("%s has prices, and there is a flat price too: give one of them", read.path)
	case read.hasCarbon && r.source.Carbon != nil:
		return fmt.Errorf("%s has carbon, and there is a flat figure too: give one of them", read.path)
	}
	for _, known := range r.schedules {
		if known.hasPrice && read.hasPrice || known.hasCarbon && read.hasCarbon {
			return known.join(read)
		}
	}
	r.schedules = append(r.schedules, read)
	return nil
}

// join adds the rows of another period, as markets export a year to a file.
func (s *schedule) join(other *schedule) error {
	isAlike := s.hasPrice == other.hasPrice && s.hasCarbon == other.hasCarbon
	switch {
	case !isAlike || s.kind != csvtable.Dated || other.kind != csvtable.Dated:
		return fmt.Errorf("%s and %s both give the price, or both the carbon; "+
			"to be joined, they need dates and the same figures", s.path, other.path)
	case s.currency != "" && other.currency != "" && s.currency != other.currency:
		return fmt.Errorf("%s is in %s, and %s in %s", s.path, s.currency, other.path, other.currency)
	}
	rows := slices.Concat(s.rows, other.rows)
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.at, b.at) })
	for i, next := range rows[1:] {
		if next.at == rows[i].at && !next.sameFigures(rows[i]) {
			return fmt.Errorf("%s and %s have other figures for %s", s.path, other.path, s.format(next.at))
		}
	}
	s.rows = slices.CompactFunc(rows, func(a, b row) bool { return a.at == b.at })
	s.path += " with " + other.path
	s.currency = cmp.Or(s.currency, other.currency)
	return nil
}
