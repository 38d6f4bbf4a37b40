package console

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// Budget is one of the budgets in force, with its shares as numbers of hosts for this cluster.
// Its limits have the names that they have in a config, and one that is 0 is not set.
type Budget struct {
	Name string         `json:"name"`
	Work knowledge.Work `json:"work,omitempty"`
	// Hosts counts those that it holds for.
	Hosts int `json:"hosts"`
	// A budget for actions lists them or, as a default, names their kind of harm. It counts no Hosts.
	Actions []string       `json:"actions,omitempty"`
	Harm    knowledge.Harm `json:"harm,omitempty"`

	AtOnce        int `json:"at_once,omitempty"`
	PerMinute     int `json:"per_minute,omitempty"`
	PerHour       int `json:"per_hour,omitempty"`
	DrainAtOnce   int `json:"drain_at_once,omitempty"`
	DrainPerHour  int `json:"drain_per_hour,omitempty"`
	WakeAtOnce    int `json:"wake_at_once,omitempty"`
	WakePerMinute int `json:"wake_per_minute,omitempty"`

	KeepOn           int     `json:"keep_on,omitempty"`
	SparePercent     float64 `json:"spare_percent,omitempty"`
	TolerateFailures int     `json:"tolerate_failures,omitempty"`

	LeastOn     knowledge.Seconds `json:"least_on_s,omitempty"`
	LeastOff    knowledge.Seconds `json:"least_off_s,omitempty"`
	BootsPerDay int               `json:"boots_per_day,omitempty"`

	LeastBetween knowledge.Seconds `json:"least_between_s,omitempty"`
}

// BudgetsOf lists the budgets in force, less any that sets no limit.
func BudgetsOf(limits *knowledge.Limits) []Budget {
	budgets := []Budget{}
	for _, b := range limits.InForce() {
		budget := Budget{
			Name: b.Name, Work: b.Work, Hosts: b.Size,
			AtOnce: b.AtOnce, PerMinute: b.PerMinute.Hosts, PerHour: b.PerHour,
			DrainAtOnce: b.DrainAtOnce.Hosts, DrainPerHour: b.DrainPerHour.Hosts,
			WakeAtOnce: b.WakeAtOnce, WakePerMinute: b.WakePerMinute.Hosts,
			KeepOn: b.KeepOn, SparePercent: math.Round(1e6*b.Spare) / 1e4, TolerateFailures: b.TolerateFailures,
			LeastOn: b.LeastOn, LeastOff: b.LeastOff, BootsPerDay: b.BootsPerDay,
		}
		if len(budget.Lines()) > 0 {
			budgets = append(budgets, budget)
		}
	}
	for _, b := range limits.ActionBudgetsInForce() {
		budgets = append(budgets, Budget{
			Name: b.Name, Actions: b.Actions, Harm: b.Harm, LeastBetween: b.LeastBetween,
			AtOnce: b.AtOnce.Hosts, PerMinute: b.PerMinute.Hosts, PerHour: b.PerHour.Hosts,
		})
	}
	return budgets
}

// defaultScopes say what falls under each default budget for actions.
var defaultScopes = map[knowledge.Harm]string{
	knowledge.HarmHost:       "your own actions on a host",
	knowledge.HarmDisruptive: "your own actions that disrupt, or act on a task",
	knowledge.HarmUnknown:    "your other actions that are not harmless",
}

// Title names the budget and counts its hosts or names its actions.
func (b Budget) Title() string {
	if scope := cmp.Or(defaultScopes[b.Harm], strings.Join(b.Actions, ", ")); scope != "" {
		return fmt.Sprintf("budget %q, for %s", b.Name, scope)
	}
	hosts := humantext.Count(b.Hosts, "host")
	switch b.Work {
	case knowledge.WorkTasks:
		hosts += " for tasks"
	case knowledge.WorkBatch:
		hosts = humantext.Count(b.Hosts, "batch node")
	}
	return fmt.Sprintf("budget %q, on %s", b.Name, hosts)
}

// Lines lists the limits that are set: those on switching off, on waking, the reserve, and wear.
func (b Budget) Lines() []string {
	var lines []string
	for _, related := range [][]string{
		{
			number("at_once", b.AtOnce), number("per_minute", b.PerMinute), number("per_hour", b.PerHour),
			number("drain_at_once", b.DrainAtOnce), number("drain_per_hour", b.DrainPerHour),
		},
		{number("wake_at_once", b.WakeAtOnce), number("wake_per_minute", b.WakePerMinute)},
		{
			number("keep_on", b.KeepOn), number("spare_percent", b.SparePercent),
			number("tolerate_failures", b.TolerateFailures),
		},
		{length("least_on", b.LeastOn), length("least_off", b.LeastOff), number("boots_per_day", b.BootsPerDay)},
		{length("least_between", b.LeastBetween)},
	} {
		set := slices.DeleteFunc(related, func(limit string) bool { return limit == "" })
		if len(set) > 0 {
			lines = append(lines, strings.Join(set, ", "))
		}
	}
	return lines
}

// number returns a limit with its name, or "" if it is not set.
func number[N int | float64](name string, limit N) string {
	if limit == 0 {
		return ""
	}
	return fmt.Sprint(name, " ", limit)
}

// length is [number] for a duration.
func length(name string, limit knowledge.Seconds) string {
	if limit == 0 {
		return ""
	}
	return name + " " + duration.Format(limit.Duration())
}

func (p page) budget(b Budget) {
	p.line("  %s", b.Title())
	for _, line := range b.Lines() {
		p.line("    %s", line)
	}
}
