package knowledge

import (
	"cmp"
	"maps"
	"slices"
	"unique"
)

const (
	// maxRefuges is how many of the roomiest hosts are tried for one task. It keeps a check of a full
	// cluster linear, and can only err towards too little room.
	maxRefuges = 64
	// maxRetries bounds the choices that a search takes back, for one lost host.
	maxRetries = 256
)

// guest is a task that would be restarted elsewhere if its host were lost.
type guest struct {
	task *Task
	kind *guestKind
	// cpu is its measured use. It is 0 where a scheduler places tasks, which goes by their requests.
	cpu MIPS
	// groups are those that its [LabelApart] names.
	groups []string
}

// shelter is a host that stays in service, with the tasks that it will have.
type shelter struct {
	host *Host
	// unlisted sums up its own tasks, if guests has only those that come from other hosts. It may be nil.
	unlisted *tenantSums
	guests   []*guest
	free     Resources
	freeCPU  MIPS
	// groups are those of all its tasks.
	groups []string
	// stranded counts its guests that would find no room if it were lost.
	stranded int
	// relied says that the loss of another host was covered with room on this one.
	relied bool
	gone   bool
}

func newShelter(host *Host) *shelter { return new(emptyShelter(host, slices.Clone(host.Capacity))) }

// emptyShelter takes a copy of the host's capacity, which it writes to.
func emptyShelter(host *Host, capacity Amounts) shelter {
	s := shelter{host: host, free: Resources{Memory: host.Hardware.MemoryLimit(), Named: capacity}}
	if host.Hardware != nil {
		s.freeCPU = host.Hardware.Capacity(1)
	}
	return s
}

func (s *shelter) guestCount() int {
	if s.unlisted == nil {
		return len(s.guests)
	}
	return s.unlisted.guests + len(s.guests)
}

// welcome makes a guest of a task for which room is held.
func (s *shelter) welcome(g *guest) {
	s.guests = append(s.guests, g)
	g.kind.hasGuests = true
}

// fits reports whether there is room for a task.
func (s *shelter) fits(g *guest) bool {
	return g.cpu <= max(s.freeCPU, 0) && g.task.Needs().Fits(s.free)
}

// hold takes the room for a task.
func (s *shelter) hold(g *guest) {
	s.free.Take(g.task.Needs())
	s.freeCPU -= g.cpu
	s.groups = append(s.groups, g.groups...)
}

// release gives back the room of the task that was held last.
func (s *shelter) release(g *guest) {
	s.free.Memory += g.task.Memory
	for i, free := range s.free.Named {
		s.free.Named[i].Quantity += g.task.Uses.Of(free.Resource)
	}
	s.freeCPU += g.cpu
	s.groups = s.groups[:len(s.groups)-len(g.groups)]
}

// roomFor returns how many tasks like one would fit, if they could be split.
func (s *shelter) roomFor(task *Task) float64 {
	room := task.Needs().TimesIn(s.free)
	if len(task.Uses) == 0 && task.MIPS > 0 {
		room = min(room, float64(s.freeCPU/task.MIPS))
	}
	return room
}

// admits reports whether a host has the labels that a task requires, and no taint or bar against it.
func admits(host *Host, task *Task) bool {
	constraints := task.Constraints()
	if len(constraints.Barred) > 0 && constraints.Barred[host.Name] != "" {
		return false
	}
	for _, required := range constraints.Requires {
		if !isPreference(required.Name) && host.Labels[required.Name] != required.Value {
			return false
		}
	}
	for _, toleration := range host.Tolerations() {
		if _, tolerated := task.Labels[toleration]; !tolerated {
			return false
		}
	}
	return true
}

// shelters finds room for tasks on a group of hosts.
type shelters struct {
	view   *View
	all    []*shelter
	byName map[string]*shelter
	kinds  map[unique.Handle[string]]*guestKind
	// homeless are the tasks of lost or leaving hosts that have found no room.
	homeless []*guest
	// assessed says that each shelter's count of stranded guests is up to date.
	assessed bool
	// asked says that [shelters.needs] has had a question.
	asked bool
	// lastKind is that of the latest guest. Most tasks are of the same kind as the one before.
	lastKind *guestKind
	// ordered and moves are buffers, since an assessment places the tasks of every host in turn.
	ordered []*guest
	moves   []move
	// demand is a buffer for [shelters.demandOf].
	demand demand
}

func (h *shelters) add(s *shelter) {
	h.all = append(h.all, s)
	put(&h.byName, s.host.Name, s)
	h.assessed = false
	for _, kind := range h.kinds {
		if kind.listed && admits(s.host, kind.sample) {
			kind.refuges = slices.Insert(kind.refuges, 0, s)
		}
	}
}

func (h *shelters) guestOf(task *Task, cpu MIPS) guest {
	constraints := task.Constraints()
	return guest{task: task, kind: h.kindOf(task, constraints.kind), cpu: cpu, groups: constraints.groups}
}

// hardestFirst returns tasks in the order in which to place them. The list holds until the next call.
func (h *shelters) hardestFirst(guests []*guest) []*guest {
	for _, g := range guests {
		h.list(g.kind)
	}
	h.ordered = append(h.ordered[:0], guests...)
	slices.SortStableFunc(h.ordered, byHardness)
	return h.ordered
}

// byHardness stops at the first difference, which [cmp.Or] would not.
func byHardness(a, b *guest) int {
	switch {
	case a.kind.choice != b.kind.choice:
		return a.kind.choice - b.kind.choice
	case a.task.Memory != b.task.Memory:
		return cmp.Compare(b.task.Memory, a.task.Memory)
	case a.cpu != b.cpu:
		return cmp.Compare(b.cpu, a.cpu)
	default:
		return cmp.Compare(b.task.MIPS, a.task.MIPS)
	}
}

// refuges yields the hosts that have room for a task, roomiest first.
func (g *guest) refuges(yield func(*shelter) bool) {
	tried := 0
	for i := range g.kind.choiceNow() {
		if i == len(g.kind.refuges) {
			g.kind.sortRest()
		}
		s := g.kind.refuges[i]
		if s.gone || overlap(g.groups, s.groups) {
			continue
		}
		tried++
		if tried > maxRefuges || s.fits(g) && !yield(s) {
			return
		}
	}
}

// move is a task and the host that holds room for it.
type move struct {
	guest *guest
	to    *shelter
}

// place holds room for as many of some tasks as it can, and returns the others. The moves hold until the next call.
func (h *shelters) place(guests []*guest) (moves []move, stranded []*guest) {
	guests = h.hardestFirst(guests)
	h.moves = slices.Grow(h.moves, len(guests))
	moves = h.moves
	for _, g := range guests {
		placed := false
		for s := range g.refuges {
			s.hold(g)
			moves = append(moves, move{g, s})
			placed = true
			break
		}
		if !placed {
			stranded = append(stranded, g)
		}
	}
	// Another packing cannot help unless the first has used up some room, and matters only if it is close.
	const closeMiss = 2
	if len(stranded) == 0 || len(stranded) > closeMiss || len(moves) == 0 || len(h.all) > maxRefuges {
		return moves, stranded
	}
	release(moves)
	search := packing{retries: maxRetries}
	if search.placeAll(guests) {
		return search.moves, nil
	}
	for _, m := range moves {
		m.to.hold(m.guest)
	}
	return moves, stranded
}

func release(moves []move) {
	for _, m := range slices.Backward(moves) {
		m.to.release(m.guest)
	}
}

// packing is a search for room for all of some tasks.
type packing struct {
	moves   []move
	retries int
}

func (p *packing) placeAll(guests []*guest) bool {
	if len(guests) == 0 {
		return true
	}
	g := guests[0]
	for s := range g.refuges {
		s.hold(g)
		p.moves = append(p.moves, move{g, s})
		if p.placeAll(guests[1:]) {
			return true
		}
		p.moves = p.moves[:len(p.moves)-1]
		s.release(g)
		p.retries--
		if p.retries <= 0 {
			break
		}
	}
	return false
}

// settle gives tasks new hosts, the intended ones where those are among the shelters.
func (h *shelters) settle(guests []*guest, intended map[string]string) (moves []move, stranded []*guest) {
	var undecided []*guest
	for _, g := range guests {
		if to := h.firstChoice(g, intended); to != nil {
			to.hold(g)
			moves = append(moves, move{g, to})
		} else {
			undecided = append(undecided, g)
		}
	}
	found, stranded := h.place(undecided)
	moves = append(moves, found...)
	for _, m := range moves {
		m.to.welcome(m.guest)
	}
	return moves, stranded
}

// firstChoice returns where a plan sends a task. Failing that, in a large cluster it returns a host
// that nothing relies on, which spares a new look at every other. It may return nil.
func (h *shelters) firstChoice(g *guest, intended map[string]string) *shelter {
	if to := h.byName[intended[g.task.Name]]; to != nil && !to.gone {
		return to
	}
	if !h.assessed || len(h.all) <= maxRefuges {
		return nil
	}
	h.list(g.kind)
	for s := range g.refuges {
		if !s.relied {
			return s
		}
	}
	return nil
}

// unsettle takes back the latest settle.
func unsettle(moves []move) {
	for _, m := range moves {
		m.to.guests = m.to.guests[:len(m.to.guests)-1]
	}
	release(moves)
}

// lose returns the tasks of a host that would find no room if it were lost.
func (h *shelters) lose(lost *shelter) []*guest {
	if lost.gone || lost.guestCount() == 0 {
		return nil
	}
	lost.gone = true
	moves, stranded := h.place(h.guestsOf(lost))
	release(moves)
	lost.gone = false
	for _, m := range moves {
		m.to.relied = true
	}
	return stranded
}

// assess counts what the loss of each host would strand.
func (h *shelters) assess() {
	if h.assessed {
		return
	}
	for _, s := range h.all {
		s.relied = false
	}
	for _, s := range h.all {
		s.stranded = len(h.lose(s))
	}
	h.assessed = true
}

// worsened returns a task that the loss of its host would strand, if that strands more than it did
// before a host left. Only the new hosts of its tasks need a look, unless room that was relied on has changed.
func (h *shelters) worsened(left *shelter, moves []move) *guest {
	concerned := destinations(moves)
	if left.relied || slices.ContainsFunc(concerned, func(s *shelter) bool { return s.relied }) {
		concerned = append(concerned, h.all...)
	}
	for _, s := range concerned {
		if stranded := h.lose(s); len(stranded) > s.stranded {
			return stranded[0]
		}
	}
	return nil
}

// needs returns the name of a task that would lack room without a host, or "".
func (h *shelters) needs(leaver *shelter, intended map[string]string) (needy string) {
	if !h.asked && len(h.all) > maxRefuges {
		// The executor packs anew for each plan, and so asks only once. Many questions repay an assessment.
		h.asked = true
		if needy, sure := h.needsUnassessed(leaver, intended); sure {
			return needy
		}
	}
	h.assess()
	leaver.gone = true
	moves, stranded := h.settle(h.guestsOf(leaver), intended)
	if len(stranded) > 0 {
		needy = stranded[0].task.Name
	} else if worse := h.worsened(leaver, moves); worse != nil {
		needy = worse.task.Name
	}
	unsettle(moves)
	leaver.gone = false
	return needy
}

// remove takes a host out, and gives its tasks to the others.
func (h *shelters) remove(leaver *shelter, intended map[string]string) {
	leaver.gone = true
	moves, stranded := h.settle(h.guestsOf(leaver), intended)
	h.homeless = append(h.homeless, stranded...)
	if leaver.relied || slices.ContainsFunc(moves, func(m move) bool { return m.to.relied }) {
		h.assessed = false
	}
	h.relist(leaver)
	for _, to := range destinations(moves) {
		h.relist(to)
		if h.assessed {
			to.stranded = len(h.lose(to))
		}
	}
}

func destinations(moves []move) (hosts []*shelter) {
	for _, m := range moves {
		if !slices.Contains(hosts, m.to) {
			hosts = append(hosts, m.to)
		}
	}
	return hosts
}

// dropLast takes back the latest add.
func (h *shelters) dropLast() {
	last := h.all[len(h.all)-1]
	h.all = h.all[:len(h.all)-1]
	delete(h.byName, last.host.Name)
	h.assessed = false
	for kind := range maps.Values(h.kinds) {
		kind.sortRest()
		kind.refuges = slices.DeleteFunc(kind.refuges, func(s *shelter) bool { return s == last })
	}
}

// allStranded lists the tasks that have no room, and then those that would have none after a loss.
// Of the latter it gives only a few hosts' for each kind, since one more host helps all alike.
func (h *shelters) allStranded() []*guest {
	const mostOfAKind = 256
	if len(h.homeless) >= mostOfAKind {
		return h.homeless
	}
	h.listKinds()
	var stranded []*guest
	counts := map[*guestKind]int{}
	keep := func(guests []*guest) {
		for _, g := range guests {
			counts[g.kind]++
			if counts[g.kind] <= mostOfAKind {
				stranded = append(stranded, g)
			}
		}
	}
	keep(h.homeless)
	for _, s := range h.all {
		if !h.assessed || s.stranded > 0 {
			keep(h.strandedBy(s))
		}
	}
	return stranded
}

// helpedBy returns a task that lacks room and would fit on an empty host, or "".
func (h *shelters) helpedBy(host *Host) string {
	empty := newShelter(host)
	for _, g := range h.allStranded() {
		if admits(host, g.task) && empty.fits(g) {
			return g.task.Name
		}
	}
	return ""
}
