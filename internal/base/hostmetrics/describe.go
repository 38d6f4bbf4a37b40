package hostmetrics

import (
	"math"
	"slices"

	"github.com/mapek-project/mapek/internal/base/promjson"
)

// Bounds on what a host can have. A series outside them is of something else.
const (
	maxCores       = 4096
	minMemoryBytes = 64 << 20
	maxMemoryBytes = 1 << 50
)

// Machine is what series say about a host beside its load. What they do not say is zero.
type Machine struct {
	Cores int
	// MemoryBytes is what it has, and UsedBytes the most that was in use.
	MemoryBytes, UsedBytes float64
	// Watts are of the whole host, and ProcessorWatts of its processors and memory.
	Watts, ProcessorWatts []promjson.Point
}

// Describe returns a machine for each of some names of hosts. Call it after [Set.Loads].
func (s *Set) Describe(names []string) ([]Machine, error) {
	index := NewIndex(names)
	byRole := make([]map[role][]*series, len(names))
	var strays []*series
	for _, each := range s.all {
		if each.role < cores || each.role == otherCounter {
			continue
		}
		if err := each.checkPlausible(); err != nil {
			return nil, err
		}
		position := index.findSeries(each)
		if position < 0 {
			strays = append(strays, each)
			continue
		}
		if byRole[position] == nil {
			byRole[position] = make(map[role][]*series)
		}
		byRole[position][each.role] = append(byRole[position][each.role], each)
	}
	if len(strays) > 0 {
		s.warn(strays[0].Path, "%d series of cores, memory or power are not read, such as %.200s, "+
			"as no CPU load is of a host with such a name", len(strays), strays[0].labels)
	}
	machines := make([]Machine, len(names))
	for i, its := range byRole {
		machines[i] = machineOf(its)
	}
	return machines, nil
}

// Holds ends the message that a set has no CPU load with what it has instead, if anything.
func (s *Set) Holds() string {
	if len(s.all) == 0 {
		return ""
	}
	return "; by its metric, unit or name, " + s.all[0].Path + " holds cores, memory or power"
}

func (x Index) findSeries(s *series) int {
	for _, label := range hostLabels {
		if name := string(s.labels[label]); name != "" && x.Find(name) >= 0 {
			return x.Find(name)
		}
	}
	return -1
}

// checkPlausible guards against a file whose name is misleading.
func (s *series) checkPlausible() error {
	low, high := bounds([]*series{s})
	isMemory := s.role == memoryTotal || s.role == memoryUsed || s.role == memoryAvailable
	switch {
	case s.role == cores && (high != math.Trunc(high) || high < 1 || high > maxCores):
		return s.refuse("is read as a number of cores, and reaches %v", high)
	case isMemory && (high < minMemoryBytes && s.role == memoryTotal || high > maxMemoryBytes || high <= 100):
		return s.refuse("is read as memory, which must be in bytes, and reaches %v", high)
	case s.role == memoryTotal && s.name() == "" && changes(s.points) > max(len(s.points)/10, 1) && low < 0.99*high:
		return s.refuse("is read as a host's memory, but keeps changing; " +
			"name its file like memory-used or memory-available")
	default:
		return nil
	}
}

func changes(points []promjson.Point) (count int) {
	for i := 1; i < len(points); i++ {
		if points[i].Value != points[i-1].Value {
			count++
		}
	}
	return count
}

// bounds returns the lowest and the highest sample, or zeros if there is none.
func bounds(all []*series) (low, high float64) {
	for i, each := range all {
		for j, point := range each.points {
			if i == 0 && j == 0 {
				low, high = point.Value, point.Value
			}
			low = min(low, point.Value)
			high = max(high, point.Value)
		}
	}
	return low, high
}

func machineOf(its map[role][]*series) Machine {
	var m Machine
	_, cpus := bounds(its[cores])
	m.Cores = int(cpus)
	_, m.MemoryBytes = bounds(its[memoryTotal])
	_, m.UsedBytes = bounds(its[memoryUsed])
	if available, _ := bounds(its[memoryAvailable]); len(its[memoryAvailable]) > 0 {
		m.UsedBytes = max(m.UsedBytes, m.MemoryBytes-available)
	}
	// Several meters of one host measure the same, and RAPL's zones each a part.
	m.Watts = combine(its[watts], math.Max)
	m.ProcessorWatts = combine(slices.Concat(its[processorJoules], its[processorWatts]), sum)
	return m
}
