package headroom

import (
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

const (
	// leastOpen is how many of a pool's under-used hosts take new tasks. A soft cordon outweighs a
	// scheduler's own spreading, and the replicas of a new service need up to four hosts to be apart.
	leastOpen = 4
	// openBonus is by how much another host must be fuller to take the place of an open one.
	openBonus = 0.1
	// maxMarks bounds the soft cordons that one plan sets in a pool, each of which is a request to the scheduler.
	maxMarks = 100
	// marksPause lies between two plans that set so many.
	marksPause = 10 * time.Second
	// labelZone is the label by which Kubernetes spreads replicas over zones.
	labelZone = "topology.kubernetes.io/zone"
)

// steerAll keeps each pool's room warm, and soft-cordons the hosts that should get no new tasks. A
// scheduler then fills the others, and these empty as their tasks end. With nothing to change it leaves no record.
func (p *packer) steerAll() error {
	goals := p.takeGoals(ofKind(goalSteer))
	if len(goals) == 0 {
		return nil
	}
	if !p.delegated {
		for _, goal := range goals {
			p.Decline(goal, "the cluster has no scheduler of its own to steer")
		}
		return nil
	}
	for _, goal := range goals {
		p.Retire(goal)
	}
	p.noteArrivals()
	if p.View.Halted() {
		return nil
	}
	budget := p.power
	changes := p.model.Try(func() {
		for _, pool := range p.pools {
			p.warmUp(pool)
			if p.View.Paused() == nil {
				p.steer(pool)
			}
		}
	})
	p.power = budget
	if len(changes) == 0 {
		return nil
	}
	err := p.impose(goals[0], simbridge.Candidate{Summary: describeSteering(changes), Changes: changes})
	if len(changes) >= maxMarks {
		p.Revisit(goals[0], p.Now.Add(marksPause))
	}
	return err
}

func describeSteering(changes []simbridge.Change) string {
	counts := map[simbridge.Verb]uint64{}
	for _, change := range changes {
		counts[change.Verb]++
	}
	var parts []string
	if count := counts[simbridge.PowerOn]; count > 0 {
		parts = append(parts, "wake "+humantext.Count(count, "host")+" to keep room warm")
	}
	if count := counts[simbridge.SoftUncordon]; count > 0 {
		parts = append(parts, "open "+humantext.Count(count, "host")+" to new tasks")
	}
	if count := counts[simbridge.SoftCordon]; count > 0 {
		parts = append(parts, "steer new tasks away from "+humantext.Count(count, "host"))
	}
	return strings.Join(parts, ", ")
}

// steer sets a pool's soft cordons, in a trial.
func (p *packer) steer(pool *pool) {
	if !p.View.UsesSoftCordons() {
		return
	}
	c := p.firstChoice(pool)
	c.coverZones()
	c.coverServices(p.model, pool)
	for _, n := range c.open {
		p.mark(n, simbridge.SoftUncordon)
	}
	p.softCordon(c.closed)
}

// softCordon marks as many of some hosts as one plan may, in a trial, beginning with the last.
func (p *packer) softCordon(hosts []*node) {
	marks := 0
	for _, n := range slices.Backward(hosts) {
		if n.SoftCordoned || marks == maxMarks {
			continue
		}
		p.mark(n, simbridge.SoftCordon)
		if n.SoftCordoned {
			marks++
		}
	}
}

// choice divides a pool's running hosts into those that are to get new tasks, and the others, fullest first.
type choice struct {
	open, closed []*node
	// roomy are those of the open hosts that have room for a typical task.
	roomy []*node
}

// firstChoice opens the hosts that stay on anyway, and the fullest few of the others.
func (p *packer) firstChoice(pool *pool) (c choice) {
	bar := p.evictionBar(pool)
	for _, host := range pool.hosts {
		n := p.nodes[host]
		if n == nil || !n.On {
			continue
		}
		switch {
		case pool.roomOn(host) == 0:
			c.open = append(c.open, n)
		case n.Protected, n.fullness() >= wellFilled, slices.ContainsFunc(n.Tasks, p.isBeingEvicted):
			c.open = append(c.open, n)
			c.roomy = append(c.roomy, n)
		case n.SoftCordoned && n.Booked() < bar:
			// It stays closed, since an evicted task would move there in vain.
		default:
			c.closed = append(c.closed, n)
		}
	}
	sortBestFirst(c.closed, p.merit)
	for range leastOpen {
		c.openFirst(func(*node) bool { return true })
	}
	return c
}

// evictionBar returns how full the emptiest host is to which a pool's evicted tasks are to go, or 0 if
// none are. A plan that awaits approval may do so for long, and does not count.
func (p *packer) evictionBar(pool *pool) (booked float64) {
	awaiting := map[string]bool{}
	for plan := range p.View.Awaiting() {
		for _, step := range plan.Steps {
			awaiting[step.Subject] = true
		}
	}
	arrives := func(task *simbridge.Task) bool { return p.isBeingEvicted(task) && !awaiting[task.Name] }
	for _, host := range pool.hosts {
		if slices.ContainsFunc(host.Tasks, arrives) && (booked == 0 || host.Booked() < booked) {
			booked = host.Booked()
		}
	}
	return booked
}

func (p *packer) isBeingEvicted(task *simbridge.Task) bool {
	return inFlight(task) && p.View.Task(task.Name).Host != ""
}

// sortBestFirst orders hosts by a measure. It puts a soft-cordoned host after an open one that is about
// as good, which spares changing both.
func sortBestFirst(hosts []*node, measure func(*node) float64) {
	sortByRank(hosts, func(n *node) float64 { return measure(n) - n.handicap() })
}

// handicap is what a host's rank loses for a soft cordon.
func (n *node) handicap() float64 {
	if n.SoftCordoned {
		return openBonus
	}
	return 0
}

// openFirst opens the fullest closed host that suits, and reports whether there was one.
func (c *choice) openFirst(suits func(*node) bool) bool {
	i := slices.IndexFunc(c.closed, suits)
	if i < 0 {
		return false
	}
	c.open = append(c.open, c.closed[i])
	c.roomy = append(c.roomy, c.closed[i])
	c.closed = slices.Delete(c.closed, i, i+1)
	return true
}

// coverZones opens a host in each zone that has none with room.
func (c *choice) coverZones() {
	isUncovered := func(n *node) bool {
		sameZone := func(open *node) bool { return open.Labels[labelZone] == n.Labels[labelZone] }
		return !slices.ContainsFunc(c.roomy, sameZone)
	}
	for c.openFirst(isUncovered) {
	}
}

// coverServices opens more hosts for each service whose new replicas could crowd an open one, until
// the scheduler has as many to choose from as the service needs.
func (c *choice) coverServices(model *simbridge.Model, pool *pool) {
	for replica := range model.FirstReplicas(pool.hosts) {
		if len(c.closed) == 0 {
			return
		}
		c.coverService(replica)
	}
}

func (c *choice) coverService(replica *simbridge.Task) {
	replicas, mostPerHost := replica.Replicas()
	fitting := func(n *node) int { return int(min(replica.Needs().TimesIn(n.Free()), float64(replicas))) }
	takesOne := func(n *node) bool {
		return fitting(n) > 0 && replica.ReplicasAmong(n.Tasks) < mostPerHost && n.Suits(replica)
	}
	lacking := (replicas + mostPerHost - 1) / mostPerHost
	for i := 0; i < len(c.roomy) && lacking > 0; i++ {
		if takesOne(c.roomy[i]) {
			lacking--
		}
	}
	couldBeCrowded := func(n *node) bool {
		count := fitting(n)
		return count > 0 && count+replica.ReplicasAmong(n.Tasks) > mostPerHost && n.Suits(replica)
	}
	if lacking <= 0 || !slices.ContainsFunc(c.roomy, couldBeCrowded) {
		return
	}
	for lacking > 0 && c.openFirst(takesOne) {
		lacking--
	}
}

// mark sets or lifts a host's soft cordon in a trial, unless it is so already or the loop may not.
func (p *packer) mark(n *node, verb simbridge.Verb) {
	sets := verb == simbridge.SoftCordon
	if n.SoftCordoned == sets || !p.View.UsesSoftCordons() {
		return
	}
	row := p.View.Host(n.Name)
	if p.View.ModeOf(knowledge.DoSoftUncordon, row) != knowledge.ModeAct || sets && !p.maySoftCordon(row) {
		return
	}
	_ = p.model.Apply(simbridge.Change{Verb: verb, Host: n.Host})
}

// maySoftCordon reports whether a host may be marked unasked, and could then be switched off.
func (p *packer) maySoftCordon(host *knowledge.Host) bool {
	return !p.View.Standing(host, p.Now).Protection().Blocks() &&
		p.View.ModeOf(knowledge.DoSoftCordon, host) == knowledge.ModeAct &&
		p.View.ModeOf(knowledge.DoPowerOff, host).Acts()
}
