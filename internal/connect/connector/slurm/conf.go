package slurm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
	"github.com/mapek-project/mapek/knowledge"
)

// settings are those of slurm.conf, as the controller has them now.
type settings map[string]string

func (c *Cluster) readSettings(ctx context.Context) (settings, error) {
	text, err := c.run(ctx, "scontrol", "show", "config")
	if err != nil {
		return nil, err
	}
	s := settings{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, "="); ok {
			s[strings.TrimSpace(key)] = slurmtext.UnlessUnset(strings.TrimSpace(value))
		}
	}
	if _, whole := s["SuspendTimeout"]; !whole { // in their order, it follows all that are used
		return nil, fmt.Errorf("scontrol show config: %w", errCut)
	}
	return s, nil
}

// seconds reads a value such as "300 sec". NONE and INFINITE are 0.
func (s settings) seconds(key string) int {
	seconds, _ := slurmtext.ParseCount(strings.TrimSuffix(s[key], " sec"))
	return seconds
}

// savesPower reports whether Slurm suspends nodes, and wakes them for jobs, by itself.
func (s settings) savesPower() bool {
	return s.seconds("SuspendTime") > 0 && s["SuspendProgram"] != "" && s["ResumeProgram"] != ""
}

// countsMemory reports whether jobs on one node must fit in its memory together.
func (s settings) countsMemory() bool { return strings.Contains(s["SelectTypeParameters"], "MEMORY") }

// since compares releases, whose names are a year and a month of two digits each.
func (s settings) since(release string) bool { return s["SLURM_VERSION"] >= release }

func (s settings) jobColumns() []string {
	if s.since("26.05") { // OverSubscribe no longer tells --exclusive
		return append([]string{"Exclusive"}, jobColumns...)
	}
	return jobColumns
}

// protect marks the nodes that Slurm is told never to suspend. It returns the names there that
// are no node's.
func (s settings) protect(nodes map[string]*node) (unknown []string, err error) {
	parts := slurmtext.SplitList(s["SuspendExcParts"])
	// The loop leaves a node in one of these states alone, unless the state is its own doing.
	states := slices.DeleteFunc(slurmtext.SplitList(strings.ToLower(s["SuspendExcStates"])), func(state string) bool {
		return state == "drain" || state == "not_responding"
	})
	for _, n := range nodes {
		excepted := slices.ContainsFunc(n.partitions, func(p *partition) bool { return slices.Contains(parts, p.name) })
		n.protected = n.protected || excepted || n.has(states...)
	}
	for _, item := range slurmtext.SplitList(s["SuspendExcNodes"]) {
		list, count, counted := strings.Cut(item, ":")
		names, err := slurmtext.ExpandHosts(list)
		if err != nil {
			return nil, fmt.Errorf("SuspendExcNodes %.100q: %w", item, err)
		}
		keep, _ := slurmtext.ParseCount(count)
		for _, name := range names {
			switch n := nodes[name]; {
			case n == nil:
				unknown = append(unknown, name)
			case !counted:
				n.protected = true
			case keep > 0 && n.power() == knowledge.HostOn && !n.has("drain"):
				n.protected, keep = true, keep-1
			}
		}
	}
	return unknown, nil
}
