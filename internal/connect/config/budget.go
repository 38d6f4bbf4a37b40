package config

import (
	"github.com/mapek-project/mapek/knowledge"
)

type budgetEntry struct {
	AtOnce           quota  `yaml:"at_once"`
	PerMinute        quota  `yaml:"per_minute"`
	PerHour          quota  `yaml:"per_hour"`
	DrainAtOnce      quota  `yaml:"drain_at_once"`
	DrainPerHour     quota  `yaml:"drain_per_hour"`
	WakeAtOnce       quota  `yaml:"wake_at_once"`
	WakePerMinute    quota  `yaml:"wake_per_minute"`
	KeepOn           quota  `yaml:"keep_on"`
	SparePercent     number `yaml:"spare_percent"`
	TolerateFailures count  `yaml:"tolerate_failures"`
	LeastOn          length `yaml:"least_on"`
	LeastOff         length `yaml:"least_off"`
	BootsPerDay      count  `yaml:"boots_per_day"`
}

// defaultBudgets returns the budget for all hosts, which takes what a config sets, and then the
// defaults for each kind of work. docs/reference/safety.md gives the reason for each.
func defaultBudgets() []knowledge.Budget {
	const name = "cluster"
	return []knowledge.Budget{
		{Name: name},
		{
			Name: name, Work: knowledge.WorkTasks,
			AtOnce: 2, AtOnceShare: 0.25,
			PerMinute: knowledge.Quota{Hosts: 2, Share: 0.1},
			PerHour:   10, PerHourShare: 1,
			DrainAtOnce:  knowledge.Quota{Hosts: 2, Share: 0.1},
			DrainPerHour: knowledge.Quota{Hosts: 10, Share: 1},
			WakeAtOnce:   10, WakeAtOnceShare: 0.25,
			KeepOn: 1, Spare: 0.1, TolerateFailures: 1,
			LeastOn: 900, LeastOnAfterBoot: true, LeastOff: 300, BootsPerDay: 10,
		},
		{
			Name: name, Work: knowledge.WorkBatch,
			AtOnce: 60, AtOnceShare: 0.5,
			PerMinute: knowledge.Quota{Hosts: 60, Share: 0.5},
			PerHour:   20, PerHourShare: 4,
			WakePerMinute: knowledge.Quota{Hosts: 300, Share: 0.5},
			LeastOn:       120, LeastOnAfterBoot: true, LeastOff: 30, BootsPerDay: 48,
		},
	}
}

// apply sets the keys that the entry gives. It refuses 0 for an upper limit, which an operator could mean as
// either none or no limit.
func (e *budgetEntry) apply(b *knowledge.Budget) {
	setQuota(&b.AtOnce, &b.AtOnceShare, e.AtOnce, mostAtOnce)
	setQuota(&b.PerMinute.Hosts, &b.PerMinute.Share, e.PerMinute, mostInPeriod)
	setQuota(&b.PerHour, &b.PerHourShare, e.PerHour, mostInPeriod)
	setQuota(&b.DrainAtOnce.Hosts, &b.DrainAtOnce.Share, e.DrainAtOnce, mostAtOnce)
	setQuota(&b.DrainPerHour.Hosts, &b.DrainPerHour.Share, e.DrainPerHour, mostInPeriod)
	setQuota(&b.WakeAtOnce, &b.WakeAtOnceShare, e.WakeAtOnce, mostAtOnce)
	setQuota(&b.WakePerMinute.Hosts, &b.WakePerMinute.Share, e.WakePerMinute, mostInPeriod)
	setQuota(&b.KeepOn, &b.KeepOnShare, e.KeepOn, partOfGroup)
	setShare(&b.Spare, e.SparePercent)
	setCount(&b.TolerateFailures, e.TolerateFailures, 0)
	if e.TolerateFailures.OK && e.TolerateFailures.Value > 1 {
		e.TolerateFailures.Place.Report("this must be 0 or 1: for more room, raise spare_percent or keep_on")
	}
	setLength(&b.LeastOn, e.LeastOn, 0)
	setLength(&b.LeastOff, e.LeastOff, 0)
	setCount(&b.BootsPerDay, e.BootsPerDay, 1)
}

// liftDefaults clears the defaults that the entry replaces. Whoever sets at_once or per_hour has
// chosen a pace, so the tighter defaults under that key go too.
func (e *budgetEntry) liftDefaults(b *knowledge.Budget) {
	lift(e.AtOnce.OK, &b.AtOnce)
	lift(e.AtOnce.OK, &b.AtOnceShare)
	lift(e.PerHour.OK, &b.PerHour)
	lift(e.PerHour.OK, &b.PerHourShare)
	lift(e.PerMinute.OK || e.AtOnce.OK || e.PerHour.OK, &b.PerMinute)
	lift(e.DrainAtOnce.OK || e.AtOnce.OK, &b.DrainAtOnce)
	lift(e.DrainPerHour.OK || e.PerHour.OK, &b.DrainPerHour)
	lift(e.WakeAtOnce.OK, &b.WakeAtOnce)
	lift(e.WakeAtOnce.OK, &b.WakeAtOnceShare)
	lift(e.WakePerMinute.OK || e.WakeAtOnce.OK, &b.WakePerMinute)
	lift(e.KeepOn.OK, &b.KeepOn)
	lift(e.SparePercent.OK, &b.Spare)
	lift(e.TolerateFailures.OK, &b.TolerateFailures)
	lift(e.LeastOn.OK, &b.LeastOn)
	lift(e.LeastOff.OK, &b.LeastOff)
	lift(e.BootsPerDay.OK, &b.BootsPerDay)
}

func lift[T any](replaced bool, limit *T) {
	if replaced {
		*limit = *new(T)
	}
}
