package knowledge

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The causes that only a [Reserve] gives.
const (
	CauseLoseHost Cause = "tolerate_failures"
	CauseWarm     Cause = "warm"
)

// IsReserve reports whether a limit keeps hosts on for their room, and not to slow the pace of change.
func (c Cause) IsReserve() bool {
	return c == CauseKeepOn || c == CauseSpare || c == CauseLoseHost || c == CauseWarm
}

// loadMargin is the factor by which measured use is taken to be higher, when a host is to go off.
// Load that hovers at a limit then neither wakes hosts nor frees them.
const loadMargin = 1.05

// Reserve answers whether the running hosts are enough: for each budget's keep_on, spare_percent
// and tolerate_failures, and for the calendar's warm capacity. It counts the hosts and packs their tasks
// when an answer first needs that, so it holds only until the view changes.
type Reserve struct {
	view *View
	now  time.Time
	// margin multiplies measured use.
	margin float64
	// hopeful counts the hosts that are on their way into service.
	hopeful bool
	// delegated says that a scheduler places tasks, by their requests.
	delegated bool
	// roster is nil until the hosts are counted.
	roster *tally
	pools  []*pool
	// Data is recent from oldest on. sampled says that some host has ever sent its load.
	oldest  time.Time
	sampled bool
	// booked are the plans that the pools have yet to count.
	booked []*Plan
	// orphans are the tasks that lost hosts had, by host.
	orphans map[string][]string
	// changes is when time alone first changes what has been counted. It may be zero.
	changes time.Time
	// stopped holds the hosts that booked plans switch off.
	stopped map[string]bool
	// observedOff holds those of them that are only switched off by observed plans.
	observedOff map[string]bool
}

// Reserve returns the reserve as a brake on switching hosts off.
func (v *View) Reserve(now time.Time) *Reserve {
	return &Reserve{view: v, now: now, margin: loadMargin}
}

// ReserveToCome returns the reserve as a goal. It counts the hosts that are booting, unless they
// are overdue, and those that a running plan is to wake or uncordon.
func (v *View) ReserveToCome(now time.Time) *Reserve {
	return &Reserve{view: v, now: now, margin: 1, hopeful: true}
}

// Without returns the part of the reserve that needs a host to stay on. The plan, which may be nil,
// says where its tasks go. If the plan is not running yet, the hosts that it wakes count too.
// A drained host is no part of the reserve.
func (r *Reserve) Without(host *Host, plan *Plan) Obstacle {
	if host.Drained() || len(r.count()) == 0 {
		return Obstacle{}
	}
	var change planned
	if plan != nil {
		change = r.view.plannedBy(plan)
		if r.view.Plan(plan.ID) != nil {
			change.woken = nil
		}
	}
	for _, pool := range r.count() {
		obstacle := pool.without(host, change)
		yields := obstacle.Cause == CauseLoseHost || obstacle.Cause == CauseWarm
		if obstacle.Blocks() && (!yields || !r.exceedsCapWith(host)) {
			return obstacle
		}
	}
	return Obstacle{}
}

// NeedsCapacityOf reports whether the reserve holds a host on wherever its tasks would go, unless another is
// woken in its place. It packs no tasks.
func (l *Limits) NeedsCapacityOf(host *Host) bool {
	l = l.limitsFor(DoPowerOff, host)
	if !l.view.safety.countsBookings() {
		return false
	}
	for _, pool := range l.reserve().count() {
		if pool.closes.IsZero() && pool.counts(host) && pool.capacityWithout(host, nil).Blocks() {
			return true
		}
	}
	return false
}

// exceedsCapWith reports whether the hosts that stay on could draw more than the rules' power cap,
// if this one stayed too.
func (r *Reserve) exceedsCapWith(kept *Host) bool {
	if r.view.powerCap <= 0 {
		return false
	}
	return r.view.MostDraw(func(host *Host) bool {
		leaves := r.stopped[host.Name] || r.view.ShrunkBy(host.Name) != ""
		return host.Name == kept.Name || host.State != HostOff && !leaves
	}) > r.view.powerCap
}

// Book counts the rest of a plan as done.
func (r *Reserve) Book(plan *Plan) { r.booked = append(r.booked, plan) }

// Shortfall is a part of the reserve that the hosts do not meet.
type Shortfall struct {
	// Obstacle names the limit, and says what is lacking.
	Obstacle
	// Measured says that it rests on load samples, which may be a short spike.
	Measured bool

	pool *pool
	// stranded are tasks that have no room, or would have none after a loss.
	stranded []*item
}

// Shortfalls lists what is lacking.
func (r *Reserve) Shortfalls() (lacking []Shortfall) {
	for _, pool := range r.count() {
		lacking = append(lacking, pool.shortfalls()...)
	}
	return lacking
}

// Supply returns how much of what is lacking a host would add, in a unit that compares hosts.
// It is 0 for a host that would not help.
func (s Shortfall) Supply(host *Host) float64 {
	switch {
	case s.pool != nil && !s.pool.counts(host):
		return 0
	case s.stranded != nil:
		return float64(roomOn(host, s.stranded))
	case s.pool.staying < s.pool.keepOn:
		return 1
	default:
		return min(capacityOf(host), s.pool.demand()/(1-s.pool.spare)-s.pool.capacity)
	}
}

// Key tells the shortfall from those of other groups and limits.
func (s Shortfall) Key() string {
	return strings.Join([]string{s.pool.group.Name, string(s.pool.group.Work), string(s.Cause)}, "/")
}

// Changes returns when the passing of time next changes the shortfalls, or the zero time.
func (r *Reserve) Changes() time.Time {
	r.count()
	return r.changes
}

func (r *Reserve) changesAt(at time.Time) {
	if at.After(r.now) && (r.changes.IsZero() || at.Before(r.changes)) {
		r.changes = at
	}
}

// FollowsLoad reports whether a host's load or tasks can change the answers of a [Reserve].
func (v *View) FollowsLoad(name string) bool {
	queued := v.QueueOf(name) != nil
	for i := range v.safety.Budgets {
		budget := &v.safety.Budgets[i]
		if !budget.asksForReserve() || !budget.Work.isDoneBy(queued) {
			continue // most reports of batch nodes end here, with no look at the host
		}
		if host := v.Host(name); host != nil && v.InGroup(budget, host) {
			return true
		}
	}
	asksForWarm := slices.ContainsFunc(v.safety.Calendar, func(w Window) bool { return w.Warm != Quota{} })
	return asksForWarm && v.Host(name) != nil
}

// Orphan counts the tasks that a lost host had as needing room, if they are waiting for another.
// It must come before any question.
func (r *Reserve) Orphan(host string, tasks []string) { put(&r.orphans, host, tasks) }

func (r *Reserve) hasTasks(m *member) bool { return m.held.Tasks > 0 || r.hasOrphans(m) }

func (r *Reserve) hasOrphans(m *member) bool {
	return len(r.orphans) > 0 && len(r.orphans[m.host.Name]) > 0
}

// tasksOf lists the tasks that are installed on a host, and its orphans.
func (r *Reserve) tasksOf(host *Host) []*Task {
	tasks := r.view.tasksOn(host.Name).list()
	for _, name := range r.orphans[host.Name] {
		if task := r.view.Task(name); task != nil && task.Host == "" {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// RoomFor returns the need for a host that can take some tasks, or as many of them as may be.
func RoomFor(tasks []*Task, reason string) Shortfall {
	need := Shortfall{Obstacle: Obstacle{Cause: CauseState, Reason: reason}, stranded: []*item{}}
	for _, task := range tasks {
		need.stranded = append(need.stranded, &item{task: task, groups: task.Constraints().groups})
	}
	return need
}

// Wake counts a host as running.
func (r *Reserve) Wake(host *Host) {
	for _, pool := range r.count() {
		pool.join(host)
	}
}

// Replacement returns what the loss of a host calls for: one that can take the tasks which it had.
// There is nothing to ask if no budget with tolerate_failures counts it, or if an empty host stands ready.
func (r *Reserve) Replacement(lost *Host, had []*Task) (Shortfall, bool) {
	had = slices.DeleteFunc(slices.Clone(had), func(task *Task) bool { return !restarts(task) })
	need := RoomFor(had, "it replaces "+lost.Name+", which "+lost.howLost())
	for _, pool := range r.count() {
		if len(had) > 0 && pool.loseHost && pool.counts(lost) && !pool.hasEmptyHostFor(need.stranded) {
			need.pool = pool
			return need, true
		}
	}
	return Shortfall{}, false
}

func (h *Host) howLost() string {
	switch h.State {
	case HostOn:
		return "someone else drained"
	case HostFailed:
		return "has failed"
	default:
		return "went down without being asked to"
	}
}

// roomOn returns how many of some tasks an empty host could take.
func roomOn(host *Host, items []*item) (count int) {
	empty := newBin(host)
	for _, it := range items {
		if admits(host, it.task) && empty.fits(it) {
			empty.hold(it)
			count++
		}
	}
	return count
}

// restarts reports whether a task would be started elsewhere if its host were lost.
func restarts(task *Task) bool { return task.Constraints().restarts }

// planned is what the unfinished steps of some plans do to the reserve.
type planned struct {
	woken, stopped []*Host
	// moves gives the tasks' destinations.
	moves map[string]string
}

func (v *View) plannedBy(plan *Plan) (change planned) {
	for i := range plan.Steps {
		if v.Expects(&plan.Steps[i]) {
			change.add(v, &plan.Steps[i])
		}
	}
	return change
}

// stuckUncordon is the number of attempts after which a cordon is not expected to be lifted soon.
const stuckUncordon = 6

func (p *planned) add(view *View, step *Step) {
	if to := step.Arrives(); to != "" {
		put(&p.moves, step.Subject, to)
		return
	}
	row, host := view.ActionType(step.Do), view.Host(step.Subject)
	action := view.Action(step.ID)
	switch {
	case host == nil, host.Drained() && row.Capacity != RemovesHost:
	case row.Effect == EffectUncordoned && action != nil && action.Attempt > stuckUncordon:
	case row.Capacity == AddsHost, row.Effect == EffectUncordoned:
		p.woken = append(p.woken, host)
	case row.Capacity == RemovesHost:
		p.stopped = append(p.stopped, host)
	}
}

// count returns the pools, with every booked plan counted.
func (r *Reserve) count() []*pool {
	if r.roster == nil {
		r.roster = r.view.tally()
		r.delegated = r.view.Placement() == PlacementDelegated
		r.pools = r.listPools()
		r.countHosts()
	}
	if len(r.pools) == 0 {
		r.booked = nil
	}
	for _, plan := range r.booked {
		change := r.view.plannedBy(plan)
		for _, host := range change.stopped {
			put(&r.stopped, host.Name, true)
		}
		for _, pool := range r.pools {
			pool.book(change)
		}
	}
	r.booked = nil
	return r.pools
}

func (r *Reserve) countHosts() {
	if len(r.pools) == 0 {
		return
	}
	r.oldest = oldestRecent(r.now)
	r.sampled = r.view.anyHostSampled()
	var coming map[string]bool
	if r.hopeful {
		coming = r.view.hostsToCome()
	}
	for _, pool := range r.pools {
		for _, m := range pool.members {
			part := r.partOf(m, len(coming) > 0 && coming[m.host.Name])
			if part == staying && r.hopeful {
				r.changesAt(r.countsUntil(m))
			}
			pool.countHost(m, part)
		}
	}
}

// hostsToCome returns the hosts that running plans are to wake or uncordon. Nobody is in a hurry to
// approve a plan that also switches a host off.
func (v *View) hostsToCome() map[string]bool {
	coming := map[string]bool{}
	for plan := range v.Plans() {
		change := v.plannedBy(plan)
		if len(change.stopped) > 0 && v.Awaits(plan.ID) {
			continue
		}
		for _, host := range change.woken {
			coming[host.Name] = true
		}
	}
	return coming
}

// countsUntil returns when a staying host will be overdue or silent, if no sensor speaks of it.
func (r *Reserve) countsUntil(m *member) time.Time {
	host := m.host
	if due, booting := host.BootDue(); booting {
		return due
	}
	if host.State != HostOn || len(r.view.loads) == 0 {
		return time.Time{}
	}
	last := host.Since
	if m.load.Time.After(last) {
		last = m.load.Time
	}
	return last.Add(SampleLife + time.Second)
}

// part is what a host is to the reserve.
type part uint8

const (
	absent  part = iota // neither it nor its work counts
	staying             // it is in service, or soon will be
	leaving             // the loop is emptying it, so its load goes to the others
	lost                // its tasks need room, but its load is not known or not theirs to carry
)

func (r *Reserve) partOf(m *member, coming bool) part {
	host, on := m.host, m.on
	switch {
	case m.othersDrain, host.State == HostFailed:
		return lost
	case on && m.drained:
		return leaving
	case m.drained:
		return lost
	case !on && r.hopeful && (coming || host.State == HostBooting) && host.SetAside == "" && !host.Overdue(r.now):
		return staying
	case !on:
		return lost
	case r.sampled && m.silentSince(r.oldest) && !r.isUnheard(host):
		return absent
	case m.uncertain && (!r.hopeful || !host.Doubted.IsZero()):
		return lost // but a short silence wakes no other host
	case coming:
		return staying
	case m.shrunk:
		return leaving
	case host.Sleep != "", m.cordoned:
		return lost
	default:
		return staying
	}
}

// isUnheard reports whether a silent host counts towards the goal all the same. If the loop woke it
// and no host has sent a sample since, the sensors are down, and every further one would be as silent.
func (r *Reserve) isUnheard(host *Host) bool {
	return r.hopeful && len(host.Boots) > 0 && !r.view.control.LastLoad.After(host.Since)
}

func (p *pool) obstacle(cause Cause, format string, limit ...any) Obstacle {
	if !p.closes.IsZero() {
		reason := fmt.Sprintf("the calendar window %q ", p.group.Name) + fmt.Sprintf(format, limit...)
		return Obstacle{Cause: CauseWarm, Reason: reason, Until: p.closes}
	}
	return Obstacle{Cause: cause, Reason: fmt.Sprintf("budget %q ", p.group.Name) + fmt.Sprintf(format, limit...)}
}
