package executor

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// ledger is what has been spent.
type ledger struct {
	// Shrinking holds, by host, the plan that is emptying it and switching it off, and Waking the one booting it.
	Shrinking map[string]knowledge.ID `json:"shrinking"`
	Waking    map[string]knowledge.ID `json:"waking"`
	// Shrunk lists when each host of the last hour was switched off or, until then, began to be emptied.
	Shrunk []shrinking `json:"shrunk,omitempty"`
	// Sequence counts the actions started.
	Sequence uint64 `json:"sequence"`
}

type shrinking struct {
	Host string       `json:"host"`
	Plan knowledge.ID `json:"plan"`
	At   time.Time    `json:"at"`
}

// book charges a starting step to the budgets. A host counts from the first move off it.
func (e *Executor) book(s *step) {
	switch plan := s.run.plan.ID; {
	case len(e.view.Safety().Budgets) == 0 || s.Undoes:
	case s.Do == knowledge.DoPowerOn:
		e.Waking[s.Subject], e.census = plan, nil
	case s.Shrinks != "" && (e.Shrinking[s.Shrinks] != plan || s.Do == knowledge.DoPowerOff && s.Attempts == 1):
		e.Shrunk = slices.DeleteFunc(e.Shrunk, func(old shrinking) bool { return old.Plan == plan && old.Host == s.Shrinks || !e.counts(old) })
		e.Shrinking[s.Shrinks], e.Shrunk, e.census = plan, append(e.Shrunk, shrinking{s.Shrinks, plan, e.now}), nil
	}
}

// counts reports whether a host still counts towards the last hour.
func (e *Executor) counts(past shrinking) bool {
	return e.now.Sub(past.At) < time.Hour || e.Shrinking[past.Host] == past.Plan
}

func (e *Executor) unbook(s *step) {
	changing := e.Shrinking
	if s.Do == knowledge.DoPowerOn {
		changing = e.Waking
	} else if s.Do != knowledge.DoPowerOff {
		return
	}
	if changing[s.Subject] == s.run.plan.ID {
		delete(changing, s.Subject)
		e.census, e.stirred = nil, true
	}
}

// unbookPlan frees the hosts that a plan went on emptying after their switching off had ended.
func (e *Executor) unbookPlan(plan knowledge.ID) {
	for host, holder := range e.Shrinking {
		if holder == plan {
			delete(e.Shrinking, host)
			e.census, e.stirred = nil, true
		}
	}
}

// census counts the hosts. It is taken when a limit needs it, and kept until one changes.
type census struct {
	// groups are those of the budgets, in their order.
	groups []group
	// running counts the hosts that are on, and blind those among them that lack recent data.
	running, blind int
	// sampled says that some host has sent its load. A batch cluster may manage without.
	sampled bool
}

type group struct {
	shrinking, waking, staying int
	// capacity is that of the hosts that are staying on and have data, and demand that on all.
	capacity, demand float64
	// shrunk are the times of the last hour at which one began to go.
	shrunk []time.Time
}

func (e *Executor) isBlind(host *knowledge.Host, c *census) bool {
	load, _ := e.view.Load(host.Name)
	return c.sampled && e.now.Sub(load.Time) > knowledge.SampleLife && e.now.Sub(host.Since) > knowledge.SampleLife
}

func (e *Executor) takeCensus() *census {
	if e.census != nil {
		return e.census
	}
	budgets, hosts := e.view.Safety().Budgets, slices.Collect(e.view.Hosts())
	c := &census{groups: make([]group, len(budgets))}
	c.sampled = slices.ContainsFunc(hosts, func(h *knowledge.Host) bool { _, ok := e.view.Load(h.Name); return ok })
	for _, host := range hosts {
		on, blind := host.State == knowledge.HostOn, e.isBlind(host, c)
		c.running, c.blind = c.running+one(on), c.blind+one(on && blind)
		for i := range budgets {
			if budgets[i].Hosts.Picks(host.Name, host.Labels) {
				e.tally(&c.groups[i], host, blind)
			}
		}
	}
	for _, past := range e.Shrunk {
		for i := range budgets {
			if host := e.view.Host(past.Host); e.counts(past) && host != nil && budgets[i].Hosts.Picks(host.Name, host.Labels) {
				c.groups[i].shrunk = append(c.groups[i].shrunk, past.At)
			}
		}
	}
	e.census = c
	return c
}

func (e *Executor) tally(g *group, host *knowledge.Host, blind bool) {
	leaving := e.Shrinking[host.Name] != ""
	g.shrinking, g.waking = g.shrinking+one(leaving), g.waking+one(e.Waking[host.Name] != "")
	if host.State != knowledge.HostOn || blind {
		return
	}
	load, _ := e.view.Load(host.Name)
	used := load.Percent / 100
	if host.Hardware != nil {
		used = max(used, float64(e.view.Occupancy(host.Name).Cores)/float64(host.Hardware.Cores))
	}
	g.demand += used * size(host)
	// A host whose switching off is in doubt may go at any moment.
	if !leaving && host.Sleep == "" && e.view.Safety().LeftAlone(host) == "" {
		g.staying, g.capacity = g.staying+1, g.capacity+size(host)
	}
}

// size makes hosts of unknown hardware count alike.
func size(host *knowledge.Host) float64 {
	if host.Hardware == nil {
		return 1
	}
	return float64(host.Hardware.Capacity(1))
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

func (e *Executor) limitOnWaking(s *step, host *knowledge.Host) limit {
	safety := e.view.Safety()
	if len(safety.Budgets) == 0 || e.Waking[host.Name] == s.run.plan.ID {
		return limit{}
	}
	if until, reason := safety.Resting(host); until.After(e.now) && !s.run.plan.Ordered {
		return limit{reason, until}
	}
	for i, budget := range safety.Budgets {
		if most := budget.WakeAtOnce; most > 0 && budget.Hosts.Picks(host.Name, host.Labels) && e.takeCensus().groups[i].waking >= most {
			return limit{reason: fmt.Sprintf("budget %q wakes %d at once", budget.Name, most)}
		}
	}
	return limit{}
}

// limitOnShrinking is asked before a host's first move, and again before it is switched off.
func (e *Executor) limitOnShrinking(s *step, host *knowledge.Host) limit {
	safety := e.view.Safety()
	if window := e.calendarLimit(host); window.reason != "" || safety.MaxBlind == 0 && len(safety.Budgets) == 0 {
		return window
	}
	c, holder := e.takeCensus(), e.Shrinking[host.Name]
	switch {
	case holder != "" && holder != s.run.plan.ID:
		return limit{reason: "another plan is switching off " + host.Name}
	case e.isBlind(host, c):
		return limit{host.Name + " has no recent load sample", e.nextLook()}
	case safety.MaxBlind > 0 && float64(c.blind) > safety.MaxBlind*float64(c.running):
		return limit{"too many hosts have no recent load sample, so none is switched off", e.nextLook()}
	}
	for i := range safety.Budgets {
		if budget := &safety.Budgets[i]; budget.Hosts.Picks(host.Name, host.Labels) {
			if spent := e.overBudget(budget, c.groups[i], host, holder != ""); spent.reason != "" {
				spent.reason = fmt.Sprintf("budget %q %s", budget.Name, spent.reason)
				return spent
			}
		}
	}
	return limit{}
}

func (e *Executor) overBudget(budget *knowledge.Budget, g group, host *knowledge.Host, booked bool) limit {
	if !booked && host.Sleep == "" {
		g.staying, g.capacity = g.staying-1, g.capacity-size(host)
	}
	switch rested := host.Since.Add(budget.LeastOn.Duration()); {
	case rested.After(e.now):
		return limit{"keeps a host on for " + span(budget.LeastOn), rested}
	case budget.KeepOn > 0 && g.staying < budget.KeepOn:
		return limit{fmt.Sprintf("keeps %d on", budget.KeepOn), e.nextLook()}
	case budget.Spare > 0 && g.demand > (1-budget.Spare)*g.capacity:
		return limit{fmt.Sprintf("keeps %.4g %% of capacity spare", 100*budget.Spare), e.nextLook()}
	case booked:
		return limit{}
	case budget.PerHour > 0 && len(g.shrunk) >= budget.PerHour:
		free := g.shrunk[len(g.shrunk)-budget.PerHour].Add(time.Hour)
		if !free.After(e.now) {
			free = e.nextLook() // that host is still being emptied
		}
		return limit{fmt.Sprintf("switches off %d in an hour", budget.PerHour), free}
	case budget.AtOnce > 0 && g.shrinking >= budget.AtOnce:
		return limit{reason: fmt.Sprintf("switches off %d at once", budget.AtOnce)}
	default:
		return limit{}
	}
}
