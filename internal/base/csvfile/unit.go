package csvfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/currency"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Units are the units of one quantity. Each symbol, as [Symbol] spells it, has the factor that
// turns it into the unit that the program computes in.
type Units map[string]float64

// The quantities that files hold.
var (
	Percent   = Units{"%": 1, "fraction": 100}
	Fraction  = Units{"fraction": 1, "%": 0.01}
	MIPS      = Units{"mips": 1, "mhz": 1, "ghz": 1000}
	Cores     = Units{"cores": 1, "millicores": 1e-3, "m": 1e-3, "nanocores": 1e-9}
	Seconds   = Units{"us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "m": 60, "h": 3600, "d": 86_400}
	Watts     = Units{"w": 1, "kw": 1000, "milliwatts": 1e-3, "microwatts": 1e-6}
	Megabytes = Units{
		"bytes": 1.0 / (1 << 20), "kb": 1.0 / 1024, "mb": 1, "gb": 1024, "tb": 1 << 20,
		"k": 1.0 / 1024, "m": 1, "g": 1024, "t": 1 << 20,
	}
	// Price is in a currency for a kilowatt-hour. See [NamesEnergy] for a symbol that is money alone.
	Price = Join(perEnergy(money), money, energies)
	// Carbon is in grams of CO2 for a kilowatt-hour.
	Carbon = Join(perEnergy(grams), Units{"g": 1, "kg": 1000}, energies)
)

const (
	anyCurrency = "currency"
	maxUnitSize = 40 // bytes
)

var (
	money = Units{anyCurrency: 1, "cent": 0.01}
	grams = Units{"g": 1, "kg": 1000, "t": 1e6, "lb": 453.59237}
	// energies turn a figure for that much energy into one for a kilowatt-hour.
	energies = Units{"wh": 1000, "kwh": 1, "mwh": 1e-3, "gwh": 1e-6}

	everyUnit = Join(Percent, MIPS, Cores, Seconds, Watts, Megabytes, Price, Carbon)

	// symbols gives the symbol for each other way to write a unit.
	symbols = bySpelling(map[string]string{
		"%": "percent percentage pct", "fraction": "ratio",
		"cores": "core cpus vcpu vcpus", "millicores": "millicore mcores mcore mcpu millicpu", "nanocores": "nanocore",
		"us": "µs microseconds", "ms": "msec millis milliseconds", "s": "sec secs second seconds",
		"min": "mins minute minutes", "h": "hr hrs hour hours", "d": "day days",
		"w": "watt watts", "kw": "kilowatt kilowatts", "microwatts": "uw µw",
		"bytes": "b byte", "kb": "ki kib kilobytes", "mb": "mi mib megabytes", "gb": "gi gib gigabytes", "tb": "ti tib",
		"g": "gram grams", "t": "tonne tonnes", "lb": "lbs pounds", "mwh": "mwhe mwhr",
		anyCurrency: "euro euros dollar dollars kr zł kč us$", "cent": "cents ct c ¢ p pence öre øre ore rp",
	})

	gas = regexp.MustCompile(`co[2₂]([-_ ]?eq?\b)?\.?`)
)

// Join returns the units of several quantities together.
func Join(quantities ...Units) Units {
	all := make(Units)
	for _, units := range quantities {
		maps.Copy(all, units)
	}
	return all
}

func perEnergy(amounts Units) Units {
	rates := make(Units)
	for amount, size := range amounts {
		for energy, share := range energies {
			rates[amount+"/"+energy] = size * share
		}
	}
	return rates
}

func bySpelling(spellings map[string]string) map[string]string {
	symbols := make(map[string]string)
	for symbol, words := range spellings {
		for word := range strings.FieldsSeq(words) {
			symbols[word] = symbol
		}
	}
	return symbols
}

// Symbol returns the one spelling of a unit: "lb/mwh" for "lbs CO2e per MWh", and "currency/kwh"
// for "€/kWh" or "usd_kwh". It does not check that the unit exists.
func Symbol(written string) string {
	if everyUnit.Has(written) {
		return written
	}
	text := gas.ReplaceAllString(strings.ReplaceAll(strings.ToLower(written), "_", " "), " ")
	var parts []string
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '/' || unicode.IsSpace(c) }) {
		switch {
		case word == "per" || word == "in":
		case symbols[word] != "":
			parts = append(parts, symbols[word])
		case isCurrency(word):
			parts = append(parts, anyCurrency)
		default:
			parts = append(parts, word)
		}
	}
	return strings.Replace(strings.Join(parts, "/"), anyCurrency+"/cent", "cent", 1)
}

func isCurrency(word string) bool {
	_, err := currency.ParseISO(word)
	return err == nil || strings.TrimFunc(word, isCurrencySign) == ""
}

func isCurrencySign(c rune) bool { return unicode.Is(unicode.Sc, c) }

// IsUnit reports whether a symbol is a unit of any quantity.
func IsUnit(symbol string) bool { return everyUnit.Has(symbol) }

// NamesEnergy reports whether the symbol of a price says how much energy the price is for.
func NamesEnergy(symbol string) bool {
	return energies.Has(symbol[strings.LastIndex(symbol, "/")+1:])
}

// Has reports whether a symbol is one of the units.
func (u Units) Has(symbol string) bool { return u[symbol] != 0 }

func (u Units) unknown(symbol string) error {
	return fmt.Errorf("its unit is none of %s; %s is not known here",
		strings.Join(slices.Sorted(maps.Keys(u)), ", "), humantext.Quote(symbol))
}

var (
	bracketed   = regexp.MustCompile(`^(.*?)\s*(?:[(\[（]([^()\[\]（）]*)[)\]）]|(%))$`)
	anyBrackets = regexp.MustCompile(`[(\[]([^()\[\]]*)[)\]]`)
)

// CutBrackets splits a column's header from what follows it in brackets, or from a percent sign.
func CutBrackets(header string) (name, inside string) {
	parts := bracketed.FindStringSubmatch(header)
	if parts == nil {
		return header, ""
	}
	return parts[1], strings.TrimSpace(parts[2] + parts[3])
}

// Cut splits a header into a name and the symbol of its unit, which stands in brackets or ends the
// name: "Memory (GB)", "price_eur_per_mwh", "Carbon g/kWh (direct)", "Belgium [€/MWh] hourly". Where
// none is one of the units, the symbol is that of whatever the brackets hold, so that reading the column refuses it.
func (u Units) Cut(header string) (name, symbol string) {
	name, inside := CutBrackets(header)
	symbol = Symbol(inside)
	if u.Has(symbol) {
		return name, symbol
	}
	for i, c := range name {
		if i == 0 || len(name)-i > maxUnitSize || c != '_' && c != '-' && !unicode.IsSpace(c) {
			continue
		}
		if ending := Symbol(strings.TrimPrefix(name[i:], "-")); u.Has(ending) {
			return strings.TrimRight(name[:i], ", "), ending
		}
	}
	for _, parts := range anyBrackets.FindAllStringSubmatch(name, -1) {
		if within := Symbol(parts[1]); u.Has(within) {
			return name, within
		}
	}
	return name, symbol
}

// cutCell splits a cell into its number and the symbol of a unit after it, or of a currency before it.
func cutCell(cell string) (number, symbol string) {
	if plainMarks(cell) != 0 {
		return cell, ""
	}
	number = cell
	for i, c := range cell {
		if startsUnit(cell, i, c) && strings.ContainsAny(cell[:i], "0123456789") {
			number, symbol = cell[:i], Symbol(cell[i:])
			break
		}
	}
	if sign := strings.IndexFunc(number, isCurrencySign); sign >= 0 {
		number = number[:sign] + strings.TrimSpace(strings.TrimLeftFunc(number[sign:], isCurrencySign))
		symbol = strings.TrimSuffix(anyCurrency+"/"+strings.TrimPrefix(symbol, anyCurrency+"/"), "/")
	}
	return strings.TrimSpace(number), symbol
}

func startsUnit(cell string, i int, c rune) bool {
	isExponent := (c == 'e' || c == 'E') && i+1 < len(cell) && strings.ContainsRune("+-0123456789", rune(cell[i+1]))
	return c == '%' || c == '/' || isCurrencySign(c) || unicode.IsLetter(c) && !isExponent
}
