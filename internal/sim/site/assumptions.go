package site

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/typical"
)

// maxListed is how many types get a sentence each.
const maxListed = 6

// assumptions says what each of the largest groups draws, and what that rests on.
func assumptions(groups []*group) (list []Assumption) {
	add := func(format string, args ...any) { list = append(list, Assumption(fmt.Sprintf(format, args...))) }
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(len(b.hosts), len(a.hosts)) })
	for _, g := range groups[:min(len(groups), maxListed)] {
		add("%s: %s, %s.", g.describe(), g.power.watts(), g.power.source())
	}
	if len(groups) > maxListed {
		add("The other %s, of %s, get their watts in the same way.",
			humantext.Count(hostsIn(groups[maxListed:]), "host"), humantext.Count(len(groups)-maxListed, "type"))
	}

	// anyModelled reports whether a group's watts rest on the model, and the group has some trait.
	anyModelled := func(has func(*group) bool) bool {
		return slices.ContainsFunc(groups, func(g *group) bool { return g.power.basis != fitted && has(g) })
	}
	if anyModelled(func(*group) bool { return true }) {
		add("The model by cores and age is fitted to published SPECpower results, and is a straight line from idle " +
			"to full load. For a server that it has not seen, its median error is 17 %% with the year, " +
			"and without it 31 %% at idle and 24 %% at full load.")
		add("SPECpower machines are tuned to idle lower than machines at work, so the model's idle watts, and that " +
			"error, go by the line of their light loads. Only the low end of the range uses their measured idle.")
	}
	if anyModelled(func(g *group) bool { return g.Year == 0 }) {
		add("A host of unknown age is like the servers of %d to %d that have as many cores. --year narrows that.",
			typical.RecentYear, typical.LastYear)
	}
	if anyModelled(func(g *group) bool { return g.Year > typical.LastYear }) {
		add("A host newer than %d is like the servers of that year, the model's last.", typical.LastYear)
	}
	if anyModelled(func(g *group) bool { return g.ThreadsPerCore == 0 }) {
		add("A host's CPUs are threads, %d to a core. The high end of the range allows for their being whole cores.",
			typical.UsualThreads)
	}
	if anyModelled(func(g *group) bool { return g.guess == SizeGuessed }) {
		add("Where a host's size is a guess, the range allows for half and for twice the CPUs.")
	}
	if anyModelled(func(g *group) bool { return g.guess == HostGuessed }) {
		add("The low end of the range allows for fewer hosts that are %d times as large.", mostHostsInOne)
	}
	if anyModelled(func(g *group) bool { return g.CPUs < typical.LeastCores*typical.UsualThreads }) {
		add("Each host is a machine of its own, with at least %d cores. Stopping a virtual machine saves less.",
			typical.LeastCores)
	}
	if anyModelled(func(g *group) bool { return g.GPUs > 0 }) {
		add("A GPU draws %v W (%v to %v) while its host is on. What it draws for its work is the same with or "+
			"without the loop, and is left out of the totals.",
			typical.GPUWatts.Middle, typical.GPUWatts.Low, typical.GPUWatts.High)
	}
	if slices.ContainsFunc(groups, func(g *group) bool { return g.power.basis >= anchored }) {
		add("Readings are of the whole host, and hold for every host with the same CPUs, memory and GPUs.")
	}
	add("A host that is off draws %v W (up to %v) for its BMC, and at most a quarter of its idle watts.",
		typical.OffWatts.Middle, typical.OffWatts.Low)
	add("A boot takes %v s (%v to %v), at the watts of half load, and a stop %v s.",
		typical.BootSeconds, typical.QuickBootSeconds, typical.SlowBootSeconds, typical.StopSeconds)
	return list
}

func (g *group) describe() string {
	size := humantext.Count(g.CPUs, "CPU")
	if g.GPUs > 0 {
		size += " and " + humantext.Count(g.GPUs, "GPU")
	}
	if g.Year > 0 {
		size += fmt.Sprintf(" from %d", g.Year)
	}
	first := humantext.Quote(g.hosts[0])
	if len(g.hosts) == 1 {
		return fmt.Sprintf("Host %s, with %s", first, size)
	}
	return fmt.Sprintf("%s with %s, such as %s", humantext.Count(len(g.hosts), "host"), size, first)
}

func (p power) watts() string {
	at := func(load float64) string {
		curves := p.curves
		return fmt.Sprintf("%.0f W (%.0f to %.0f)", curves.Middle.At(load), curves.Low.At(load), curves.High.At(load))
	}
	return at(0) + " idle and " + at(1) + " at full load"
}

func (p power) source() string {
	readings := fmt.Sprintf("%s at %.0f", humantext.Count(p.readings, "reading"), 100*p.lowestLoad)
	if p.highestLoad-p.lowestLoad >= 0.01 {
		readings += fmt.Sprintf(" to %.0f", 100*p.highestLoad)
	}
	readings += " % load"
	var source string
	switch p.basis {
	case modelled:
		source = "by the model"
	case risen:
		source = "by the model at idle, and from there as its processors rose over " + readings
	case anchored:
		source = "by the model, moved to meet " + readings
	case fitted:
		source = "by a curve through " + readings
	}
	if p.dropped > 0 {
		source += fmt.Sprintf(", leaving out %s that cannot be real", humantext.Count(p.dropped, "reading"))
	}
	return source
}

func hostsIn(groups []*group) (hosts int) {
	for _, g := range groups {
		hosts += len(g.hosts)
	}
	return hosts
}
