package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// maxHosts bounds the hosts in the knowledge base, whatever their sensors send.
	maxHosts = 50_000
	// rollCallEvery is the least time between two looks for hosts that have departed.
	rollCallEvery = time.Minute
)

// rollCall finds the hosts that have left without a word, as those of a cloud do.
//
// Silence alone is no sign of that, since it may be an outage. But no outage makes a cluster
// larger: when many more running hosts are known than it ever had at one time, others have
// taken the place of the silent ones.
type rollCall struct {
	Last time.Time `json:"last,omitzero"`
	// Peak is the most hosts that had a fresh sample or were off at one time. Hosts that are off
	// count, since waking them during an outage takes no other host's place.
	Peak int `json:"peak,omitempty"`
}

// room is how many running hosts may be known before the longest silent are forgotten.
func (r *rollCall) room() int { return r.Peak + r.Peak/4 + 1 }

// lastHeard is a host with the time of its last sample or change.
type lastHeard struct {
	host string
	at   time.Time
}

// forgetDeparted removes the hosts that have left, as if a sensor had reported them removed.
func (m *Monitor) forgetDeparted() {
	if m.now.Sub(m.rollCall.Last) < rollCallEvery {
		return
	}
	m.rollCall.Last = m.now
	m.forgetOldest(m.replacedHosts())
	m.forgetOldest(m.surplusHosts())
}

// replacedHosts returns the running hosts whose samples have stopped, and how many are too many.
func (m *Monitor) replacedHosts() (silent []lastHeard, surplus int) {
	heard := 0
	for name, at := range m.view.Sampled() {
		host := m.view.Host(name)
		switch {
		case host != nil && host.State == knowledge.HostOff:
		case m.now.Sub(at) <= knowledge.SampleLife:
			heard++
		default:
			silent = append(silent, lastHeard{name, at})
		}
	}
	size := max(heard, heardTogether(silent)) + m.view.HostsIn(knowledge.HostOff)
	m.rollCall.Peak = max(m.rollCall.Peak, size)
	if heard+len(silent) <= m.rollCall.room() {
		return nil, 0
	}
	silent = slices.DeleteFunc(silent, func(each lastHeard) bool {
		host := m.view.Host(each.host)
		return host != nil && (m.now.Sub(host.Since) <= knowledge.SampleLife || m.mustKeep(host))
	})
	return silent, heard + len(silent) - m.rollCall.room()
}

// heardTogether counts the silent hosts that were fresh when the last of them was heard. An outage
// may have begun before any roll call counted them.
func heardTogether(silent []lastHeard) (count int) {
	if len(silent) == 0 {
		return 0
	}
	last := slices.MaxFunc(silent, func(a, b lastHeard) int { return a.at.Compare(b.at) }).at
	for _, each := range silent {
		if last.Sub(each.at) <= knowledge.SampleLife {
			count++
		}
	}
	return count
}

// surplusHosts returns the hosts with no fresh sample, and by how many the limit is passed.
func (m *Monitor) surplusHosts() (silent []lastHeard, surplus int) {
	surplus = m.view.HostCount() - maxHosts
	if surplus <= 0 {
		return nil, 0
	}
	return m.silentHosts(), surplus
}

// silentHosts returns those with no fresh sample or change of state that may be forgotten.
func (m *Monitor) silentHosts() (silent []lastHeard) {
	for host := range m.view.Hosts() {
		at := host.Since
		if load, ok := m.view.Load(host.Name); ok && load.Time.After(at) {
			at = load.Time
		}
		if m.now.Sub(at) > knowledge.SampleLife && !m.mustKeep(host) {
			silent = append(silent, lastHeard{host.Name, at})
		}
	}
	return silent
}

// mustKeep reports a host whose silence has a known cause, or that the loop has yet to give back.
func (m *Monitor) mustKeep(host *knowledge.Host) bool {
	ordered := host.Held() || host.Drained()
	return ordered || host.Sleep != "" || host.Cordoned() || m.maskOver(host.Name) != nil
}

func (m *Monitor) forgetOldest(silent []lastHeard, count int) {
	if count <= 0 {
		return
	}
	slices.SortFunc(silent, func(a, b lastHeard) int {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.host, b.host))
	})
	departed := silent[:min(count, len(silent))]
	for _, each := range departed {
		m.facts.Hosts = append(m.facts.Hosts, knowledge.HostFact{Name: each.host, State: knowledge.HostRemoved})
	}
	m.emitFacts()
	for _, each := range departed {
		m.forgetSubject(each.host)
	}
}
