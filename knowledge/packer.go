package knowledge

import (
	"cmp"
	"maps"
	"slices"
	"unique"
)

const (
	// maxCandidates is how many of the roomiest hosts are tried for one task. It keeps a check of a full
	// cluster linear, and can only err towards too little room.
	maxCandidates = 64
	// maxRetries bounds the choices that a search takes back, for one lost host.
	maxRetries = 256
)

// item is a task that would be restarted elsewhere if its host were lost.
type item struct {
	task *Task
	kind *taskKind
	// cpu is its measured use. It is 0 where a scheduler places tasks, which goes by their requests.
	cpu MIPS
	// groups are those that its [LabelApart] names.
	groups []string
}

// bin is a host that stays in service, with the tasks that it will have.
type bin struct {
	host *Host
	// unlisted sums up its own tasks, if items has only those that come from other hosts. It may be nil.
	unlisted *taskSums
	items    []*item
	free     Resources
	freeCPU  MIPS
	// groups are those of all its tasks.
	groups []string
	// stranded counts its items that would find no room if it were lost.
	stranded int
	// relied says that the loss of another host was covered with room on this one.
	relied bool
	gone   bool
}

func newBin(host *Host) *bin { return new(emptyBin(host, slices.Clone(host.Capacity))) }

// emptyBin takes a copy of the host's capacity, which it writes to.
func emptyBin(host *Host, capacity Amounts) bin {
	b := bin{host: host, free: Resources{Memory: host.Hardware.MemoryLimit(), Named: capacity}}
	if host.Hardware != nil {
		b.freeCPU = host.Hardware.Capacity(1)
	}
	return b
}

func (b *bin) itemCount() int {
	if b.unlisted == nil {
		return len(b.items)
	}
	return b.unlisted.restartable + len(b.items)
}

// addItem lists a task for which the bin holds room already.
func (b *bin) addItem(it *item) {
	b.items = append(b.items, it)
	it.kind.hasItems = true
}

// fits reports whether there is room for a task.
func (b *bin) fits(it *item) bool {
	return it.cpu <= max(b.freeCPU, 0) && it.task.Needs().Fits(b.free)
}

// hold takes the room for a task.
func (b *bin) hold(it *item) {
	b.free.Take(it.task.Needs())
	b.freeCPU -= it.cpu
	b.groups = append(b.groups, it.groups...)
}

// release gives back the room of the task that was held last.
func (b *bin) release(it *item) {
	b.free.Memory += it.task.Memory
	for i, free := range b.free.Named {
		b.free.Named[i].Quantity += it.task.Uses.Of(free.Resource)
	}
	b.freeCPU += it.cpu
	b.groups = b.groups[:len(b.groups)-len(it.groups)]
}

// roomFor returns how many tasks like one would fit, if they could be split.
func (b *bin) roomFor(task *Task) float64 {
	room := task.Needs().TimesIn(b.free)
	if len(task.Uses) == 0 && task.MIPS > 0 {
		room = min(room, float64(b.freeCPU/task.MIPS))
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

// packer finds room for tasks on a group of hosts, by bin packing: each host is a [bin], and each task an [item].
type packer struct {
	view   *View
	all    []*bin
	byName map[string]*bin
	kinds  map[unique.Handle[string]]*taskKind
	// unplaced are the tasks of lost or leaving hosts that have found no room.
	unplaced []*item
	// assessed says that each bin's count of stranded items is up to date.
	assessed bool
	// asked says that [packer.needs] has had a question.
	asked bool
	// lastKind is that of the latest item. Most tasks are of the same kind as the one before.
	lastKind *taskKind
	// ordered and moves are buffers, since an assessment places the tasks of every host in turn.
	ordered []*item
	moves   []move
	// demand is a buffer for [packer.demandOf].
	demand demand
}

func (pk *packer) add(b *bin) {
	pk.all = append(pk.all, b)
	put(&pk.byName, b.host.Name, b)
	pk.assessed = false
	for _, kind := range pk.kinds {
		if kind.listed && admits(b.host, kind.sample) {
			kind.candidates = slices.Insert(kind.candidates, 0, b)
		}
	}
}

func (pk *packer) itemOf(task *Task, cpu MIPS) item {
	constraints := task.Constraints()
	return item{task: task, kind: pk.kindOf(task, constraints.kind), cpu: cpu, groups: constraints.groups}
}

// hardestFirst returns tasks in the order in which to place them. The list holds until the next call.
func (pk *packer) hardestFirst(items []*item) []*item {
	for _, it := range items {
		pk.list(it.kind)
	}
	pk.ordered = append(pk.ordered[:0], items...)
	slices.SortStableFunc(pk.ordered, byHardness)
	return pk.ordered
}

// byHardness stops at the first difference, which [cmp.Or] would not.
func byHardness(a, b *item) int {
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

// candidates yields the hosts that have room for a task, roomiest first.
func (it *item) candidates(yield func(*bin) bool) {
	tried := 0
	for i := range it.kind.choiceNow() {
		if i == len(it.kind.candidates) {
			it.kind.sortRest()
		}
		b := it.kind.candidates[i]
		if b.gone || overlap(it.groups, b.groups) {
			continue
		}
		tried++
		if tried > maxCandidates || b.fits(it) && !yield(b) {
			return
		}
	}
}

// move is a task and the host that holds room for it.
type move struct {
	item *item
	to   *bin
}

// place holds room for as many of some tasks as it can, and returns the others. The moves hold until the next call.
func (pk *packer) place(items []*item) (moves []move, stranded []*item) {
	items = pk.hardestFirst(items)
	pk.moves = slices.Grow(pk.moves, len(items))
	moves = pk.moves
	for _, it := range items {
		placed := false
		for b := range it.candidates {
			b.hold(it)
			moves = append(moves, move{it, b})
			placed = true
			break
		}
		if !placed {
			stranded = append(stranded, it)
		}
	}
	// Another packing cannot help unless the first has used up some room, and matters only if it is close.
	const closeMiss = 2
	if len(stranded) == 0 || len(stranded) > closeMiss || len(moves) == 0 || len(pk.all) > maxCandidates {
		return moves, stranded
	}
	release(moves)
	search := packing{retries: maxRetries}
	if search.placeAll(items) {
		return search.moves, nil
	}
	for _, m := range moves {
		m.to.hold(m.item)
	}
	return moves, stranded
}

func release(moves []move) {
	for _, m := range slices.Backward(moves) {
		m.to.release(m.item)
	}
}

// packing is a search for room for all of some tasks.
type packing struct {
	moves   []move
	retries int
}

func (p *packing) placeAll(items []*item) bool {
	if len(items) == 0 {
		return true
	}
	it := items[0]
	for b := range it.candidates {
		b.hold(it)
		p.moves = append(p.moves, move{it, b})
		if p.placeAll(items[1:]) {
			return true
		}
		p.moves = p.moves[:len(p.moves)-1]
		b.release(it)
		p.retries--
		if p.retries <= 0 {
			break
		}
	}
	return false
}

// settle gives tasks new hosts, the intended ones where those are among the bins.
func (pk *packer) settle(items []*item, intended map[string]string) (moves []move, stranded []*item) {
	var undecided []*item
	for _, it := range items {
		if to := pk.firstChoice(it, intended); to != nil {
			to.hold(it)
			moves = append(moves, move{it, to})
		} else {
			undecided = append(undecided, it)
		}
	}
	found, stranded := pk.place(undecided)
	moves = append(moves, found...)
	for _, m := range moves {
		m.to.addItem(m.item)
	}
	return moves, stranded
}

// firstChoice returns where a plan sends a task. Failing that, in a large cluster it returns a host
// that nothing relies on, which spares a new look at every other. It may return nil.
func (pk *packer) firstChoice(it *item, intended map[string]string) *bin {
	if to := pk.byName[intended[it.task.Name]]; to != nil && !to.gone {
		return to
	}
	if !pk.assessed || len(pk.all) <= maxCandidates {
		return nil
	}
	pk.list(it.kind)
	for b := range it.candidates {
		if !b.relied {
			return b
		}
	}
	return nil
}

// unsettle takes back the latest settle.
func unsettle(moves []move) {
	for _, m := range moves {
		m.to.items = m.to.items[:len(m.to.items)-1]
	}
	release(moves)
}

// lose returns the tasks of a host that would find no room if it were lost.
func (pk *packer) lose(lost *bin) []*item {
	if lost.gone || lost.itemCount() == 0 {
		return nil
	}
	lost.gone = true
	moves, stranded := pk.place(pk.itemsOf(lost))
	release(moves)
	lost.gone = false
	for _, m := range moves {
		m.to.relied = true
	}
	return stranded
}

// assess counts what the loss of each host would strand.
func (pk *packer) assess() {
	if pk.assessed {
		return
	}
	for _, b := range pk.all {
		b.relied = false
	}
	for _, b := range pk.all {
		b.stranded = len(pk.lose(b))
	}
	pk.assessed = true
}

// worsened returns a task that the loss of its host would strand, if that strands more than it did
// before a host left. Only the new hosts of its tasks need a look, unless room that was relied on has changed.
func (pk *packer) worsened(left *bin, moves []move) *item {
	concerned := destinations(moves)
	if left.relied || slices.ContainsFunc(concerned, func(b *bin) bool { return b.relied }) {
		concerned = append(concerned, pk.all...)
	}
	for _, b := range concerned {
		if stranded := pk.lose(b); len(stranded) > b.stranded {
			return stranded[0]
		}
	}
	return nil
}

// needs returns the name of a task that would lack room without a host, or "".
func (pk *packer) needs(leaver *bin, intended map[string]string) (needy string) {
	if !pk.asked && len(pk.all) > maxCandidates {
		// The executor packs anew for each plan, and so asks only once. Many questions repay an assessment.
		pk.asked = true
		if needy, sure := pk.needsUnassessed(leaver, intended); sure {
			return needy
		}
	}
	pk.assess()
	leaver.gone = true
	moves, stranded := pk.settle(pk.itemsOf(leaver), intended)
	if len(stranded) > 0 {
		needy = stranded[0].task.Name
	} else if worse := pk.worsened(leaver, moves); worse != nil {
		needy = worse.task.Name
	}
	unsettle(moves)
	leaver.gone = false
	return needy
}

// remove takes a host out, and gives its tasks to the others.
func (pk *packer) remove(leaver *bin, intended map[string]string) {
	leaver.gone = true
	moves, stranded := pk.settle(pk.itemsOf(leaver), intended)
	pk.unplaced = append(pk.unplaced, stranded...)
	if leaver.relied || slices.ContainsFunc(moves, func(m move) bool { return m.to.relied }) {
		pk.assessed = false
	}
	pk.relist(leaver)
	for _, to := range destinations(moves) {
		pk.relist(to)
		if pk.assessed {
			to.stranded = len(pk.lose(to))
		}
	}
}

func destinations(moves []move) (hosts []*bin) {
	for _, m := range moves {
		if !slices.Contains(hosts, m.to) {
			hosts = append(hosts, m.to)
		}
	}
	return hosts
}

// dropLast takes back the latest add.
func (pk *packer) dropLast() {
	last := pk.all[len(pk.all)-1]
	pk.all = pk.all[:len(pk.all)-1]
	delete(pk.byName, last.host.Name)
	pk.assessed = false
	for kind := range maps.Values(pk.kinds) {
		kind.sortRest()
		kind.candidates = slices.DeleteFunc(kind.candidates, func(b *bin) bool { return b == last })
	}
}

// allStranded lists the tasks that have no room, and then those that would have none after a loss.
// Of the latter it gives only a few hosts' for each kind, since one more host helps all alike.
func (pk *packer) allStranded() []*item {
	const mostOfAKind = 256
	if len(pk.unplaced) >= mostOfAKind {
		return pk.unplaced
	}
	pk.listKinds()
	var stranded []*item
	counts := map[*taskKind]int{}
	keep := func(items []*item) {
		for _, it := range items {
			counts[it.kind]++
			if counts[it.kind] <= mostOfAKind {
				stranded = append(stranded, it)
			}
		}
	}
	keep(pk.unplaced)
	for _, b := range pk.all {
		if !pk.assessed || b.stranded > 0 {
			keep(pk.strandedBy(b))
		}
	}
	return stranded
}

// helpedBy returns a task that lacks room and would fit on an empty host, or "".
func (pk *packer) helpedBy(host *Host) string {
	empty := newBin(host)
	for _, it := range pk.allStranded() {
		if admits(host, it.task) && empty.fits(it) {
			return it.task.Name
		}
	}
	return ""
}
