package schedulers

import (
	"math/rand/v2"
	"slices"
)

// noise is the most by which chance changes an option's cost, in watts over one blur. It lets the
// search leave a poor arrangement while the blur is wide.
const noise = 70.0

// sweeper improves a layout by visiting its tasks in order, and giving each its best node and level.
//
// The paths up to a task depend only on tasks already visited, and those after it only on tasks
// not yet visited. So one option is priced from the task's own edges, with no need to retime.
type sweeper struct {
	*layout
	random *rand.Rand
	blur   blur
	// watts is the price of a second of soft makespan.
	watts float64
	// limit is a makespan that no option may pass.
	limit float64

	// head is, by task, the paths that end with it, and tail those that start with it.
	head, tail []path
	// whole is all paths as the sweep began.
	whole path
	// next is, by task, the one after it on its node. The number of tasks stands for none.
	next []int
	// behind is, by node, the head of the last task visited, and ahead the first not yet visited.
	behind []path
	ahead  []int
	// waiting counts, by task, the parents not yet visited. It is -1 once the task itself is.
	waiting []int
}

func newSweeper(l *layout, random *rand.Rand) *sweeper {
	tasks, nodes := len(l.tasks), len(l.nodes)
	return &sweeper{
		layout: l, random: random,
		head: make([]path, tasks), tail: slices.Repeat([]path{noPath}, tasks+1),
		next: make([]int, tasks), waiting: slices.Repeat([]int{-1}, tasks+1),
		behind: make([]path, nodes), ahead: make([]int, nodes),
	}
}

func (s *sweeper) sweep() {
	s.measureTails()
	order := s.order
	s.order = make([]int, 0, len(order))
	for _, v := range order {
		if s.waiting[v] == 0 {
			s.visit(v)
		}
	}
	s.retime()
}

func (s *sweeper) measureTails() {
	for n := range s.nodes {
		s.behind[n], s.ahead[n] = noPath, len(s.tasks)
	}
	s.whole = noPath
	for _, v := range slices.Backward(s.order) {
		t, n := &s.tasks[v], s.node[v]
		after, _ := s.gather(s.blur.join(s.tail[s.ahead[n]], path{}), t.children, s.tail, n)
		s.tail[v] = after.plus(s.seconds(v))
		s.whole = s.blur.join(s.whole, s.tail[v].plus(t.on[n].release))
		s.next[v], s.ahead[n], s.waiting[v] = s.ahead[n], v, len(t.parents)
	}
}

// gather joins the paths that come to a node along some edges, and adds up their transfers' time.
func (s *sweeper) gather(joined path, edges []edge, paths []path, n int) (_ path, linkSeconds float64) {
	for i := range edges {
		e := &edges[i]
		seconds := s.transfer(e, s.node[e.task], n)
		joined = s.blur.join(joined, paths[e.task].plus(seconds))
		linkSeconds += seconds
	}
	return joined, linkSeconds
}

// option is a way to run a task.
type option struct {
	cost        float64
	node, level int
	head        path
}

// visit moves a task to its best option, or trades places with a task that is next on another node.
func (s *sweeper) visit(v int) {
	home := s.node[v]
	s.ahead[home] = s.next[v]
	best := s.option(v, home, s.next[v], s.limit)
	if best.cost == never { // through rounding alone
		best = s.option(v, home, s.next[v], never)
	}
	for n, ahead := range s.ahead {
		if n != home {
			if o := s.option(v, n, ahead, s.limit); o.cost < best.cost {
				best = o
			}
		}
	}
	if mine, theirs, found := s.trade(v, best.cost); found {
		partner := s.ahead[mine.node]
		s.ahead[mine.node] = s.next[partner]
		s.take(v, mine)
		s.take(partner, theirs)
	} else {
		s.take(v, best)
	}
}

// trade returns the exchange of places that gains most over v's cost on its own, if any gains.
func (s *sweeper) trade(v int, alone float64) (mine, theirs option, found bool) {
	const maxExtraEdges = 16
	home, most := s.node[v], 0.0
	for n, u := range s.ahead {
		// A task with thousands of edges may be next for thousands of visits. Weighing it in each
		// would make a sweep quadratic.
		if n == home || s.waiting[u] != 0 || s.tasks[u].edges() > s.tasks[v].edges()+maxExtraEdges {
			continue
		}
		there := s.option(v, n, s.next[u], s.limit)
		if there.cost == never {
			continue
		}
		here := s.option(u, home, s.next[v], s.limit)
		if here.cost == never {
			continue
		}
		stays := s.option(u, n, s.next[u], s.limit)
		if gain := alone + stays.cost - there.cost - here.cost; gain > most && stays.cost < never {
			mine, theirs, most = there, here, gain
		}
	}
	return mine, theirs, most > 0
}

// option returns the best level for a task on a node, between the last one visited there and next.
func (s *sweeper) option(v, n, next int, limit float64) option {
	t, best := &s.tasks[v], option{cost: never}
	on, behind, ahead := &t.on[n], s.behind[n], s.tail[next]
	if on.seconds == never || behind.hard+on.seconds+ahead.hard > limit {
		return best
	}
	before, reading := s.gather(s.blur.join(behind, path{on.release, on.release}), t.parents, s.head, n)
	after, sending := s.gather(s.blur.join(ahead, path{}), t.children, s.tail, n)
	// The task breaks the paths that went straight from behind to ahead.
	fixed := on.fetchJoules + (reading+sending)*s.problem.LinkWatts - s.timeCost(behind.soft+ahead.soft)
	fixed += noise * s.random.Float64() * min(s.blur.seconds, t.meanSeconds)
	for level := range s.nodes[n].levels {
		seconds, joules := s.run(v, n, level)
		cost := fixed + joules + s.timeCost(before.soft+seconds+after.soft)
		if cost >= best.cost || before.hard+seconds+after.hard > limit {
			break
		}
		best = option{cost: cost, node: n, level: level, head: before.plus(seconds)}
	}
	return best
}

// timeCost is the price of what some paths add to the soft makespan.
func (s *sweeper) timeCost(softSeconds float64) float64 {
	return s.watts * s.blur.seconds * exp((softSeconds-s.whole.soft)*s.blur.inverse)
}

func (s *sweeper) take(v int, o option) {
	s.node[v], s.level[v], s.head[v], s.behind[o.node] = o.node, o.level, o.head, o.head
	s.order = append(s.order, v)
	s.waiting[v] = -1
	for _, child := range s.tasks[v].children {
		s.waiting[child.task]--
	}
}
