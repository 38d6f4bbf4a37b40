package config

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/energy/tariff"
)

// Tariff says where the price and the carbon of electricity come from. Its files are not read with
// the config, so that a bad one can stop neither the loop nor the waking of hosts.
type Tariff struct {
	Source tariff.Source
	// Place is where the config has it.
	Place yamlfile.Place
}

type tariffEntry struct {
	Price    yamlfile.At[float64]       `yaml:"price"`
	Carbon   yamlfile.At[float64]       `yaml:"carbon"`
	Files    []setting.Text             `yaml:"files"`
	Columns  yamlfile.Map[setting.Text] `yaml:"columns"`
	Where    yamlfile.Map[setting.Text] `yaml:"where"`
	PricePer setting.Text               `yaml:"price_per"`
	Zone     setting.Text               `yaml:"zone"`
	Dates    setting.Text               `yaml:"dates"`
}

func tariffIn(written yamlfile.At[tariffEntry]) *Tariff {
	if !written.OK {
		return nil
	}
	e := written.Value
	source := tariff.Source{
		Columns: textsIn("columns", e.Columns), Where: textsIn("where", e.Where),
		PricePer: e.PricePer.Value, Zone: e.Zone.Value, Dates: e.Dates.Value,
	}
	if e.Price.OK {
		source.Price = &e.Price.Value
	}
	if e.Carbon.OK {
		source.Carbon = &e.Carbon.Value
	}
	for _, file := range e.Files {
		source.Paths = append(source.Paths, setting.Path("a file's name", file))
	}
	e.check(written.Place, source)
	return &Tariff{Source: source, Place: written.Place}
}

// check has the tariff's own reader judge each key, so that a mistake is told at its place.
func (e *tariffEntry) check(at yamlfile.Place, source tariff.Source) {
	hasHints := len(e.Columns)+len(e.Where) > 0 || e.PricePer.Given || e.Zone.Given || e.Dates.Given
	switch {
	case len(e.Files) > 0:
	case hasHints:
		at.Report("columns, where, price_per, zone and dates explain a tariff's files, and it has none")
	case !e.Price.Given && !e.Carbon.Given:
		at.Report("a tariff needs price, carbon or files")
	}
	judge := func(place yamlfile.Place, part tariff.Source) {
		part.Paths = []string{"any"}
		if err := part.Check(); err != nil {
			place.Report("%v", withKeys(err))
		}
	}
	judge(e.Price.Place, tariff.Source{Price: source.Price})
	judge(e.Carbon.Place, tariff.Source{Carbon: source.Carbon})
	judge(e.PricePer.Place, tariff.Source{PricePer: source.PricePer})
	judge(e.Zone.Place, tariff.Source{Zone: source.Zone})
	judge(e.Dates.Place, tariff.Source{Dates: source.Dates})
	roles := []string{"time", "date", "price", "carbon"}
	for _, column := range e.Columns {
		if !slices.Contains(roles, column.Key) {
			column.Place.Report("a tariff's column has no role %q%s", column.Key, suggest.For(column.Key, roles))
		}
	}
}

func textsIn(key string, written yamlfile.Map[setting.Text]) map[string]string {
	texts := make(map[string]string, len(written))
	for _, entry := range written {
		texts[entry.Key] = setting.Filled(key+"."+entry.Key, entry.Value)
	}
	return texts
}

// Load reads the tariff's files for a live loop.
func (t *Tariff) Load() (*tariff.Rates, error) {
	for _, path := range t.Source.Paths {
		// Opening a pipe would wait for a writer.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, errors.New(path + " is not a regular file")
		}
	}
	rates, err := tariff.Load(t.Source)
	if err == nil {
		err = rates.CheckLive()
	}
	if err != nil {
		return nil, withKeys(textfile.Plainly(err))
	}
	for i, warning := range rates.Warnings {
		rates.Warnings[i] = keysForFlags(warning)
	}
	return rates, nil
}

var (
	columnFlag = regexp.MustCompile(`--column (\w+)=HEADER`)
	whereFlag  = regexp.MustCompile(`--prices-where "([^"=]*)=([^"]*)"`)
	plainFlags = strings.NewReplacer(
		"--prices-where", "where", "--prices-zone:", "zone:", "--prices-zone", "zone:", "--prices-dates", "dates:",
		"--price-per", "price_per:", "--price", "price:", "--carbon", "carbon:",
	)
)

// keysForFlags rewords the reader's advice, which names the flags of simulate, for a config.
func keysForFlags(message string) string {
	message = columnFlag.ReplaceAllString(message, "columns: {$1: HEADER}")
	message = whereFlag.ReplaceAllString(message, `where: {"$1": "$2"}`)
	return plainFlags.Replace(message)
}

func withKeys(err error) error { return errors.New(keysForFlags(err.Error())) }
