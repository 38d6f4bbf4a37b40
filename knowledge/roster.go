package knowledge

import "time"

// hostSummary is what the limits read of one host, gathered from the view's maps and the host's labels.
// A count of the cluster then only walks the roster, and looks up nothing but what has changed since the last.
type hostSummary struct {
	rank     rank
	capacity float64
	// othersDrain says that someone else has drained the host, and drained that an operator's order has.
	othersDrain, drained bool
	uncertain, cordoned  bool

	// shrunk says that a plan is emptying it or switching it off.
	shrunk    bool
	held      Occupancy
	hostTasks *hostTasks
	// load is the latest sample, however old.
	load    Load
	sampled bool
}

// roster returns the tally, with the summary of each of its members up to date.
func (v *View) roster() *tally {
	t := v.tally()
	for _, m := range t.outdated {
		v.summarize(m)
	}
	t.outdated = t.outdated[:0]
	return t
}

// outdate follows a change to anything that a host's summary holds.
func (v *View) outdate(host string) {
	t := v.control.Spending.tally
	if t == nil || len(t.outdated) == len(t.listed) {
		return
	}
	if m := t.members[host]; m != nil && m.current {
		m.current = false
		t.outdated = append(t.outdated, m)
	}
}

func (v *View) summarize(m *member) {
	host := m.host
	if m.summarized != host {
		m.summarized = host
		m.rank = v.rankOf(host)
		m.capacity = capacityOf(host)
		_, m.othersDrain = host.Labels[LabelDrained]
		m.drained = host.Drained()
		m.uncertain = Standing{view: v, host: host}.Uncertainty().Blocks()
		m.cordoned = host.Cordoned()
	}
	m.shrunk = v.ShrunkBy(host.Name) != ""
	m.held = v.Occupancy(host.Name)
	m.hostTasks = v.tasksOn(host.Name)
	m.load, m.sampled = v.Load(host.Name)
	m.current = true
}

// oldestRecent returns the time of the oldest data that is still recent.
func oldestRecent(now time.Time) time.Time { return now.Add(-SampleLife) }

// sampledSince reports whether the host has a load sample of a time or later.
func (m *member) sampledSince(oldest time.Time) bool { return m.sampled && !m.load.Time.Before(oldest) }

// silentSince reports whether both the host's load and its last change of state are older than a time.
func (m *member) silentSince(oldest time.Time) bool {
	return !m.sampledSince(oldest) && m.host.Since.Before(oldest)
}
