// Package hostload turns the measured load of whole hosts into hosts to simulate, and into work that
// can move between them.
package hostload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/workload"
)

const (
	// parts is how many tasks a host's load is cut into. With fewer, half-busy hosts could not be
	// packed at all; each one more costs as much time to simulate.
	parts = 4
	// usualCores is the size of a host of which only a percentage is known.
	usualCores = 32
	// partMemory is what a part holds if nothing says. It sets how long a move takes.
	partMemory knowledge.Megabytes = 1024
	// manyHostHours is a month of 140 hosts.
	manyHostHours = 100_000
	// overfull is the highest share of a host that is put down to the jitter of scrapes.
	overfull = 1.5
)

// Known is a host that the user has described apart from its load.
type Known struct {
	site.Host
	// CoreMIPS is 0 unless a cluster file gives it.
	CoreMIPS knowledge.MIPS
}

// Result is hosts with the work that was on them.
type Result struct {
	Workload    *workload.Workload
	Hosts       []site.Host
	Assumptions []site.Assumption
}

// member is one host on its way to the result.
type member struct {
	Known
	task    *workload.Task
	machine *workload.Machine
	// position is that among the known hosts, or -1.
	position int
	// shares has its busy share in each interval of the run, and off says in which it was not there.
	shares []float64
	off    []bool
}

type builder struct {
	history *workload.History
	members []*member
	Result
}

func (b *builder) assume(format string, args ...any) {
	b.Assumptions = append(b.Assumptions, site.Assumption(fmt.Sprintf(format, args...)))
}

// Split takes the tasks of a history for hosts. It leaves them as they are, and returns no hosts, if the
// files call them something else, or if they have no sizes and are not the known hosts.
func Split(history *workload.History, known []Known) (*Result, error) {
	b := &builder{history: history}
	if len(history.Machines) == 0 || !b.match(known) {
		return asTasks(history), nil
	}
	b.size()
	for _, m := range b.members {
		if err := m.readShares(history.Workload); err != nil {
			return nil, err
		}
	}
	b.bridgeOutages()
	for _, m := range b.members {
		m.Readings = append(m.Readings, m.readingsOf(m.machine.Watts, history.Interval)...)
		m.ProcessorReadings = m.readingsOf(m.machine.ProcessorWatts, history.Interval)
		m.Off = append(m.Off, m.offSpans(history.Workload)...)
		b.Hosts = append(b.Hosts, m.Host)
	}
	b.cutIntoTasks()
	b.explain()
	return &b.Result, nil
}

func asTasks(history *workload.History) *Result {
	result := &Result{Workload: history.Workload}
	if history.Tasks[0].Job == nil {
		result.Assumptions = []site.Assumption{"Each series is a virtual machine, which can move to any host while it " +
			"runs. Unless its file gives a size, it holds 1 GB, and a percentage is of one core of 1000 MIPS."}
	}
	return result
}

// size gives cores to the hosts that have none yet.
func (b *builder) size() {
	var sizes []int
	var unsized []*member
	peak := 0.0
	for _, m := range b.members {
		m.Cores = cmp.Or(m.machine.Cores, m.Cores)
		m.MemoryMB = cmp.Or(m.machine.Memory, m.MemoryMB)
		if m.Cores > 0 {
			sizes = append(sizes, m.Cores)
			continue
		}
		unsized = append(unsized, m)
		if !m.machine.Relative {
			peak = max(peak, float64(slices.Max(m.task.Demand)/knowledge.StandardCoreMIPS))
		}
	}
	if len(unsized) == 0 {
		return
	}
	slices.Sort(sizes)
	cores, why := usualCores, "a common size"
	if len(sizes) > 0 {
		cores, why = sizes[len(sizes)/2], "the median of the others"
	}
	enough := 1 << int(math.Ceil(math.Log2(max(peak, 1))))
	if peak > float64(cores) || peak > 0 && len(sizes) == 0 {
		cores, why = enough, "the least power of two that holds the busiest"
	}
	for _, m := range unsized {
		m.Cores = cores
		m.Guess = site.SizeGuessed
	}
	b.assume("No file gives the size of %s, such as %s, so each has %d CPUs, %s. A series of their cores, "+
		"or --cluster, would say.", humantext.Count(len(unsized), "host"), humantext.Quote(unsized[0].Name), cores, why)
}

// cutIntoTasks makes the workload: the parts of each host's load, which start on that host.
func (b *builder) cutIntoTasks() {
	load := b.history.Workload
	merged := max(int(leastInterval(len(b.members), load.Duration)/load.Interval), 1)
	b.Workload = &workload.Workload{
		Interval: time.Duration(merged) * load.Interval, Duration: load.Duration, Origin: load.Origin,
		Warnings: b.history.ReadingWarnings,
	}
	if merged > 1 {
		b.assume("Samples are averaged over %s, which hides shorter peaks.", duration.Format(b.Workload.Interval))
	}
	for _, m := range b.members {
		task := m.part(merged)
		task.Demand = task.Demand[task.Arrival/b.Workload.Interval:]
		for part := range parts {
			task.Name = fmt.Sprintf("%s/%d", m.task.Name, part+1)
			b.Workload.Tasks = append(b.Workload.Tasks, task)
		}
	}
}

// leastInterval returns how long a sample should hold, so that a long history of many hosts stays quick.
func leastInterval(hosts int, length time.Duration) time.Duration {
	switch {
	case length < 24*time.Hour:
		return 0
	case float64(hosts)*length.Hours() < manyHostHours:
		return 5 * time.Minute
	default:
		return 15 * time.Minute
	}
}

// part returns one of the equal parts of a host's load, with the mean of each few samples.
func (m *member) part(merged int) workload.Task {
	size := knowledge.MIPS(m.Cores) * cmp.Or(m.CoreMIPS, knowledge.StandardCoreMIPS) / parts
	task := workload.Task{
		Reservation: knowledge.Reservation{MIPS: size, Cores: (m.Cores + parts - 1) / parts, Memory: partMemory},
		Labels:      m.task.Labels, Host: m.Name, Arrival: m.task.Arrival, End: m.task.End,
	}
	if used := m.machine.MemoryUsed; used > 0 {
		task.Reservation.Memory = used / parts
	}
	if m.MemoryMB > 0 {
		task.Reservation.Memory = min(task.Reservation.Memory, m.MemoryMB/parts)
	}
	for shares := range slices.Chunk(m.shares, merged) {
		sum := 0.0
		for _, share := range shares {
			sum += share
		}
		task.Demand = append(task.Demand, size*knowledge.MIPS(sum/float64(len(shares))))
	}
	return task
}

func (b *builder) explain() {
	b.assume("Each series is a host. Its CPU load is taken for %d equal virtual machines, which start on it "+
		"and need as many cores on any other.", parts)
	unmeasured, absent := 0, 0
	for _, m := range b.members {
		if m.machine.MemoryUsed == 0 || m.MemoryMB == 0 {
			unmeasured++
		}
		if slices.Contains(m.off, true) {
			absent++
		}
	}
	if unmeasured < len(b.members) {
		b.assume("A host's work holds, all the time, the most memory that the host ever used.")
	}
	if unmeasured > 0 {
		b.assume("No series gives the memory and its use for %s, so memory hardly limits where that work goes. "+
			"If it does, the saving is smaller.", humantext.Count(unmeasured, "host"))
	}
	if absent > 0 {
		b.assume("A host is off while others have samples and it has none for a quarter of an hour or more, "+
			"as happens to %s. Over a shorter gap, or one in all series, its last sample holds.",
			humantext.Count(absent, "host"))
	}
}
