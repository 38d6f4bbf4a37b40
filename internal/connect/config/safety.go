package config

import (
	"math"
	"path"
	"regexp"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

type (
	count  = yamlfile.At[int]
	number = yamlfile.At[float64]
	length = yamlfile.At[time.Duration]
	words  = []yamlfile.At[string]
)

type safetyEntry struct {
	Budget          budgetEntry          `yaml:"budget"`
	Groups          []groupEntry         `yaml:"groups"`
	ActionBudgets   []actionBudgetEntry  `yaml:"action_budgets"`
	Harmless        words                `yaml:"harmless"`
	Migrations      migrationsEntry      `yaml:"migrations"`
	Modes           []modeEntry          `yaml:"modes"`
	Protected       []selectorEntry      `yaml:"protected"`
	Adopt           []selectorEntry      `yaml:"adopt"`
	Calendar        []windowEntry        `yaml:"calendar"`
	MaxBlindPercent number               `yaml:"max_blind_percent"`
	Expiry          length               `yaml:"expiry"`
	Timeouts        yamlfile.Map[length] `yaml:"timeouts"`
	Retries         count                `yaml:"retries"`
	Backoff         length               `yaml:"backoff"`
	Confirm         yamlfile.At[bool]    `yaml:"confirm"`
	PowerOffDoubt   length               `yaml:"power_off_doubt"`
	BreakerFailures count                `yaml:"breaker_failures"`
	BreakerPause    length               `yaml:"breaker_pause"`
}

type migrationsEntry struct {
	Outgoing count  `yaml:"outgoing"`
	Incoming count  `yaml:"incoming"`
	Backoff  length `yaml:"backoff"`
}

type groupEntry struct {
	Name        string        `yaml:"name,required"`
	Hosts       selectorEntry `yaml:"hosts,required"`
	budgetEntry `yaml:",inline"`
}

type selectorEntry struct {
	Names  yamlfile.At[words] `yaml:"names"`
	Labels map[string]string  `yaml:"labels"`
}

type modeEntry struct {
	Mode    yamlfile.At[string]        `yaml:"mode,required"`
	Actions []string                   `yaml:"actions"`
	Hosts   selectorEntry              `yaml:"hosts"`
	Except  yamlfile.At[selectorEntry] `yaml:"except"`
}

// DefaultSafety returns the limits of a config that sets none.
func DefaultSafety() knowledge.Safety {
	return knowledge.Safety{
		Budgets:       defaultBudgets(),
		ActionBudgets: defaultActionBudgets(),
		Migrations:    knowledge.MigrationLimits{Outgoing: 2, Incoming: 2, Backoff: 600},
		CheckObserved: true, WakeUnasked: true,
		OwnWorkOnly: true, MaxBlind: 0.25, Expiry: 3600, RetryUntilTimeout: true, Backoff: 1, Confirm: true,
		PowerOffDoubt: 1800, BreakerFailures: 5, BreakerPause: 900, BreakerTrial: 10,
	}
}

func (e *safetyEntry) checked() knowledge.Safety {
	s := DefaultSafety()
	e.Budget.apply(&s.Budgets[0])
	for i := 1; i < len(s.Budgets); i++ {
		e.Budget.liftDefaults(&s.Budgets[i])
	}
	for _, group := range e.Groups {
		budget := knowledge.Budget{Name: group.Name, Hosts: group.Hosts.checked()}
		group.apply(&budget)
		s.Budgets = append(s.Budgets, budget)
	}
	s.ActionBudgets = actionBudgetsIn(e.ActionBudgets)
	s.Harmless = pacedActions(e.Harmless)
	setCount(&s.Migrations.Outgoing, e.Migrations.Outgoing, 1)
	setCount(&s.Migrations.Incoming, e.Migrations.Incoming, 1)
	setLength(&s.Migrations.Backoff, e.Migrations.Backoff, 0)
	for _, entry := range e.Modes {
		s.Modes = append(s.Modes, entry.checked())
	}
	for _, entry := range e.Calendar {
		s.Calendar = append(s.Calendar, entry.checked())
	}
	s.Protected, s.Adopt = selectors(e.Protected), selectors(e.Adopt)
	setShare(&s.MaxBlind, e.MaxBlindPercent)
	if e.MaxBlindPercent.OK {
		s.MaxBlind = max(s.MaxBlind, math.SmallestNonzeroFloat32) // 0 must mean none, and not no limit
	}
	setLength(&s.Expiry, e.Expiry, time.Second)
	setCount(&s.Retries, e.Retries, 0)
	s.RetryUntilTimeout = !e.Retries.OK
	setLength(&s.Backoff, e.Backoff, time.Millisecond)
	setLength(&s.PowerOffDoubt, e.PowerOffDoubt, time.Second)
	setCount(&s.BreakerFailures, e.BreakerFailures, 1)
	setLength(&s.BreakerPause, e.BreakerPause, time.Second)
	if e.BreakerPause.OK {
		s.BreakerTrial = 0 // whoever sets a pause gets all of it
	}
	if e.Confirm.OK {
		s.Confirm = e.Confirm.Value
	}
	for _, entry := range e.Timeouts {
		if s.Timeouts == nil {
			s.Timeouts = map[string]knowledge.Seconds{}
		}
		var timeout knowledge.Seconds
		setLength(&timeout, entry.Value, time.Millisecond)
		s.Timeouts[entry.Key] = timeout
	}
	return s
}

func setCount(into *int, given count, least int) {
	if given.OK && given.Value < least {
		given.Place.Report("this must be at least %d", least)
	} else if given.OK {
		*into = given.Value
	}
}

func setShare(into *float64, percent number) {
	if percent.OK && (percent.Value < 0 || percent.Value > 100) {
		percent.Place.Report("this must be a percentage, from 0 to 100")
	} else if percent.OK {
		*into = percent.Value / 100
	}
}

func setLength(into *knowledge.Seconds, given length, least time.Duration) {
	if given.OK && given.Value < least {
		given.Place.Report("this must be at least %v", least)
	} else if given.OK {
		*into = knowledge.SecondsOf(given.Value)
	}
}

func (e *selectorEntry) checked() knowledge.Selector {
	selector := knowledge.Selector{Labels: e.Labels}
	if e.Names.OK && len(e.Names.Value) == 0 {
		e.Names.Place.Report(`names is empty: list some, or write ["*"] for all`)
	}
	for _, name := range e.Names.Value {
		// node[01-16] is how batch systems write a range, and as a pattern it would quietly miss most of it.
		if _, err := path.Match(name.Value, ""); err != nil || numberRange.MatchString(name.Value) {
			name.Place.Report("%.60q is not a name or a pattern: use * and ?, or a class of single characters such as [0-9]", name.Value)
		}
		selector.Names = append(selector.Names, name.Value)
	}
	return selector
}

var numberRange = regexp.MustCompile(`\[[^\]]*(\d\d-|-\d\d|,)`)

func selectors(entries []selectorEntry) (checked []knowledge.Selector) {
	for _, entry := range entries {
		checked = append(checked, entry.checked())
	}
	return checked
}

func (e *modeEntry) checked() knowledge.ModeLimit {
	limit := knowledge.ModeLimit{Mode: mode(e.Mode), Actions: e.Actions, Hosts: e.Hosts.checked()}
	if limit.Mode == knowledge.ModeAct {
		e.Mode.Place.Report("an entry here can only lower the mode: set mode: act at the top, and use except for the hosts that may act")
	}
	if e.Except.OK {
		limit.Except = new(e.Except.Value.checked())
	}
	return limit
}
