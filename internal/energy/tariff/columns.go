package tariff

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/timetext"
)

// The words by which headers say what a column holds, in the languages of the larger markets.
var (
	startWords = strings.Fields("start from begin beginning starting von anfang beginn début inicio fra från van")
	endWords   = strings.Fields("end to until ending bis ende fin til till tot")
	timeWords  = strings.Fields("time datetime timestamp mtu period interval uhrzeit zeit zeitstempel tid tijd")
	hourWords  = strings.Fields("hour hours stunde heure hora ora uur")
	dateWords  = strings.Fields("date day datum tag fecha data dato")

	priceWords = strings.Fields(
		"price prices preis prix precio prezzo preço pris prijs cena hinta spot spotprice auction auktion lmp lbmp rrp")
	carbonWords = strings.Fields("carbon co2 co₂ emission emissions")
)

var (
	periodField = csvfile.Field{
		Role:      "time",
		Names:     slices.Concat([]string{"time", "from", "start", "hour"}, csvtable.Time.Names),
		Resembles: func(header string) bool { return timeRank(header) != noTime },
		Units:     csvfile.Seconds,
	}
	dateField  = csvfile.Field{Role: "date"}
	priceField = csvfile.Field{
		Role:      "price",
		Names:     []string{"price", "cost", "tariff"},
		Resembles: resemblesPrice,
		Units:     csvfile.Price,
	}
	carbonField = csvfile.Field{
		Role:      "carbon",
		Names:     []string{"carbon", "carbon_intensity", "co2", "co2_intensity", "gco2", "intensity"},
		Resembles: resemblesCarbon,
		Units:     csvfile.Carbon,
	}
	currencyField = csvfile.Field{Names: []string{"currency", "währung", "devise", "valuta", "moneda"}}
	unitField     = csvfile.Field{Names: []string{"unit", "units", "uom", "price_unit", "unit_of_measure", "einheit"}}
)

func hasWord(header string, words ...string) bool {
	name, _ := csvfile.CutBrackets(header)
	return slices.ContainsFunc(csvfile.Words(name), func(word string) bool { return slices.Contains(words, word) })
}

// isRate reports whether a symbol is one of some units, and is for an amount of energy.
func isRate(symbol string, units csvfile.Units) bool {
	return units.Has(symbol) && strings.Contains(symbol, "/")
}

// headsRate reports whether a header has such a unit, or is nothing but one.
func headsRate(header string, units csvfile.Units) bool {
	_, symbol := units.Cut(header)
	return isRate(symbol, units) || isRate(csvfile.Symbol(header), units)
}

// isBareValue reports whether a header leaves it to a column of units to say what its figures are.
func isBareValue(header string) bool { return csvfile.Key(header) == "value" }

func resemblesPrice(header string) bool {
	if hasWord(header, carbonWords...) { // the price of a tonne, or a tax
		return false
	}
	return hasWord(header, priceWords...) || headsRate(header, csvfile.Price) || isBareValue(header)
}

func resemblesCarbon(header string) bool {
	_, symbol := csvfile.Carbon.Cut(header)
	isSpecific := hasWord(header, "intensity") || csvfile.Carbon.Has(symbol)
	return hasWord(header, carbonWords...) && isSpecific || headsRate(header, csvfile.Carbon) || isBareValue(header)
}

// timeFit is how well a header fits the start of a period. The lowest wins.
type timeFit int

const (
	plainTime timeFit = iota
	startTime
	someTime
	hourNumber
	dateAlone
	endTime
	noTime
)

func timeRank(header string) timeFit {
	name, _ := csvfile.Seconds.Cut(header)
	key := csvfile.Key(name)
	switch {
	case key == "time":
		return plainTime
	case hasWord(header, "update", "updated", "created", "published"):
		return noTime
	case hasWord(header, startWords...), strings.Contains(key, "starttime"):
		return startTime
	case hasWord(header, endWords...), strings.Contains(key, "endtime"):
		return endTime
	case hasWord(header, timeWords...), key == "ts":
		return someTime
	case hasWord(header, hourWords...):
		return hourNumber
	case hasWord(header, dateWords...), strings.HasSuffix(key, "date"):
		return dateAlone
	default:
		return noTime
	}
}

// sample is what the first rows show of a column.
type sample struct {
	// first is its first cell that is not empty, and hasValue says that some cell is a number or a time.
	first    string
	hasValue bool
	// has0 and has24 tell hours that are numbered from 0 from those numbered from 1.
	has0, has24 bool
}

func (s sample) isDate() bool {
	if strings.Contains(s.first, ":") || !strings.ContainsAny(s.first, "-/. ") {
		return false
	}
	_, err := timetext.Parse(s.first)
	return err == nil || strings.Count(s.first, "/") == 2 || strings.Count(s.first, "-") == 2
}

// isText reports whether the column holds words, such as a zone's name.
func (s sample) isText() bool { return s.first != "" && !s.hasValue }

func samplesOf(table *csvtable.Table) []sample {
	samples := make([]sample, len(table.Header()))
	for row := range table.Ahead() {
		for i := range samples {
			s := &samples[i]
			if csvfile.NoFigure(row[i]) {
				continue
			}
			if !s.hasValue && (s.first == "" || strings.ContainsAny(row[i], "0123456789")) {
				s.first = row[i]
				s.hasValue = csvfile.IsValue(row[i])
			}
			s.has0 = s.has0 || row[i] == "0" || row[i] == "00"
			s.has24 = s.has24 || row[i] == "24"
		}
	}
	return samples
}

// findColumns reads the header, and gives each column its meaning.
func (r *reader) findColumns() (err error) {
	const advice = "a tariff has the columns time, and price or carbon or both, " +
		"and --column ROLE=HEADER names one of another name"
	if err := r.ReadFields(periodField, csvfile.Either(priceField, carbonField)); err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	r.samples = samplesOf(r.Table)
	r.currency = r.Use(currencyField)
	r.unit = r.Use(unitField)
	r.price, err = r.useFigures(priceField)
	if err != nil {
		return err
	}
	r.carbon, err = r.useFigures(carbonField)
	if err != nil {
		return err
	}
	if !r.price.Found() && !r.carbon.Found() {
		return fmt.Errorf("the header has no column price; %s", advice)
	}
	if err := r.useTimes(); err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	for _, i := range r.Unused() {
		if r.samples[i].isText() {
			r.labels = append(r.labels, i)
		}
		// Only a column of figures can be a misspelt price, and worth a warning.
		if !r.samples[i].hasValue || timeRank(r.Header()[i]) != noTime {
			r.Used = append(r.Used, i)
		}
	}
	if r.currency.Found() {
		r.labels = append(r.labels, r.currency.Index)
	}
	return nil
}

// useFigures chooses among the columns that could be a field's. One without figures is passed over
// if another has some, as exports keep the columns of markets that were not asked for.
func (r *reader) useFigures(field csvfile.Field) (csvfile.Match, error) {
	candidates := r.FindAll(field)
	if !r.Assigned(field) {
		candidates = slices.DeleteFunc(candidates, func(m csvfile.Match) bool { return !r.mayHold(field, m) })
	}
	isEmpty := func(m csvfile.Match) bool { return !r.samples[m.Index].hasValue }
	if filled := slices.DeleteFunc(slices.Clone(candidates), isEmpty); len(filled) > 0 {
		candidates = filled
	}
	column, err := r.ChooseOne(field, candidates)
	r.Used = append(r.Used, column.Index)
	return column, err
}

func (r *reader) mayHold(field csvfile.Field, m csvfile.Match) bool {
	if isBareValue(r.Header()[m.Index]) {
		return r.unit.Found() && isRate(csvfile.Symbol(r.samples[r.unit.Index].first), field.Units) ||
			isRate(m.Unit, field.Units)
	}
	return !m.Loose || !r.samples[m.Index].isText()
}

// useTimes chooses the column in which periods start, and that of their dates if they stand apart.
func (r *reader) useTimes() error {
	column := r.Find(periodField)
	if !r.Assigned(periodField) {
		column = r.bestTimes()
	}
	if !column.Found() {
		return errors.New("the header has no column time")
	}
	header, sample := r.Header()[column.Index], r.samples[column.Index]
	r.inHours = hasWord(header, hourWords...) && len(sample.first) <= len("00:00:00")
	if r.inHours {
		column.Unit = "h"
	}
	date := r.datesBeside(column)
	r.times = r.UseTimesIn(column, date)
	r.atEnds = timeRank(header) == endTime && !r.Assigned(periodField) || hasWord(header, "end", "ending")
	r.atEnds = r.atEnds && !hasWord(header, startWords...)
	r.mayBeEnds = !r.Assigned(periodField) && !r.inHours && !hasWord(header, startWords...) &&
		!strings.Contains(sample.first, " - ")
	if r.inHours && (r.atEnds || date.Found() && sample.has24 && !sample.has0) {
		r.times.HoursEnd = true
		r.atEnds = false
	}
	return nil
}

// bestTimes prefers times to dates alone, then goes by the header, and among equals takes one with a zone.
func (r *reader) bestTimes() csvfile.Match {
	var candidates []csvfile.Match
	for i, header := range r.Header() {
		isFree := !slices.Contains(r.Used, i) && i != r.Find(dateField).Index
		isNamed := timeRank(header) < someTime
		if isFree && timeRank(header) != noTime && (isNamed || !r.samples[i].isText()) {
			candidates = append(candidates, r.At(i, csvfile.Seconds))
		}
	}
	if len(candidates) == 0 {
		return r.Find(dateField)
	}
	last := func(condition bool) int {
		if condition {
			return 1
		}
		return 0
	}
	order := func(m csvfile.Match) []int {
		header, sample := r.Header()[m.Index], r.samples[m.Index]
		zone, _ := csvtable.ZoneIn(header, r.UnitBelow(m.Index))
		rank := timeRank(header)
		isDateAlone := sample.isDate() ||
			rank == endTime && !hasWord(header, hourWords...) && !strings.Contains(sample.first, ":")
		return []int{last(!sample.hasValue), last(isDateAlone), int(rank), last(zone == nil), m.Index}
	}
	return slices.MinFunc(candidates, func(a, b csvfile.Match) int { return slices.Compare(order(a), order(b)) })
}

// datesBeside finds the column of dates, which may have no name, for a column that has none of its own.
func (r *reader) datesBeside(times csvfile.Match) csvfile.Match {
	if r.Assigned(dateField) {
		return r.Find(dateField)
	}
	for i, header := range r.Header() {
		isNamed := header == "" || hasWord(header, dateWords...) || timeRank(header) == dateAlone
		if i != times.Index && isNamed && (r.samples[i].isDate() || csvfile.Key(header) == "date") {
			return r.At(i, nil)
		}
	}
	return csvfile.Match{Index: -1}
}
