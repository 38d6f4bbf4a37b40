package knowledge

import "time"

// warmPool returns the pool of a calendar window that asks for warm hosts, or nil while it is too
// early for that. As a brake it starts sooner than as a goal, so that no host which goes off is
// still resting when it is needed.
func (r *Reserve) warmPool(window *Window) *pool {
	if window.Warm == (Quota{}) {
		return nil
	}
	opens, closes, found := r.view.NextOpen(window, r.now)
	if !found {
		r.changesAt(r.now.Add(day))
		return nil
	}
	group := &Budget{Name: window.Name, Hosts: window.Hosts}
	p := r.newPool(group, func(m *member) bool { return r.view.InGroup(group, m.host) })
	p.keepOn = min(window.Warm.Of(len(p.members)), len(p.members))
	p.closes = closes
	if closes.IsZero() { // its zone is not known
		p.closes = r.now.Add(day)
	}
	warming, resting := p.leadTimes()
	starts := opens.Add(-warming)
	if !r.hopeful {
		starts = starts.Add(-resting)
	}
	if starts.After(r.now) {
		r.changesAt(starts)
		return nil
	}
	r.changesAt(closes)
	return p
}

// leadTimes returns how long it may take to wake the pool's keepOn hosts, one of which fails to, and
// how long a host that is switched off cannot be woken. Neither depends on the hosts' states, so the
// time to start stays put as they come up.
func (p *pool) leadTimes() (warming, resting time.Duration) {
	view := p.reserve.view
	var boot, stop, timeout time.Duration
	for _, m := range p.members {
		host := m.host
		boot = max(boot, host.BootAllowance())
		if host.Hardware != nil {
			stop = max(stop, host.Hardware.Stop.Duration.Duration())
			timeout = max(timeout, TimeAllowed(host.Hardware.Boot.Duration).Duration())
		}
	}
	timeout = max(timeout, view.safety.Timeouts[DoPowerOn].Duration())
	warming = 2 * boot
	for i := range view.safety.Budgets {
		budget := &view.safety.Budgets[i]
		size, shared := p.overlap(budget)
		if shared == 0 {
			continue
		}
		resting = max(resting, budget.LeastOff.Duration())
		wakes := min(p.keepOn, shared) + 1
		if atOnce := (Quota{budget.WakeAtOnce, budget.WakeAtOnceShare}).Of(size); atOnce == 1 {
			warming = max(warming, time.Duration(wakes)*boot+timeout) // a failing wake holds up all others
		} else if atOnce > 1 {
			warming = max(warming, time.Duration(divideUp(wakes, atOnce)+1)*boot)
		}
		if perMinute := budget.WakePerMinute.Of(size); perMinute > 0 {
			warming = max(warming, time.Duration(divideUp(wakes, perMinute))*time.Minute+2*boot)
		}
	}
	return warming, resting + stop + time.Minute
}

// overlap returns how many hosts a budget has, and how many of those are the pool's.
func (p *pool) overlap(budget *Budget) (size, shared int) {
	for host := range p.reserve.view.Hosts() {
		if !p.reserve.view.InGroup(budget, host) {
			continue
		}
		size++
		if p.counts(host) {
			shared++
		}
	}
	return size, shared
}

func divideUp(count, per int) int { return (count + per - 1) / per }
