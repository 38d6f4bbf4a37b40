package estimate

import (
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// wording is an estimate as both the terminal and the page put it.
type wording struct {
	Headline, Basis, Cost string
	Yearly, Runs, Goals   table
	Causes                table
}

// table has a name and then figures in each row. Details has any lines that follow a row.
type table struct {
	Title, Note string
	Head        []string
	Rows        []row
}

type row struct {
	Cells   []string
	Details []string
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, row{Cells: cells}) }

func (e *Estimate) wording() wording {
	return wording{
		Headline: e.headline(), Basis: e.basis(), Cost: e.cost(),
		Yearly: e.yearlyTable(), Runs: e.runsTable(), Goals: e.goalsTable(), Causes: e.causesTable(),
	}
}

func (e *Estimate) headline() string {
	kwh := e.Yearly.KWh
	amount := rough(kwh.Saved) + " kWh a year"
	if rough(kwh.Low) != rough(kwh.High) {
		amount += fmt.Sprintf(" (%s to %s)", rough(kwh.Low), rough(kwh.High))
	}
	share := onePlace(e.SavedPercent) + " % of what the hosts use"
	switch {
	case e.Verdict == Unclaimed:
		return "No saving is claimed, since the simulation left too much of the work undone."
	case e.Verdict == Nothing && e.SavedPercent <= -nothingPercent:
		return fmt.Sprintf("There is nothing to save: mapek would use %s %% more than the cluster did.",
			onePlace(-e.SavedPercent))
	case e.Verdict == Nothing:
		return "There is nothing to save on this history."
	case e.Verdict == Little:
		return fmt.Sprintf("There is little to save: about %s, %s.", amount, share)
	default:
		return fmt.Sprintf("mapek would save about %s, %s.", amount, share)
	}
}

func (e *Estimate) basis() string {
	period := spellDays(e.Days)
	if e.moment {
		period = "one moment"
	}
	since := ""
	if !e.From.IsZero() {
		since = ", from " + e.From.Format(time.DateOnly)
	}
	return fmt.Sprintf("Modelled on %s of %s on %s%s, %s.",
		period, e.Work, humantext.Count(e.Hosts, "host"), since, e.Limits.Describe())
}

// cost says what the saving costs in service. It is empty if there is no saving.
func (e *Estimate) cost() string {
	if e.Verdict != Saves && e.Verdict != Little {
		return ""
	}
	service, before := e.Runs[ours].Service, e.Runs[asItRan].Service
	// added words what mapek adds to a metric, and has other words for when that is nothing.
	added := func(metric simulation.Metric, some, none string) string {
		if more := rough(max(service[metric.Key]-before[metric.Key], 0)); more != "0" {
			return fmt.Sprintf(some, more)
		}
		return none
	}
	daily := func(metric simulation.Metric) string {
		return fmt.Sprintf(", with %s %s a day", rough(service[metric.Key]/e.Days), metric.Label)
	}
	var cost string
	switch e.profile {
	case batchProfile:
		cost = added(bootWait, "a job waits %s s for boots on average", "jobs wait no longer")
	case podsProfile:
		cost = added(meanWait, "a pod waits %s s longer on average", "pods wait no longer") + daily(evictions)
	default:
		cost = added(unserved, "%s %% more of the demand goes unserved", "as much of the demand is served") +
			daily(migrations)
	}
	if service[boots.Key] == 0 {
		return "The cost: " + cost + ", and no host has to boot again."
	}
	return fmt.Sprintf("The cost: %s, and a host boots %s times a week.",
		cost, rough(7*service[boots.Key]/e.Days/float64(e.Hosts)))
}

func (e *Estimate) yearlyTable() table {
	t := table{Title: "A year", Head: []string{"", "saved", "low", "high", "as it ran"}}
	if kwh := e.Yearly.KWh; kwh.High > kwh.Baseline {
		t.Note = "the high end is for hosts that use more in all than the last column says"
	}
	add := func(name string, r Range) {
		t.add(name, rough(r.Saved), rough(r.Low), rough(r.High), rough(r.Baseline))
	}
	add("energy, kWh", e.Yearly.KWh)
	add(strings.TrimSuffix("money, "+e.Yearly.Currency, ", "), e.Yearly.Money)
	add("CO2, kg", e.Yearly.CO2)
	return t
}

func (e *Estimate) runsTable() table {
	t := table{Title: "Over the " + spellDays(e.Days), Head: []string{"", "energy, kWh", "saved, %"}}
	t.Head = append(t.Head, e.serviceHeadings()...)
	for _, run := range e.Runs {
		t.add(append([]string{run.Name, rough(run.EnergyKWh), onePlace(run.SavedPercent)}, e.serviceCells(run)...)...)
	}
	return t
}

func (e *Estimate) goalsTable() table {
	t := table{Title: "The trade between the goals", Note: e.sliceNote(), Head: []string{"", "saved, %"}}
	t.Head = append(t.Head, e.serviceHeadings()...)
	for _, run := range e.Goals {
		name := run.Name
		if _, param, ok := strings.Cut(run.Strategy, ":"); ok {
			name += " (" + param + ")"
		}
		t.add(append([]string{name, onePlace(run.SavedPercent)}, e.serviceCells(run)...)...)
	}
	return t
}

func (e *Estimate) sliceNote() string {
	if e.GoalsDays == e.Days {
		return ""
	}
	if e.parts > 1 {
		return "from " + spellDays(e.GoalsDays) + " of the longest stretch"
	}
	return "from the first " + spellDays(e.GoalsDays)
}

func (e *Estimate) serviceHeadings() (headings []string) {
	for _, metric := range e.profile.service {
		headings = append(headings, metric.Heading())
	}
	return headings
}

func (e *Estimate) serviceCells(run Run) (cells []string) {
	for _, metric := range e.profile.service {
		cells = append(cells, metric.Format(run.Service))
	}
	return cells
}

// needed stands for the saving of a cause that has no remedy.
const needed = "the work needs them"

// causesTable leaves out the causes that cost next to nothing and hold few hosts. The JSON has them all.
func (e *Estimate) causesTable() table {
	t := table{
		Title: "What keeps hosts on",
		Note:  e.sliceNote(),
		Head:  []string{"", "hosts", "kWh a year to gain"},
	}
	for _, cause := range e.Causes {
		worthLifting := cause.Remedy != "" && percent(cause.YearlyKWh, e.Yearly.KWh.Baseline) >= nothingPercent
		if !worthLifting && percent(cause.Hosts, float64(e.Hosts)) < littlePercent && cause.Cause != causeLimits {
			continue
		}
		r := row{Cells: []string{strings.ReplaceAll(string(cause.Cause), "_", " "), onePlace(cause.Hosts), needed}}
		if cause.Remedy != "" {
			r.Cells[2] = rough(cause.YearlyKWh)
		}
		if worthLifting {
			r.Details = cause.details()
		}
		t.Rows = append(t.Rows, r)
	}
	return t
}

func (c Cause) details() []string {
	lines := []string{c.Example, "to gain it: " + c.Remedy}
	if len(c.With) > 0 {
		names := make([]string, len(c.With))
		for i, other := range c.With {
			names[i] = strings.ReplaceAll(string(other), "_", " ")
		}
		lines = append(lines, "some of those hosts are also held by: "+strings.Join(names, ", "))
	}
	return lines
}

// rough gives three significant digits at most, since the figures are modelled.
func rough(x float64) string {
	const least = 0.0005
	if math.Abs(x) < least {
		return "0"
	}
	digits := 3
	if math.Abs(x) < 10 {
		digits = 2
	}
	unit := math.Pow(10, math.Floor(math.Log10(math.Abs(x)))-float64(digits-1))
	return message.NewPrinter(language.English).Sprint(number.Decimal(math.Round(x/unit) * unit))
}

func onePlace(x float64) string {
	return strings.Replace(fmt.Sprintf("%.1f", x), "-0.0", "0.0", 1)
}

func spellDays(days float64) string {
	switch hours := 24 * days; {
	case hours < 1.5:
		return humantext.Count(uint64(math.Round(60*hours)), "minute")
	case hours < 47.5:
		return humantext.Count(uint64(math.Round(hours)), "hour")
	default:
		return humantext.Count(uint64(math.Round(days)), "day")
	}
}
