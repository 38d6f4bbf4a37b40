package hostmetrics

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/promjson"
)

// LoadQuery gives the busy share of each host's CPUs, once %s is replaced by a window such as 5m.
const LoadQuery = `1 - avg by (instance) (sum without (mode) (rate(node_cpu_seconds_total{mode=~"idle|iowait"}[%s])))`

// taskLabels name something that runs on a host.
var taskLabels = []model.LabelName{"namespace", "pod", "container", "domain", "vm", "vm_name", "name"}

// Load is the CPU load of one host, or of one thing that runs on a host.
type Load struct {
	Name string
	// Path is the first file that has it.
	Path string
	// Unit is a symbol of package csvfile, such as "%", "fraction" or "cores", or "" if nothing gives one.
	Unit   string
	IsHost bool
	// Points are in order of time. Two may have the same time if the labels could not tell all series apart.
	Points []promjson.Point
}

// Loads returns the CPU loads, by the best kind of series that the set has. Call it once, after the
// last [Set.Add].
func (s *Set) Loads() ([]Load, error) {
	if err := s.settle(); err != nil {
		return nil, err
	}
	for _, r := range []role{cpuShare, cpuModes, cpuSeconds, unknown} {
		found := s.withRole(r)
		if len(found) == 0 {
			continue
		}
		s.warnOfUnread(r)
		if r == cpuModes {
			return s.sharesOfModes(found)
		}
		return s.loadsOf(found)
	}
	if counters := s.withRole(otherCounter); len(counters) > 0 {
		return nil, counters[0].refuse("is a counter, which only grows; query its rate()")
	}
	return nil, nil
}

func (s *Set) warnOfUnread(read role) {
	for _, r := range []role{cpuShare, cpuModes, cpuSeconds, unknown, otherCounter} {
		if found := s.withRole(r); r != read && len(found) > 0 {
			s.warn(found[0].Path, "%d series are not read, such as %.200s, as others give the CPU load",
				len(found), found[0].labels)
		}
	}
}

func (s *Set) loadsOf(all []*series) ([]Load, error) {
	first := all[0]
	if i := slices.IndexFunc(all, func(each *series) bool { return each.name() != first.name() }); i >= 0 {
		return nil, all[i].refuse("and %.200s are of two metrics, and only one can be CPU load; %s",
			first.labels, nameAdvice)
	}
	if first.role == cpuSeconds {
		all = s.withoutTotals(all)
	}
	isOfTasks := first.role == cpuSeconds || slices.ContainsFunc(all, isOfTask)
	byHost := groupByHost(all)
	areHosts := !isOfTasks && byHost[""] == nil && !anyOverlap(byHost)
	groups := byHost
	if !areHosts {
		telling := tellingLabels(all)
		if err := checkWhole(first, telling); err != nil {
			return nil, err
		}
		groups = groupBy(all, func(each *series) string { return taskName(each.labels, telling) })
	}
	if first.labels["mode"] == "idle" {
		s.warn(first.Path, `its series have the label mode="idle", and are read as busy time; `+
			"if they are idle time, query 1 minus them")
	}
	var loads []Load
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		load := Load{Name: name, Path: group[0].Path, Unit: group[0].unit(), IsHost: areHosts, Points: group[0].points}
		for _, later := range group[1:] {
			load.Points = append(load.Points, later.points...)
		}
		slices.SortStableFunc(load.Points, byTime)
		loads = append(loads, load)
	}
	return loads, nil
}

func (s *series) unit() string {
	switch s.role {
	case cpuShare:
		return "fraction"
	case cpuSeconds:
		return "cores"
	default:
		return cmp.Or(s.Unit, unitInName(s.name()))
	}
}

// isOfTask reports whether a series names a pod or a virtual machine. In Kubernetes, the series of
// a host name the pod of their exporter.
func isOfTask(s *series) bool {
	for _, label := range []model.LabelName{"pod", "container", "domain", "vm", "vm_name"} {
		if value := string(s.labels[label]); value != "" {
			return !strings.Contains(value, "exporter")
		}
	}
	return false
}

// withoutTotals drops cAdvisor's series for pods and other groups, which count their containers again.
func (s *Set) withoutTotals(all []*series) []*series {
	isTotal := func(each *series) bool { return each.labels["container"] == "" || each.labels["container"] == "POD" }
	containers := slices.DeleteFunc(slices.Clone(all), isTotal)
	if len(containers) == 0 || len(containers) == len(all) {
		return all
	}
	s.warn(all[0].Path, "series of no container are left out, as they are totals (%d)", len(all)-len(containers))
	return containers
}

// checkWhole refuses series that are parts of one load, which only the query knows how to add up.
func checkWhole(first *series, telling []model.LabelName) error {
	hasOnlyJob := len(telling) > 0 && !slices.ContainsFunc(telling, func(label model.LabelName) bool {
		return label != "job" && !slices.Contains(hostLabels, label)
	}) && slices.Contains(telling, "job") && first.role != cpuSeconds
	if hasOnlyJob || slices.Contains(telling, "mode") || slices.Contains(telling, "cpu") {
		return first.refuse("is one of several for its host; query one for each host, as %s does, with --unit fraction",
			fmt.Sprintf(LoadQuery, "5m"))
	}
	return nil
}

// tellingLabels returns the labels to name tasks by: those that differ between series. Of those that
// name tasks no others are needed, and would make two tasks of one that has moved or restarted.
func tellingLabels(all []*series) (telling []model.LabelName) {
	differing := make(map[model.LabelName]bool)
	for _, each := range all {
		for label, value := range each.labels {
			differing[label] = differing[label] || value != all[0].labels[label]
		}
		for label := range all[0].labels {
			differing[label] = differing[label] || each.labels[label] == ""
		}
	}
	maps.DeleteFunc(differing, func(_ model.LabelName, differs bool) bool { return !differs })
	for _, label := range taskLabels {
		isRuntimeID := label == "name" && len(telling) > 0
		if differing[label] && !isRuntimeID {
			telling = append(telling, label)
		}
	}
	byTask := groupBy(all, func(each *series) string { return taskName(each.labels, telling) })
	if len(telling) > 0 && !anyOverlap(byTask) {
		return telling
	}
	return slices.Sorted(maps.Keys(differing))
}

func taskName(labels model.Metric, telling []model.LabelName) string {
	var parts []string
	for _, label := range telling {
		if labels[label] != "" {
			parts = append(parts, string(labels[label]))
		}
	}
	alone := cmp.Or(labels["pod"], labels["vm"], labels["domain"], labels[model.InstanceLabel], "total")
	return cmp.Or(strings.Join(parts, "/"), string(alone))
}

func groupBy(all []*series, name func(*series) string) map[string][]*series {
	groups := make(map[string][]*series)
	for _, each := range all {
		groups[name(each)] = append(groups[name(each)], each)
	}
	return groups
}

// anyOverlap reports whether any group has series that mostly run side by side. When a label
// changes, the old series lasts only some minutes into the new one.
func anyOverlap(groups map[string][]*series) bool {
	for _, group := range groups {
		samples := 0
		for _, each := range group {
			samples += len(each.points)
		}
		if times := len(combine(group, math.Max)); 2*(samples-times) > times {
			return true
		}
	}
	return false
}
