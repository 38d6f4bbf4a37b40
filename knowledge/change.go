package knowledge

import (
	"maps"
	"reflect"
	"slices"
	"time"
)

// Changes counts the records that may have changed what a plan could do: reports of tasks, jobs and
// tariffs, those of hosts and samples that differ from what is known, orders, new rules or limits, and
// the ends of plans that do more than set or lift soft cordons.
// While it stays the same, only time can give a question about the cluster another answer.
func (v *View) Changes() uint64 { return v.control.Changes }

// isChange must be asked before the record is applied.
func (v *View) isChange(record Record) bool {
	switch body := record.Body.(type) {
	case *Facts:
		reports := len(body.Tasks) + len(body.Nodes) + len(body.Jobs) + len(body.Queues)
		return reports > 0 || body.Tariff != nil || slices.ContainsFunc(body.Hosts, v.isNews) ||
			v.hasNewSample(body, record.Time)
	case *Outcome:
		plan := v.Plan(body.ID)
		return plan == nil || slices.ContainsFunc(plan.Steps, func(step Step) bool { return !step.onlySteers() })
	case *HostOrder:
		return !body.UnderWay() || body.Since.Equal(record.Time)
	case *Command, *RuleSet, *Effectors:
		return true
	default:
		return false
	}
}

func (v *View) hasNewSample(facts *Facts, now time.Time) bool {
	for _, fact := range facts.Loads {
		if last, known := v.recentLoad(fact.Host, now); !known || last.Percent != fact.Percent {
			return true
		}
	}
	for _, fact := range facts.Usage {
		if last, known := v.usageOf(fact.Task); !known || last != fact.MIPS {
			return true
		}
	}
	return false
}

// isNews reports whether a report says more of a host than is known, as from the effect of an action.
func (v *View) isNews(fact HostFact) bool {
	host := v.Host(fact.Name)
	return host == nil || host.Sleep != "" || host.SetAside != "" ||
		fact.State != "" && fact.State != host.State ||
		fact.Speed != 0 && fact.Speed != host.Speed ||
		fact.Hardware != nil && !reflect.DeepEqual(fact.Hardware, v.withStatedTimes(host)) ||
		fact.Labels != nil && !maps.Equal(fact.Labels, host.Labels) ||
		fact.Capacity != nil && !slices.Equal(fact.Capacity, host.Capacity)
}

func (s *Step) onlySteers() bool { return s.Do == DoSoftCordon || s.Do == DoSoftUncordon }
