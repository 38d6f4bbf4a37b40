package config

import (
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

type windowEntry struct {
	Name    string              `yaml:"name,required"`
	Zone    yamlfile.At[string] `yaml:"zone,required"`
	Hosts   selectorEntry       `yaml:"hosts"`
	Actions yamlfile.At[words]  `yaml:"actions"`
	Days    words               `yaml:"days"`
	Dates   words               `yaml:"dates"`
	From    yamlfile.At[string] `yaml:"from"`
	To      yamlfile.At[string] `yaml:"to"`
	Warm    quota               `yaml:"warm"`
}

func (e *windowEntry) checked() knowledge.Window {
	window := knowledge.Window{Name: e.Name, Zone: e.Zone.Value, Hosts: e.Hosts.checked(), From: minuteOf(e.From), To: minuteOf(e.To)}
	zoneIn(e.Zone)
	setQuota(&window.Warm.Hosts, &window.Warm.Share, e.Warm, partOfGroup)
	window.Actions = somePacedActions(e.Actions)
	if e.Actions.Given && e.Warm.Given {
		e.Warm.Place.Report("a window with actions only holds those back: give warm a window of its own")
	}
	for _, day := range e.Days {
		window.Days = append(window.Days, weekdays(day)...)
	}
	for _, date := range e.Dates {
		if _, err := time.Parse(time.DateOnly, date.Value); err != nil {
			date.Place.Report("%.40q is not a date such as 2026-12-24", date.Value)
		}
		window.Dates = append(window.Dates, date.Value)
	}
	return window
}

func minuteOf(given yamlfile.At[string]) int {
	if !given.OK || given.Value == "24:00" {
		return 0
	}
	clock, err := time.Parse("15:04", given.Value)
	if err != nil {
		given.Place.Report("%.40q is not a time of day such as 08:00 or 18:30", given.Value)
	}
	return 60*clock.Hour() + clock.Minute()
}

// weekdays reads a day, or a range such as mon-fri.
func weekdays(given yamlfile.At[string]) (days []time.Weekday) {
	from, to, isRange := strings.Cut(given.Value, "-")
	if !isRange {
		to = from
	}
	first, last := weekday(from), weekday(to)
	if first < 0 || last < 0 {
		given.Place.Report("%.40q is not a day such as mon, or a range such as mon-fri", given.Value)
		return nil
	}
	for day := first; day != last; day = (day + 1) % 7 {
		days = append(days, day)
	}
	return append(days, last)
}

// weekday returns the day that a name or its first letters stand for, or -1.
func weekday(name string) time.Weekday {
	name = strings.ToLower(strings.TrimSpace(name))
	for day := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day
		}
	}
	return -1
}
