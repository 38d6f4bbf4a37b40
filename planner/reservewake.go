package planner

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// othersPause is for how long a host that someone else has switched off stays off, even if it is adopted.
const othersPause = time.Hour

// review is one look at the reserve.
type review struct {
	*keeper
	view    *knowledge.View
	now     time.Time
	out     *knowledge.Outbox
	reserve *knowledge.Reserve
	// limits and sleepers are nil until something is lacking.
	limits   *knowledge.Limits
	sleepers []*knowledge.Host
	// drawn is the most that the hosts which are not sleepers could draw.
	drawn knowledge.Watts
	// taken holds the sleepers that are being woken, or count as if they were.
	taken map[string]bool
}

// look wakes what is lacking, if a look is due.
func (k *keeper) look(view *knowledge.View, now time.Time, out *knowledge.Outbox) {
	if due := k.due(); due.IsZero() || due.After(now) {
		return
	}
	k.Next = time.Time{}
	k.Looked = now
	k.Changes = view.Changes()
	if _, listed := view.EffectorFor(knowledge.DoPowerOn); !listed {
		*k = keeper{Looked: now}
		return
	}
	r := review{keeper: k, view: view, now: now, out: out, reserve: view.ReserveToCome(now), taken: map[string]bool{}}
	r.recall()
	r.replaceOverdue()
	r.replaceLost()
	r.meetShortfalls()
	k.lookAt(r.reserve.Changes())
}

// recall drops what is out of date, and tells the reserve of the rest.
func (r *review) recall() {
	for name, lost := range r.Losses {
		host := r.view.Host(name)
		if host == nil || host.Lost.IsZero() || r.now.Sub(lost.At) >= lossMemory {
			delete(r.Losses, name)
		} else {
			r.reserve.Orphan(name, lost.Tasks)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Paused)) {
		paused, host := r.Paused[name], r.view.Host(name)
		if host == nil || host.State != knowledge.HostOff || !paused.Until.After(r.now) {
			delete(r.Paused, name)
			continue
		}
		r.taken[name] = true
		r.lookAt(paused.Until)
		if paused.Counts {
			r.reserve.Wake(host)
		}
	}
}

// replaceOverdue wakes another host for the tasks that wait for a boot which is overdue. The
// executor lets them go once it is on.
func (r *review) replaceOverdue() {
	for _, name := range slices.Sorted(maps.Keys(r.Boots)) {
		if r.Boots[name].After(r.now) {
			continue
		}
		delete(r.Boots, name)
		tasks := r.waitingFor(name)
		if len(tasks) == 0 {
			continue
		}
		need := knowledge.RoomFor(tasks, name+" is overdue in booting, and "+tasks[0].Name+" waits for it")
		woken, barred := r.wakeOne(need, r.rank(need))
		if !woken && barred.Blocks() {
			r.Boots[name] = r.now.Add(lookEvery)
		}
	}
	r.findNextBoot()
}

// waitingFor lists the tasks that running plans are to bring to a host which is overdue. Those of a
// plan that switches a host off are in no hurry.
func (r *review) waitingFor(name string) (tasks []*knowledge.Task) {
	if host := r.view.Host(name); host == nil || !host.Overdue(r.now) {
		return nil
	}
	for plan := range r.view.Plans() {
		if slices.ContainsFunc(plan.Steps, switchesOff) {
			continue
		}
		for _, step := range plan.Steps {
			task := r.view.Task(step.Subject)
			if step.Arrives() == name && task != nil && r.view.Action(step.ID) == nil {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks
}

func (r *review) replaceLost() {
	for _, name := range slices.Sorted(maps.Keys(r.Losses)) {
		lost := r.Losses[name]
		if lost.Replaced {
			continue
		}
		var had []*knowledge.Task
		for _, name := range lost.Tasks {
			if task := r.view.Task(name); task != nil {
				had = append(had, task)
			}
		}
		need, needed := r.reserve.Replacement(r.view.Host(name), had)
		lost.Replaced = !needed
		if needed {
			lost.Replaced, _ = r.wakeOne(need, r.rank(need))
		}
		r.Losses[name] = lost
	}
}

// meetShortfalls wakes hosts for each shortfall that has lasted, until it is met or none can be woken.
func (r *review) meetShortfalls() {
	before := r.Lacking
	r.Lacking = nil
	held := false
	for _, shortfall := range r.reserve.Shortfalls() {
		key := shortfall.Key()
		lacking := cmp.Or(before[key], lack{Since: r.now})
		if due := lacking.Since.Add(r.patience(shortfall)); due.After(r.now) {
			put(&r.Lacking, key, lacking)
			r.lookAt(due)
			continue
		}
		left, barred := r.meet(shortfall)
		if !left.Blocks() {
			continue
		}
		held = held || barred.Blocks()
		if barred.Blocks() && barred.Cause != knowledge.CauseWakeAtOnce && !lacking.Told {
			r.decline(left.Reason + ", but no host may be woken: " + barred.Reason)
			lacking.Told = true
		}
		put(&r.Lacking, key, lacking)
	}
	r.Urgent = r.Urgent && held && len(r.Losses) > 0
}

func (r *review) patience(shortfall knowledge.Shortfall) time.Duration {
	switch {
	case r.Urgent, shortfall.Cause == knowledge.CauseWarm:
		return 0
	case shortfall.Cause == knowledge.CauseKeepOn:
		return hostsPatience
	case shortfall.Measured:
		return loadPatience
	default:
		return requestsPatience
	}
}

// meet wakes hosts for a shortfall. It returns what is left of it, and what bars a host that would help.
func (r *review) meet(first knowledge.Shortfall) (left knowledge.Shortfall, barred knowledge.Obstacle) {
	ranked := r.rank(first)
	for {
		all := r.reserve.Shortfalls()
		i := slices.IndexFunc(all, func(s knowledge.Shortfall) bool { return s.Key() == first.Key() })
		if i < 0 {
			return knowledge.Shortfall{}, knowledge.Obstacle{}
		}
		woken, barred := r.wakeOne(all[i], ranked)
		if !woken {
			return all[i], barred
		}
	}
}

// rank lists the sleepers that would supply something of a need, the most efficient first. Those whose
// wake would only be observed are left out, unless there are no others.
func (r *review) rank(need knowledge.Shortfall) []*knowledge.Host {
	if r.limits == nil {
		r.listSleepers()
	}
	var ranked []*knowledge.Host
	watts := map[*knowledge.Host]float64{}
	for _, host := range r.sleepers {
		if supply := need.Supply(host); supply > 0 {
			ranked = append(ranked, host)
			watts[host] = idleWatts(host) / supply
		}
	}
	slices.SortStableFunc(ranked, func(a, b *knowledge.Host) int { return cmp.Compare(watts[a], watts[b]) })
	isObserved := func(host *knowledge.Host) bool { return !r.view.ModeOf(knowledge.DoPowerOn, host).Acts() }
	if acting := slices.DeleteFunc(slices.Clone(ranked), isObserved); len(acting) > 0 {
		return acting
	}
	return ranked
}

// listSleepers finds the hosts that are off and that no plan is waking. Of two that would serve as
// well, the one that works more cheaply comes first, and then the less worn.
func (r *review) listSleepers() {
	r.limits = r.view.PlanningLimits(r.now)
	for step := range r.view.Unfinished() {
		if step.Do == knowledge.DoPowerOn {
			r.taken[step.Subject] = true
		}
	}
	for host := range r.view.Hosts() {
		if host.State == knowledge.HostOff && !r.taken[host.Name] {
			r.sleepers = append(r.sleepers, host)
		}
	}
	r.drawn = r.view.MostDraw(func(host *knowledge.Host) bool {
		return host.State != knowledge.HostOff || r.taken[host.Name]
	})
	slices.SortFunc(r.sleepers, func(a, b *knowledge.Host) int {
		return cmp.Or(cmp.Compare(wattsPerMIPS(a), wattsPerMIPS(b)), len(a.Boots)-len(b.Boots), a.Order-b.Order)
	})
}

// idleWatts returns what a host adds while it stands ready. One of unknown hardware comes last.
func idleWatts(host *knowledge.Host) float64 {
	if host.Hardware == nil {
		return math.Inf(1)
	}
	return float64(host.Hardware.Frequency(1).Curve.At(0) - host.Hardware.OffWatts)
}

func wattsPerMIPS(host *knowledge.Host) float64 {
	if host.Hardware == nil {
		return math.Inf(1)
	}
	return float64(host.Hardware.Frequency(1).Curve.At(1)) / float64(host.Hardware.Capacity(1))
}

// wakeOne plans to wake the first of some hosts that helps and may be woken. If there is none, it
// returns what bars the first that would help, unless only hosts that are not the loop's would.
func (r *review) wakeOne(need knowledge.Shortfall, ranked []*knowledge.Host) (woken bool, barred knowledge.Obstacle) {
	for _, host := range ranked {
		if r.taken[host.Name] || r.isKeptOffByOthers(host) {
			continue
		}
		obstacle := cmp.Or(r.view.Standing(host, r.now).Wake(), r.limits.Wake(host, nil), r.overCap(host))
		if obstacle.Blocks() {
			r.lookAt(obstacle.Until)
			obstacle.Reason = host.Name + ": " + obstacle.Reason
			barred = cmp.Or(barred, obstacle)
		} else if need.Supply(host) > 0 {
			r.wake(host, need.Reason)
			return true, knowledge.Obstacle{}
		}
	}
	return false, barred
}

// overCap returns an obstacle if the cluster could draw more than the rules' power cap with one more host on.
func (r *review) overCap(host *knowledge.Host) knowledge.Obstacle {
	limit := r.view.PowerCap()
	if limit <= 0 || r.drawn+addedDraw(host) <= limit {
		return knowledge.Obstacle{}
	}
	reason := fmt.Sprintf("it could take the cluster over its power cap of %.0f W", limit)
	return knowledge.Obstacle{Cause: knowledge.SettingPowerCap, Reason: reason}
}

func addedDraw(host *knowledge.Host) knowledge.Watts {
	if host.Hardware == nil {
		return 0
	}
	return host.Hardware.MostDraw() - host.Hardware.OffWatts
}

// isKeptOffByOthers reports whether someone else has lately switched a host off, or the loop must leave it alone.
func (r *review) isKeptOffByOthers(host *knowledge.Host) bool {
	justLost := host.Sleep == "" && !host.Lost.IsZero() && r.now.Sub(host.Lost) < othersPause
	return justLost || r.view.Standing(host, r.now).LeftAlone().Blocks()
}

func (r *review) wake(host *knowledge.Host, reason string) {
	plan := &knowledge.Plan{Header: r.header(host.Name, knowledge.Planned, reason), Strategy: ReservePlan}
	step := knowledge.Step{ID: stepID(plan.ID, 0), Do: knowledge.DoPowerOn, Subject: host.Name}
	if host.Hardware != nil {
		step.Timeout = knowledge.TimeAllowed(host.Hardware.Boot.Duration)
	}
	plan.Steps = withCordons(r.view, []knowledge.Step{step})
	r.taken[host.Name] = true
	r.drawn += addedDraw(host)
	r.reserve.Wake(host)
	r.limits.BookWake(host)
	r.out.Emit(r.now, plan)
}

func (r *review) decline(reason string) {
	r.out.Emit(r.now, &knowledge.Plan{Header: r.header("cluster", knowledge.Declined, reason), Strategy: ReservePlan})
}

func (r *review) header(subject string, state knowledge.State, reason string) knowledge.Header {
	id := knowledge.DeriveID(knowledge.KindPlan, knowledge.ID(reason), ReservePlan, subject, r.now, 0)
	return knowledge.Header{Name: ReservePlan, Subject: subject, State: state, ID: id, Reason: reason}
}
