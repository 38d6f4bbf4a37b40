package tariff

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/currency"

	"github.com/mapek-project/mapek/internal/base/csvfile"
)

// maxPlausibleKWhPrice lies between the usual prices of a kWh and of a MWh, in euros, dollars or pounds.
const maxPlausibleKWhPrice = 5

// readPrice returns a price for a kilowatt-hour. Markets quote theirs for a megawatt-hour, and
// often head them with the currency alone or with no unit, so such a header is not guessed at.
func (r *reader) readPrice() (float64, error) {
	price, symbol, err := r.Measure(r.withRowUnit(r.price))
	switch per := r.hints.pricePer; {
	case err != nil:
		return 0, err
	case csvfile.NamesEnergy(symbol):
	case per != "" && symbol != "":
		price *= csvfile.Price[energyOf(per)]
	case per != "":
		price *= csvfile.Price[per]
	case r.price.Unit != "" || r.price.Loose:
		return 0, r.InColumn(r.price, errors.New(
			"the header does not say what the price is for; give --price-per kWh or --price-per MWh"))
	default:
		r.unitless++
	}
	if len(r.rows) == 0 {
		r.currencyName = r.findCurrency()
	}
	return price, r.CheckRange(r.price, price, -maxRate, maxRate)
}

// withRowUnit gives a column the unit that stands in the current row, if its header names no energy.
func (r *reader) withRowUnit(column csvfile.Match) csvfile.Match {
	if !r.unit.Found() || csvfile.NamesEnergy(column.Unit) {
		return column
	}
	symbol := csvfile.Symbol(r.Cell(r.unit))
	if column.Unit != "" && column.Units.Has(column.Unit+"/"+symbol) {
		symbol = column.Unit + "/" + symbol
	}
	if column.Units.Has(symbol) {
		column.Unit = symbol
	}
	return column
}

// energyOf returns "mwh" for "currency/mwh".
func energyOf(symbol string) string { return symbol[strings.LastIndex(symbol, "/")+1:] }

// warnOfLikelyMWh warns of prices that were taken to be for a kilowatt-hour, and look like a market's.
func (r *reader) warnOfLikelyMWh(rows []row) {
	if r.unitless < len(rows) {
		return
	}
	prices := make([]float64, len(rows))
	for i, each := range rows {
		prices[i] = each.price
	}
	slices.Sort(prices)
	if median := prices[len(prices)/2]; median > maxPlausibleKWhPrice {
		r.Warn("prices such as %v are taken to be for a kWh; --price-per MWh, or ct/kWh, says otherwise", median)
	}
}

// findCurrency returns the code or the sign that the header, the current row or the user gives, if any.
func (r *reader) findCurrency() string {
	var inHeader string
	if r.price.Unit != "" {
		inHeader = currencyIn(r.Header()[r.price.Index] + " " + r.UnitBelow(r.price.Index))
	}
	return cmp.Or(inHeader, currencyIn(r.Cell(r.currency)), currencyIn(r.Cell(r.unit)),
		currencyIn(r.Cell(r.price)), currencyIn(r.hints.pricePerAsWritten))
}

// currencyIn looks from the end of a text, where its unit is, since some words are also codes.
func currencyIn(text string) string {
	for _, word := range slices.Backward(csvfile.Words(text)) {
		if unit, err := currency.ParseISO(word); err == nil && word != "all" {
			return unit.String()
		}
	}
	switch lower := strings.ToLower(text); {
	case strings.Contains(text, "€"), strings.Contains(lower, "euro"):
		return "EUR"
	case strings.Contains(text, "£"), strings.Contains(lower, "p/kwh"), strings.Contains(lower, "pence"):
		return "GBP"
	case strings.Contains(text, "$"):
		return "$"
	default:
		return ""
	}
}
