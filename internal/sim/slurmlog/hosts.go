package slurmlog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// partitionsLabel lists a host's partitions, with commas between them.
	partitionsLabel = "partitions"
	gpuResource     = "gpu"
	// usualCores is the size of a node of which nothing is known.
	usualCores  = 32
	nodesAdvice = `For the real ones, add the output of "scontrol show nodes".`
)

// settleHosts completes the listed hosts by what the jobs show, or works the hosts out from the jobs alone.
func (d *dump) settleHosts(h *History, listed []site.Host) error {
	seen := d.hostsSeen()
	describes := func(host site.Host) bool { return host.Cores > 0 || host.Labels[partitionsLabel] != "" }
	switch {
	case slices.ContainsFunc(listed, describes):
		h.Hosts = slices.Clone(listed)
		d.fillSizes(h, seen)
	case len(seen) > 0:
		h.Hosts = seen
		growTo(h.Hosts, h.Log.Cores)
		h.assume("The cluster is the %s that ran a job, each as large as its jobs show. Nodes that ran none are "+
			"missing, so the saving may be greater. %s", humantext.Count(len(seen), "node"), nodesAdvice)
		passOnOutages(listed, h.Hosts)
	case d.coresPerNode() > 0:
		return hostsForPeak(h, d.coresPerNode())
	}
	d.addReadingsAndOutages(h.Hosts)
	if total := totalCores(h.Hosts); len(h.Hosts) > 0 && total < h.Log.Cores {
		h.warn("jobs held %d CPUs at once, but the nodes have %d: some nodes are not listed, or jobs share CPUs",
			h.Log.Cores, total)
	}
	return nil
}

// hostsForPeak gives a history as many hosts of one size as its log's cores need.
func hostsForPeak(h *History, size int) error {
	count := (h.Log.Cores + size - 1) / size
	if count > maxNodes {
		return fmt.Errorf("%d CPUs need more nodes than the limit of %d", h.Log.Cores, maxNodes)
	}
	h.Sized = true
	h.Hosts = make([]site.Host, count)
	for i := range h.Hosts {
		h.Hosts[i] = site.Host{Name: "node" + strconv.Itoa(i+1), Cores: size}
	}
	h.assume("The cluster is %s, just enough for the peak of %d CPUs in use. Each has %d CPUs, the most that a job "+
		"held on one. %s", humantext.Count(count, "node"), h.Log.Cores, size, nodesAdvice)
	return nil
}

// coresPerNode returns the most cores that a job had for each of its nodes, or 0.
func (d *dump) coresPerNode() (most int) {
	for i := range d.records {
		if r := &d.records[i]; r.nodes > 0 {
			most = max(most, int((r.cores+r.nodes-1)/r.nodes))
		}
	}
	return most
}

// qualified returns the name of a node or partition, with its cluster's if the dump has several.
func qualified(cluster, name string, several bool) string {
	if several {
		return cluster + "." + name
	}
	return name
}

// hostsSeen returns the nodes that jobs name, by name. It returns none if many jobs name no node.
func (d *dump) hostsSeen() []site.Host {
	alone := make([][]record, len(d.nodes.used))
	named := 0
	for _, r := range d.records {
		if r.node >= 0 {
			named++
		}
		if r.node >= 0 && r.nodes == 1 {
			alone[r.node] = append(alone[r.node], r)
		}
	}
	if named < len(d.records)-len(d.records)/100 {
		return nil
	}
	several := len(d.clusters()) > 1
	hosts := make([]site.Host, len(d.nodes.used))
	for i, used := range d.nodes.used {
		key := d.nodes.keys.values[i]
		host := &hosts[i]
		host.Name = qualified(key.cluster, key.name, several)
		host.Cores = max(int(used.cores), inUse(alone[i], coresOf, falsePeaks), 1)
		if gpus := max(int(used.gpus), inUse(alone[i], gpusOf, falsePeaks)); gpus > 0 {
			host.Resources.Set(gpuResource, knowledge.Units(int64(gpus)))
		}
		for _, number := range used.places {
			p := d.places.values[number]
			addPartitions(host, qualified(p.cluster, p.partition, several))
		}
	}
	evenOut(hosts)
	slices.SortFunc(hosts, func(a, b site.Host) int { return compareNames(a.Name, b.Name) })
	return hosts
}

func gpusOf(r *record) int32 { return r.gpus }

// compareNames puts n2 before n10.
func compareNames(a, b string) int {
	return cmp.Or(strings.Compare(family(a), family(b)), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// family is a node's name without its number.
func family(name string) string { return strings.TrimRight(name, "0123456789") }

// evenOut takes a node that was never full to be as large as most of its family.
func evenOut(hosts []site.Host) {
	sizes := map[string][]int{}
	for _, host := range hosts {
		sizes[family(host.Name)] = append(sizes[family(host.Name)], host.Cores)
	}
	usual := map[string]int{}
	for name, all := range sizes {
		usual[name] = median(all)
	}
	for i := range hosts {
		hosts[i].Cores = max(hosts[i].Cores, usual[family(hosts[i].Name)])
	}
}

// growTo enlarges all hosts alike until they have some cores between them.
func growTo(hosts []site.Host, cores int) {
	total := totalCores(hosts)
	if total >= cores {
		return
	}
	for i := range hosts {
		hosts[i].Cores = int(min(float64(hosts[i].Cores)*float64(cores)/float64(total)+0.999, maxCount))
	}
}

func totalCores(hosts []site.Host) (total int) {
	for _, host := range hosts {
		total += host.Cores
	}
	return total
}

// fillSizes gives cores to the listed hosts that have none, as in sinfo's default output.
func (d *dump) fillSizes(h *History, seen []site.Host) {
	byName := map[string]site.Host{}
	var sizes []int
	for _, host := range seen {
		byName[host.Name] = host
		sizes = append(sizes, host.Cores)
	}
	usual := cmp.Or(median(sizes), d.coresPerNode(), usualCores)
	guessed := 0
	for i := range h.Hosts {
		host := &h.Hosts[i]
		if host.Cores == 0 {
			host.Cores = cmp.Or(byName[host.Name].Cores, usual)
			if byName[host.Name].Cores == 0 {
				host.Guess = site.SizeGuessed
			}
			guessed++
		}
		if len(host.Resources) == 0 {
			host.Resources = byName[host.Name].Resources
		}
		delete(byName, host.Name)
	}
	if guessed == len(h.Hosts) {
		growTo(h.Hosts, h.Log.Cores)
	}
	if guessed > 0 {
		h.assume("The list of nodes gives no CPUs for %d of them, so those are guessed from the jobs: mostly %d. %s",
			guessed, usual, nodesAdvice)
	}
	if len(byName) > 0 {
		example := slices.Min(slices.Collect(maps.Keys(byName)))
		h.assume("Jobs ran on %s that the list of nodes lacks, such as %s. They run on the listed nodes instead.",
			humantext.Count(len(byName), "node"), humantext.Quote(example))
	}
}

// passOnOutages copies the spans that a list of events gave.
func passOnOutages(from, to []site.Host) {
	off := map[string][]site.Span{}
	for _, host := range from {
		off[host.Name] = host.Off
	}
	for i := range to {
		to[i].Off = off[to[i].Name]
	}
}

// addReadingsAndOutages adds what the jobs on each host show: its power under those that held all of
// it, and that it was not out of service for good before the last of them.
func (d *dump) addReadingsAndOutages(hosts []site.Host) {
	several := len(d.clusters()) > 1
	byName := map[string]usedNode{}
	for i, key := range d.nodes.keys.values {
		byName[qualified(key.cluster, key.name, several)] = d.nodes.used[i]
	}
	for i := range hosts {
		host := &hosts[i]
		used := byName[host.Name]
		if used.seconds > 0 && int(used.cores) >= host.Cores {
			full := site.Reading{Load: 1, Watts: knowledge.Watts(used.joules / used.seconds)}
			host.Readings = append(slices.Clone(host.Readings), full)
		}
		host.Off = slices.Clone(host.Off)
		for k := range host.Off {
			if span := &host.Off[k]; span.To.IsZero() && used.lastBusy > max(span.From.Unix(), 0) {
				span.From = time.Unix(used.lastBusy, 0).UTC()
			}
		}
	}
	if len(byName) == 0 {
		DropUndatedOutages(hosts)
	}
}

// DropUndatedOutages forgets that a node is out of service, if nothing says since when.
func DropUndatedOutages(hosts []site.Host) {
	for i := range hosts {
		hosts[i].Off = slices.DeleteFunc(slices.Clone(hosts[i].Off), func(s site.Span) bool { return s == site.Span{} })
	}
}

func partitionsOf(host site.Host) []string {
	return strings.FieldsFunc(host.Labels[partitionsLabel], func(r rune) bool { return r == ',' })
}

// addPartitions takes a list with commas, in which a star marks the default partition.
func addPartitions(host *site.Host, list string) {
	all := partitionsOf(*host)
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSuffix(name, "*"); !isUnset(name) {
			all = append(all, name)
		}
	}
	if len(all) > 0 {
		slices.Sort(all)
		host.Labels = map[string]string{partitionsLabel: strings.Join(slices.Compact(all), ",")}
	}
}
