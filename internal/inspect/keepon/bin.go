package keepon

import (
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// measuredFill is the share of a host's CPU that is filled where tasks count by their measured use,
// which varies. Where a scheduler goes by requests, all of it is.
const measuredFill = 0.8

// bin is a host in the model, with the room that it has left.
type bin struct {
	*host
	// labelled answers whether the host's labels and taints allow a task.
	labelled *simbridge.Host
	// stage is the number of causes that must be lifted before it may be emptied.
	stage int
	// open says that it may be given tasks.
	open bool

	items   []*item
	free    knowledge.Resources
	freeCPU knowledge.MIPS
	// usedCPU is what its own tasks took at the start.
	usedCPU knowledge.MIPS
	// misses counts the tasks for which it has lacked room.
	misses int
	// stuck is the task that found no other host, when the bin was last tried.
	stuck *item
}

// item is a task in the model.
type item struct {
	*knowledge.Task
	cpu knowledge.MIPS
	bin *bin
	// service is nil unless it has that label.
	service *group
	// apart are the groups whose other tasks it must not join.
	apart []*group
}

// group is the tasks that share a name in [knowledge.LabelService] or [knowledge.LabelApart].
type group struct {
	size int
	on   map[*bin]int
}

// groups holds the groups of one label, by name.
type groups map[string]*group

// join counts one more task in a group, and returns it. The name "" has none.
func (g groups) join(name string) *group {
	if name == "" {
		return nil
	}
	if g[name] == nil {
		g[name] = &group{on: map[*bin]int{}}
	}
	g[name].size++
	return g[name]
}

// joinAll joins each of some groups, which have commas between their names.
func (g groups) joinAll(names string) (joined []*group) {
	for name := range strings.SplitSeq(names, ",") {
		if name != "" {
			joined = append(joined, g.join(name))
		}
	}
	return joined
}

func newBin(view *knowledge.View, h *host, fill knowledge.MIPS, now time.Time) *bin {
	b := &bin{host: h, labelled: &simbridge.Host{Name: h.Name, Labels: h.Labels}}
	if h.Hardware == nil {
		return b
	}
	standing := view.Standing(h.Host, now)
	b.open = !standing.Service().Blocks() && !standing.Silent() && view.ShrunkBy(h.Name) == "" &&
		view.QueueOf(h.Name) == nil
	b.free = knowledge.Resources{Memory: h.Hardware.MemoryLimit(), Named: slices.Clone(h.Capacity)}
	b.freeCPU = fill * h.Hardware.Capacity(1)
	return b
}

// usedShare returns the part of their reservations that a host's tasks use, by its load. That is all
// of them if the load is not known.
func usedShare(view *knowledge.View, h *host, now time.Time) knowledge.MIPS {
	var reserved knowledge.MIPS
	for _, task := range h.installed {
		reserved += task.MIPS
	}
	load, known := view.Standing(h.Host, now).Load()
	if !known || reserved == 0 || h.Hardware == nil {
		return 1
	}
	return knowledge.MIPS(load.Percent/100) * h.Hardware.Capacity(1) / reserved
}

func (b *bin) hasRoomFor(it *item) bool {
	return it.cpu <= max(b.freeCPU, 0) && it.Needs().Fits(b.free)
}

// take gives a task room, whether or not it fits.
func (b *bin) take(it *item) {
	b.items = append(b.items, it)
	b.free.Take(it.Needs())
	b.freeCPU -= it.cpu
	b.countReplica(it, 1)
}

// dropLast takes back the latest take.
func (b *bin) dropLast() {
	it := b.items[len(b.items)-1]
	b.items = b.items[:len(b.items)-1]
	b.free.Memory += it.Memory
	for i, free := range b.free.Named {
		b.free.Named[i].Quantity += it.Uses.Of(free.Resource)
	}
	b.freeCPU += it.cpu
	b.countReplica(it, -1)
}

func (b *bin) countReplica(it *item, change int) {
	if it.service != nil {
		it.service.on[b] += change
	}
	for _, g := range it.apart {
		g.on[b] += change
	}
}

// hasAnyOf reports whether the bin has a task of any of some groups.
func (b *bin) hasAnyOf(some []*group) bool {
	return slices.ContainsFunc(some, func(g *group) bool { return g.on[b] > 0 })
}

// worth ranks hosts for staying on: most for one that does much, and whose sleep would save little.
func (b *bin) worth() float64 { return float64(b.usedCPU) / float64(b.saving+1) }
