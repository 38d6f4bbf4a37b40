package config

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/manual"
	"github.com/mapek-project/mapek/knowledge"
)

func TestTheSafetyPageShowsTheDefaultsAndAWorkingExample(t *testing.T) {
	examples := manual.Read(t, "docs/reference/safety.md").Examples("yaml")
	require.Len(t, examples, 2)
	defaults, err := Parse("defaults.yaml", []byte(examples[0]))
	require.NoError(t, err)
	assert.Equal(t, DefaultSafety(), defaults.Safety)

	site, err := Parse("site.yaml", []byte(examples[1]))
	require.NoError(t, err)
	assert.Equal(t, knowledge.Window{
		Name: "office hours", Zone: "Europe/Paris", From: 8 * 60, To: 18*60 + 30,
		Days: []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday},
	}, site.Safety.Calendar[0])
	assert.Equal(t, knowledge.Budget{Name: "gpu", Hosts: knowledge.Selector{Labels: map[string]string{"gpu": "true"}}, AtOnce: 1, KeepOn: 2}, site.Safety.Budgets[len(defaultBudgets())])
	assert.True(t, site.Safety.Protects("login2", nil))
}

func TestTheActionsPageHasTheDefaultBudgets(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/actions.md")
	require.NoError(t, err)
	for _, budget := range defaultActionBudgets() {
		row := regexp.MustCompile("(?m)^\\| `" + budget.Name + "` \\|[^|]+\\| `([^`]+)` ").FindSubmatch(page)
		require.NotNil(t, row, budget.Name)
		var most quotaText
		require.NoError(t, most.UnmarshalText(row[1]))
		assert.Equal(t, budget.AtOnce, knowledge.Quota(most))
		assert.Equal(t, budget.PerMinute, knowledge.Quota(most))
	}
}

func budgetsOf(t *testing.T, budget string) []knowledge.Budget {
	t.Helper()
	config, err := Parse("c.yaml", []byte("safety: {budget: {"+budget+"}}"))
	require.NoError(t, err)
	return config.Safety.Budgets
}

func TestTheSafetyPagesTableHasTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/safety.md")
	require.NoError(t, err)
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)` \\|[^|\n]+\\|([^|\n]+)\\|([^|\n]+)\\|.+$").FindAllStringSubmatch(string(page), -1)
	for column, want := range defaultBudgets()[1:] {
		var entries []string
		for _, row := range rows {
			if value := strings.Trim(row[2+column], " `"); value != "" {
				entries = append(entries, row[1]+": "+value)
			}
		}
		want.Work, want.LeastOnAfterBoot = "", false
		assert.Equal(t, want, budgetsOf(t, strings.Join(entries, ", "))[0])
	}
}

func TestAKeyThatIsSetHoldsForAllHostsInPlaceOfEveryDefault(t *testing.T) {
	budgets := budgetsOf(t, "at_once: 50, per_hour: 500, wake_at_once: 5%, keep_on: 0, spare_percent: 0, "+
		"tolerate_failures: 0, least_on: 1m, least_off: 0s, boots_per_day: 3")
	assert.Equal(t, []knowledge.Budget{
		{Name: "cluster", AtOnce: 50, PerHour: 500, WakeAtOnceShare: 0.05, LeastOn: 60, BootsPerDay: 3},
		{Name: "cluster", Work: knowledge.WorkTasks, LeastOnAfterBoot: true},
		{Name: "cluster", Work: knowledge.WorkBatch, LeastOnAfterBoot: true},
	}, budgets)
}

func FuzzQuota(f *testing.F) {
	for _, text := range []string{"5", "12.5%", "2 or 10%", "-1", "%", "1e9%"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var parsed quotaText
		if parsed.UnmarshalText([]byte(text)) == nil {
			assert.GreaterOrEqual(t, knowledge.Quota(parsed).Of(10_000), max(parsed.Hosts, 0))
		}
	})
}

func TestByDefaultOneSilentHostInFourDoesNotStopAllShrinking(t *testing.T) {
	assert.GreaterOrEqual(t, 4*DefaultSafety().MaxBlind, 1.0)
}

func TestSafetyMistakes(t *testing.T) {
	for entry, want := range map[string]string{
		"budget: {at_once: 0}":                                              "at least 1",
		"budget: {at_once: 0%}":                                             "a share above 0%",
		"budget: {at_once: 150%}":                                           "at most 100%",
		"budget: {at_once: 0.1}":                                            "not a whole number of hosts or a share",
		"budget: {per_hour: 99999999999999999999}":                          "too large",
		"budget: {keep_on: -1}":                                             "at least 0",
		"budget: {tolerate_failures: 2}":                                    "0 or 1",
		"budget: {spare_percent: 120}":                                      "from 0 to 100",
		"budget: {atonce: 1}":                                               `(try "at_once")`,
		"protected: [{names: ['node[01-16]']}]":                             "not a name or a pattern",
		"protected: [{names: []}]":                                          "names is empty",
		"action_budgets: [{name: a, actions: [x]}]":                         "needs at_once",
		"action_budgets: [{name: a, actions: [], at_once: 1}]":              "actions is empty",
		"action_budgets: [{name: a, actions: [power_off], at_once: 1}]":     "is held by budget",
		"action_budgets: [{name: other actions, actions: [x], at_once: 1}]": "a name of its own",
		"harmless: ['*']":                                                   "name each action",
		"harmless: [set_fan]\neffectors: [{name: e, actions: [set_fans], observe_only: true}]": `(try "set_fans")`,
		"calendar: [{name: a, zone: UTC, actions: [x], warm: 1}]":                              "a window of its own",
		"modes: [{mode: act}]":                               "can only lower",
		"calendar: [{name: a, zone: Mars/Olympus}]":          "no time zone",
		"calendar: [{name: a, zone: UTC, days: [weekdays]}]": "not a day",
		"calendar: [{name: a, zone: UTC, from: 8am}]":        "not a time of day",
		"calendar: [{name: a, zone: UTC, dates: [24/12]}]":   "not a date",
	} {
		_, err := Parse("c.yaml", []byte("safety:\n  "+entry))
		require.ErrorContains(t, err, "c.yaml:2:", entry)
		assert.ErrorContains(t, err, want)
	}
}
