package slurmlog

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/slurmtext"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// maxNodeCores is far more than any node has.
	maxNodeCores = 1 << 20
	nodesCommand = "run: scontrol show nodes"
)

// condition is whether a node can take jobs.
type condition uint8

const (
	inService condition = iota
	// outOfService nodes are down or drained, so the loop would leave them alone.
	outOfService
	poweredDown
	// absent nodes are configured for the future.
	absent
)

// conditionOf reads a state as scontrol, sinfo or sacctmgr write it, such as IDLE+DRAIN or idle~.
func conditionOf(state string) condition {
	state = strings.ToLower(state)
	words := strings.FieldsFunc(state, func(r rune) bool { return (r < 'a' || r > 'z') && r != '_' })
	has := func(some ...string) bool {
		return slices.ContainsFunc(some, func(word string) bool { return slices.Contains(words, word) })
	}
	switch {
	case has("future", "futr"):
		return absent
	case has("down", "fail", "inval", "invalid_reg", "not_responding") || strings.Contains(state, "*"):
		return outOfService
	case has("allocated", "mixed", "completing"): // it drains, or boots for a job
		return inService
	case has("drain", "drained"):
		return outOfService
	case has("powered_down", "power") || strings.Contains(state, "~"):
		return poweredDown
	default:
		return inService
	}
}

// sighting is what one row or record says of a node. What it does not say is zero.
type sighting struct {
	name, partitions, generic, state string
	cores, threads, megabytes        int
	// since is when it was last busy, or was taken out of service.
	since   time.Time
	reading site.Reading
}

// nodeFiles is what has been read of the files about nodes.
type nodeFiles struct {
	hosts      []site.Host
	conditions []condition
	// states are as Slurm wrote them, in lower case.
	states []string
	places map[string]int
	// outages are from sacctmgr's events, by node, and hasEvents says that a file of those was given.
	outages   map[string][]site.Span
	hasEvents bool
	// powersDown says that an event was of Slurm's own power saving.
	powersDown bool
	// atLeast says that sinfo has given one size for unlike nodes.
	atLeast bool
}

// nodeReader reads one format, and returns an error with its place.
type nodeReader func(files *nodeFiles, name string, text io.Reader) error

// nodeReaderFor returns the reader of a file that begins with some text, or nil.
func nodeReaderFor(start string) nodeReader {
	if isNodeJSON(start) {
		return (*nodeFiles).readJSON
	}
	for _, line := range firstLines(start) {
		t := newTable(line)
		switch {
		case isNodeRecord(line):
			return (*nodeFiles).readScontrol
		case newLayout(line) != nil:
			return nil
		case isEventHeader(t):
			return (*nodeFiles).readEvents
		case isSinfoHeader(t), bareSinfoRow.MatchString(line):
			return (*nodeFiles).readSinfo
		}
	}
	return nil
}

// ListsNodes reports whether a file is the output of scontrol show nodes, sinfo or sacctmgr show event.
func ListsNodes(path string) bool { return nodeReaderFor(head(path)) != nil }

// ReadNodes joins files for which [ListsNodes] holds. A host has no cores if no file gives them.
func ReadNodes(paths []string) (site.Inventory, error) {
	files := newNodeFiles()
	for _, path := range paths {
		read := nodeReaderFor(head(path))
		if read == nil {
			return site.Inventory{}, fmt.Errorf("%s lists no nodes of Slurm; %s", path, nodesCommand)
		}
		if err := withText(path, func(text io.Reader) error { return read(files, path, text) }); err != nil {
			return site.Inventory{}, err
		}
		if len(files.hosts) == 0 && !files.hasEvents {
			return site.Inventory{}, fmt.Errorf("%s lists no node; with the controller up, %s", path, nodesCommand)
		}
	}
	return files.inventory(), nil
}

func newNodeFiles() *nodeFiles {
	return &nodeFiles{places: map[string]int{}, outages: map[string][]site.Span{}}
}

// add counts a node once, however many partitions and files list it.
func (f *nodeFiles) add(s sighting) error {
	if s.name == "" || s.cores < 0 || s.cores > maxNodeCores || s.megabytes < 0 {
		return fmt.Errorf("a node needs a name, and at most %d CPUs", maxNodeCores)
	}
	at, known := f.places[s.name]
	if !known {
		if len(f.hosts) >= maxNodes {
			return fmt.Errorf("more nodes than the limit of %d", maxNodes)
		}
		at = len(f.hosts)
		f.places[s.name] = at
		f.hosts = append(f.hosts, site.Host{Name: s.name})
		f.conditions = append(f.conditions, inService)
		f.states = append(f.states, "")
	}
	f.states[at] = cmp.Or(strings.ToLower(s.state), f.states[at])
	host := &f.hosts[at]
	host.Cores = max(host.Cores, s.cores)
	host.ThreadsPerCore = max(host.ThreadsPerCore, s.threads)
	host.MemoryMB = max(host.MemoryMB, knowledge.Megabytes(s.megabytes))
	addPartitions(host, s.partitions)
	if gpus := slurmtext.GenericOnNode(slurmtext.UnlessUnset(s.generic))[gpuResource]; gpus > 0 {
		host.Resources.Set(gpuResource, knowledge.Units(int64(gpus)))
	}
	now := conditionOf(s.state)
	if now == inService && s.reading.Watts > 0 {
		host.Readings = append(host.Readings, s.reading)
	}
	if now != inService && (len(host.Off) == 0 || !s.since.IsZero()) {
		f.conditions[at] = now
		host.Off = []site.Span{{From: s.since}}
	}
	return nil
}

func (f *nodeFiles) inventory() site.Inventory {
	var all site.Inventory
	assume := func(format string, args ...any) {
		all.Assumptions = append(all.Assumptions, site.Assumption(fmt.Sprintf(format, args...)))
	}
	if len(f.hosts) == 0 {
		for name := range f.outages {
			f.hosts = append(f.hosts, site.Host{Name: name})
			f.conditions = append(f.conditions, inService)
		}
		slices.SortFunc(f.hosts, func(a, b site.Host) int { return compareNames(a.Name, b.Name) })
	}
	partitioned := slices.ContainsFunc(f.hosts, func(host site.Host) bool { return host.Labels != nil })
	counts := map[condition]int{}
	for i, host := range f.hosts {
		if f.conditions[i] == absent || partitioned && host.Labels == nil {
			counts[absent]++
			continue
		}
		counts[f.conditions[i]]++
		host.Off = joinSpans(f.outages[host.Name], host.Off)
		all.Hosts = append(all.Hosts, host)
	}

	if counts[absent] > 0 {
		assume("Nodes that are in no partition, or in the state FUTURE, are left out: %d.", counts[absent])
	}
	if f.atLeast {
		assume(`Where sinfo gives one size for unlike nodes, as in "16+", all have the least. %s`, nodesAdvice)
	}
	if counts[outOfService] > 0 {
		assume("Slurm shows %s as down or drained. No saving is counted for such a node since it left service, "+
			"if the files say when that was.", humantext.Count(counts[outOfService], "node"))
	}
	switch {
	case f.powersDown:
		assume("Slurm already powers nodes down. The times that its events show are not counted as a saving.")
	case f.suspendsIdleNodes():
		all.PowersDown = true
		assume("Slurm already powers nodes down (%d are off), but no file says when it did so before.",
			counts[poweredDown])
	case counts[poweredDown] > 0:
		assume("Slurm shows %s as powered down. No saving is counted for such a node since its last job.",
			humantext.Count(counts[poweredDown], "node"))
	case !f.hasEvents:
		assume(`Nodes were otherwise on and in service throughout. For their outages, add the output of ` +
			`"sacctmgr --parsable2 show event start=DATE".`)
	}
	return all
}

// suspendsIdleNodes reports whether Slurm's power saving is at work, so that most nodes without a job
// are off. Cloud nodes beside a site's own say nothing of those.
func (f *nodeFiles) suspendsIdleNodes() bool {
	isOwn := func(state string) bool { return !strings.Contains(state, "cloud") }
	hasOwn := slices.ContainsFunc(f.states, isOwn)
	off, idle := 0, 0
	for i, state := range f.states {
		switch {
		case hasOwn && !isOwn(state):
		case f.conditions[i] == poweredDown:
			off++
		case f.conditions[i] == inService && strings.HasPrefix(state, "idle"):
			idle++
		}
	}
	return off > 0 && off >= idle
}

// joinSpans puts a node's events in order, and joins those that overlap. Its present state adds a
// span only if no event is still open.
func joinSpans(events, present []site.Span) (joined []site.Span) {
	if !slices.ContainsFunc(events, func(s site.Span) bool { return s.To.IsZero() }) {
		events = slices.Concat(events, present)
	}
	slices.SortFunc(events, func(a, b site.Span) int { return a.From.Compare(b.From) })
	for _, span := range events {
		if span.From.IsZero() && len(events) > 1 {
			continue // it would swallow the events, which say more
		}
		if len(joined) == 0 {
			joined = append(joined, span)
			continue
		}
		last := &joined[len(joined)-1]
		switch {
		case last.To.IsZero():
		case span.From.After(last.To):
			joined = append(joined, span)
		case span.To.IsZero(), span.To.After(last.To):
			last.To = span.To
		}
	}
	return joined
}

// readingOf returns what a node drew with some of its CPUs allocated.
func readingOf(watts, allocated, cores int) site.Reading {
	const maxWatts = 100_000 // Slurm writes a huge number for none
	if watts <= 0 || watts > maxWatts {
		return site.Reading{}
	}
	load := float64(max(allocated, 0)) / float64(cmp.Or(cores, 1))
	return site.Reading{Load: min(load, 1), Watts: knowledge.Watts(watts)}
}

// timeOrZero is for a time that is not needed.
func timeOrZero(text string) time.Time {
	stamp, err := parseStamp(text)
	if err != nil || stamp.At.Unix() < day {
		return time.Time{}
	}
	return stamp.At
}
