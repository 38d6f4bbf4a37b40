package knowledge

import (
	"slices"
	"sort"
	"time"
)

// tally is the hosts and the spending, counted for each budget's group. The view keeps it up to
// date step by step, so that no limit on how many hosts switch has to count the cluster. It holds
// nothing that the rest of the view does not, so a snapshot leaves it out.
type tally struct {
	// groups are those of the budgets, in their order.
	groups  []groupTally
	members map[string]*member
	// listed are the members by name, and outdated those whose summaries [View.roster] has to renew.
	listed, outdated []*member
	// lastShrunk holds each host's latest entry in [spending.Shrunk].
	lastShrunk map[string]shrunkHost
}

// member is a host as the tally has counted it.
type member struct {
	host *Host
	// place is its index in [tally.listed].
	place  int
	groups []int
	on     bool

	// The summary is of the row summarized, and holds while it is current.
	hostSummary
	summarized *Host
	current    bool
	// ownRoom is what [member.hostRoom] last returned.
	ownRoom hostRoom
}

// groupTally counts the hosts that one budget selects.
type groupTally struct {
	// size counts them all, on those that are on, and waking those that the loop is booting.
	size, on, waking int
	// shrunk counts those emptied or switched off, and drained those of them that were in use.
	shrunk, drained meter
	woken           times
}

// meter holds when hosts were charged to a budget.
type meter struct {
	// lastHour may hold older times too, and underWay holds those whose switching has not ended.
	lastHour, underWay times
}

func (m *meter) add(at time.Time, underWay bool) {
	m.lastHour = m.lastHour.after(at.Add(-time.Hour)).with(at)
	if underWay {
		m.underWay = m.underWay.with(at)
	}
}

// times are oldest first. The methods that return a list may change the one that they are called on.
type times []time.Time

func (t times) after(start time.Time) times {
	if len(t) == 0 || t[0].After(start) {
		return t
	}
	if !t[len(t)-1].After(start) {
		return t[len(t):]
	}
	return t[sort.Search(len(t), func(i int) bool { return t[i].After(start) }):]
}

func (t times) with(at time.Time) times { return slices.Insert(t, len(t)-len(t.after(at)), at) }

func (t times) without(at time.Time) times {
	last := len(t) - len(t.after(at)) - 1
	if last < 0 || !t[last].Equal(at) {
		return t
	}
	return slices.Delete(t, last, last+1)
}

// tally returns the tally, and counts afresh if a change has discarded it.
func (v *View) tally() *tally {
	spent := &v.control.Spending
	if spent.tally != nil {
		return spent.tally
	}
	t := &tally{
		groups:  make([]groupTally, len(v.safety.Budgets)),
		members: map[string]*member{}, lastShrunk: map[string]shrunkHost{},
	}
	spent.tally = t
	for host := range v.Hosts() {
		t.join(host, v.groupsOf(host, nil))
	}
	for _, shrunk := range spent.Shrunk {
		t.addShrunk(shrunk, spent.Shrinking[shrunk.Host] == shrunk.Plan)
	}
	for _, woken := range spent.Woken {
		t.each(woken.Host, func(group *groupTally) { group.woken = group.woken.with(woken.At) })
	}
	for host := range spent.Waking {
		t.each(host, func(group *groupTally) { group.waking++ })
	}
	return t
}

// groupsOf appends the indexes of the budgets that hold for a host.
func (v *View) groupsOf(host *Host, groups []int) []int {
	for i := range v.safety.Budgets {
		if v.InGroup(&v.safety.Budgets[i], host) {
			groups = append(groups, i)
		}
	}
	return groups
}

// retally follows a change to a host's row. It discards the tally if the host is new or has
// changed groups, since its spending goes with it.
func (v *View) retally(host *Host) {
	t := v.control.Spending.tally
	if t == nil {
		return
	}
	var buffer [8]int
	counted := t.members[host.Name]
	if counted == nil || !slices.Equal(counted.groups, v.groupsOf(host, buffer[:0])) {
		v.control.Spending.tally = nil
		return
	}
	counted.host = host
	t.setOn(counted, host.State == HostOn)
	v.outdate(host.Name)
}

func (t *tally) join(host *Host, groups []int) {
	joined := &member{host: host, place: len(t.listed), groups: groups}
	t.members[host.Name] = joined
	t.listed = append(t.listed, joined)
	t.outdated = append(t.outdated, joined)
	for _, i := range groups {
		t.groups[i].size++
	}
	t.setOn(joined, host.State == HostOn)
}

func (t *tally) setOn(counted *member, on bool) {
	if counted.on == on {
		return
	}
	counted.on = on
	for _, i := range counted.groups {
		if on {
			t.groups[i].on++
		} else {
			t.groups[i].on--
		}
	}
}

// indexes returns those of a host's groups.
func (t *tally) indexes(host string) []int {
	if counted := t.members[host]; counted != nil {
		return counted.groups
	}
	return nil
}

func (t *tally) each(host string, count func(*groupTally)) {
	for _, i := range t.indexes(host) {
		count(&t.groups[i])
	}
}

// eachMeter visits the meters that count an entry.
func (t *tally) eachMeter(shrunk shrunkHost, count func(*meter)) {
	t.each(shrunk.Host, func(group *groupTally) {
		count(&group.shrunk)
		if shrunk.Drained {
			count(&group.drained)
		}
	})
}

func (t *tally) addShrunk(shrunk shrunkHost, underWay bool) {
	t.lastShrunk[shrunk.Host] = shrunk
	t.eachMeter(shrunk, func(m *meter) { m.add(shrunk.At, underWay) })
}
