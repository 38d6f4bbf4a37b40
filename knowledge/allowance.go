package knowledge

import (
	"math"
	"time"
)

// Allowance is what is left of the tightest limit on how many hosts switch.
type Allowance struct {
	// Left is how many more may start now. It is math.MaxInt if nothing limits them.
	Left  int
	Cause Cause
	// Frees is when time alone next frees a place. It is zero if that takes the end of an action.
	Frees time.Time

	budget *Budget
	most   int
}

var unlimited = Allowance{Left: math.MaxInt}

// allowanceReasons follow the budget's name, and take its number.
var allowanceReasons = map[Cause]string{
	CauseAtOnce:        "switches off %d at once",
	CausePerMinute:     "switches off %d in a minute",
	CausePerHour:       "switches off %d in an hour",
	CauseDrainAtOnce:   "drains %d at once",
	CauseDrainPerHour:  "drains %d in an hour",
	CauseWakeAtOnce:    "wakes %d at once",
	CauseWakePerMinute: "wakes %d in a minute",
}

// Obstacle returns the limit if nothing is left of it.
func (a Allowance) Obstacle() Obstacle {
	if a.Left > 0 {
		return Obstacle{}
	}
	return a.budget.obstacle(a.Cause, a.Frees, allowanceReasons[a.Cause], a.most)
}

// tighter returns the allowance with less left, or the first if they tie.
func tighter(first, second Allowance) Allowance {
	if second.Left < first.Left {
		return second
	}
	return first
}

// SwitchOffsLeft returns how many more hosts like this one may start to be emptied or switched off:
// hosts of the same groups, and in use if it is. [Limits.SwitchOff] has the other limits as well.
func (l *Limits) SwitchOffsLeft(host *Host) Allowance {
	left := unlimited
	if len(l.view.safety.Budgets) == 0 {
		return left
	}
	l = l.limitsFor(DoPowerOff, host)
	inUse := l.view.Standing(host, l.now).InUse()
	for _, i := range l.tally().indexes(host.Name) {
		left = tighter(left, l.switchOffsLeft(i, inUse))
	}
	return left
}

// switchOffsLeft takes the longer limits first, so that of several that are spent it names the last to free.
func (l *Limits) switchOffsLeft(i int, inUse bool) Allowance {
	b, group, booked := l.inForce(i), &l.tally().groups[i], l.bookedIn(i)
	if !inUse {
		b.DrainPerHour, b.DrainAtOnce = Quota{}, Quota{}
	}
	left := l.inHour(CausePerHour, b.PerHour, &group.shrunk, booked.shrunk)
	left = tighter(left, l.inHour(CauseDrainPerHour, b.DrainPerHour.Hosts, &group.drained, booked.drained))
	left = tighter(left, l.inPeriod(CausePerMinute, b.PerMinute.Hosts, group.shrunk.lastHour, booked.shrunk, time.Minute))
	left = tighter(left, l.atOnce(CauseAtOnce, b.AtOnce, len(group.shrunk.underWay)+booked.shrunk))
	left = tighter(left, l.atOnce(CauseDrainAtOnce, b.DrainAtOnce.Hosts, len(group.drained.underWay)+booked.drained))
	left.budget = &l.view.safety.Budgets[i]
	return left
}

// DrainsAtOnce returns the tightest drain_at_once of a host's groups, or math.MaxInt if none has one.
func (l *Limits) DrainsAtOnce(host *Host) int {
	most := math.MaxInt
	for _, i := range l.tally().indexes(host.Name) {
		if limit := l.inForce(i).DrainAtOnce.Hosts; limit > 0 {
			most = min(most, limit)
		}
	}
	return most
}

// WakesLeft returns how many more hosts of this one's groups may start to boot.
func (l *Limits) WakesLeft(host *Host) Allowance {
	left := unlimited
	if len(l.view.safety.Budgets) == 0 {
		return left
	}
	l = l.limitsFor(DoPowerOn, host)
	for _, i := range l.tally().indexes(host.Name) {
		b, group, booked := l.inForce(i), &l.tally().groups[i], l.bookedIn(i)
		own := l.inPeriod(CauseWakePerMinute, b.WakePerMinute.Hosts, group.woken, booked.woken, time.Minute)
		own = tighter(own, l.atOnce(CauseWakeAtOnce, b.WakeAtOnce, group.waking+booked.woken))
		own.budget = &l.view.safety.Budgets[i]
		left = tighter(left, own)
	}
	return left
}

func (l *Limits) atOnce(cause Cause, most, spent int) Allowance {
	if most <= 0 {
		return unlimited
	}
	return Allowance{Left: max(most-spent, 0), Cause: cause, Frees: l.nextObservedEnd, most: most}
}

// inHour is inPeriod for an hour, in which a host also counts for as long as it is being emptied.
func (l *Limits) inHour(cause Cause, most int, spent *meter, booked int) Allowance {
	overlong := len(spent.underWay) - len(spent.underWay.after(l.now.Add(-time.Hour)))
	left := l.inPeriod(cause, most, spent.lastHour, booked+overlong, time.Hour)
	if overlong > 0 {
		left.Frees = time.Time{}
	}
	return left
}

// inPeriod returns what is left of a limit for a period. The booked hosts count from now.
func (l *Limits) inPeriod(cause Cause, most int, spent times, booked int, period time.Duration) Allowance {
	if most <= 0 {
		return unlimited
	}
	spent = spent.after(l.now.Add(-period))
	used := len(spent) + booked
	left := Allowance{Left: max(most-used, 0), Cause: cause, most: most}
	if next := max(used-most, 0); next < len(spent) {
		left.Frees = spent[next].Add(period)
	} else if booked > 0 {
		left.Frees = l.now.Add(period)
	}
	return left
}

// BudgetInForce is a budget whose shares have been turned into numbers of hosts.
type BudgetInForce struct {
	Budget
	// Size counts the hosts of its group.
	Size int
}

// InForce lists the budgets that hold for any host.
func (l *Limits) InForce() []BudgetInForce {
	var all []BudgetInForce
	for i, group := range l.tally().groups {
		if group.size > 0 {
			all = append(all, BudgetInForce{Budget: l.inForce(i), Size: group.size})
		}
	}
	return all
}

// inForce returns a budget with its shares turned into numbers of hosts.
func (l *Limits) inForce(i int) Budget {
	b, group := l.view.safety.Budgets[i], &l.tally().groups[i]
	resolve(&b.AtOnce, &b.AtOnceShare, group.size)
	resolve(&b.PerMinute.Hosts, &b.PerMinute.Share, group.size)
	resolve(&b.PerHour, &b.PerHourShare, group.size)
	resolve(&b.DrainAtOnce.Hosts, &b.DrainAtOnce.Share, group.on)
	resolve(&b.DrainPerHour.Hosts, &b.DrainPerHour.Share, group.on)
	resolve(&b.WakeAtOnce, &b.WakeAtOnceShare, group.size)
	resolve(&b.WakePerMinute.Hosts, &b.WakePerMinute.Share, group.size)
	resolve(&b.KeepOn, &b.KeepOnShare, group.size)
	return b
}

// resolve counts an empty group as one host, since 0 would set no limit.
func resolve(hosts *int, share *float64, size int) {
	if *share > 0 {
		*hosts = Quota{*hosts, *share}.Of(max(size, 1))
		*share = 0
	}
}
