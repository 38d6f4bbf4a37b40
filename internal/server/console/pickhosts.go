package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/slurmtext"
	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// The limits of one order. Each wildcard pattern is tried on every host, so there may be only few.
const maxNames, maxWildcards, maxPattern = slurmtext.MaxHosts, 256, 64 << 10

// hostLabels holds the labels of each known host.
type hostLabels map[string]map[string]string

// knownHosts copies what it takes to pick hosts, so that the loop need not wait while that is done.
func (c *Console) knownHosts() hostLabels {
	known := hostLabels{}
	c.live.Inspect(func(view *knowledge.View) {
		for host := range view.Hosts() {
			known[host.Name] = view.LabelsOf(host)
		}
	})
	return known
}

// pickHosts returns the sorted names of the hosts that fit one of some patterns, and have all of some
// labels. Without patterns, the labels alone decide. Each pattern must fit a host, so that a slip is noticed.
func pickHosts(known hostLabels, patterns []string, labels map[string]string) ([]string, error) {
	p := picker{known: known, names: slices.Sorted(maps.Keys(known)), picked: map[string]bool{}}
	if len(known) == 0 {
		return nil, notFound("no host has been reported to the loop yet")
	}
	for _, pattern := range patterns {
		if err := p.add(pattern); err != nil {
			return nil, err
		}
	}
	hosts := p.names
	if len(patterns) > 0 {
		hosts = slices.Sorted(maps.Keys(p.picked))
	}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		var err error
		hosts, err = known.withLabel(hosts, label, labels[label])
		if err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

func notFound(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), ErrNotFound}
}

func invalid(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), loop.ErrInvalid}
}

// picker gathers the hosts that patterns fit.
type picker struct {
	known hostLabels
	// names are those of known, sorted.
	names  []string
	picked map[string]bool
	// expanded and wildcards count towards the limits of an order.
	expanded, wildcards int
}

// add reads a pattern as an exact name if it is one, and otherwise as a Slurm hostlist whose names
// may have wildcards.
func (p *picker) add(pattern string) error {
	if _, isName := p.known[pattern]; isName {
		p.picked[pattern] = true
		return nil
	}
	if len(pattern) > maxPattern {
		return invalid("a pattern may have at most %d bytes", maxPattern)
	}
	items, err := slurmtext.ExpandHosts(pattern)
	if err != nil {
		return invalid("%s is no host or pattern: %w", humantext.Quote(pattern), err)
	}
	if len(items) == 0 {
		return invalid("%s names no host", humantext.Quote(pattern))
	}
	p.expanded += len(items)
	if p.expanded > maxNames {
		return invalid("the patterns of an order may give at most %d names", maxNames)
	}
	for _, item := range items {
		if err := p.addItem(item); err != nil {
			return err
		}
	}
	return nil
}

func (p *picker) addItem(item string) error {
	if _, isName := p.known[item]; isName {
		p.picked[item] = true
		return nil
	}
	if !strings.ContainsAny(item, "*?") {
		return notFound("there is no host %s%s", humantext.Quote(item), p.hint(item))
	}
	p.wildcards++
	if p.wildcards > maxWildcards {
		return invalid("an order may have at most %d patterns with * or ?", maxWildcards)
	}
	found := false
	selector := knowledge.Selector{Names: []string{item}}
	for _, name := range p.names {
		if selector.Picks(name, nil) {
			p.picked[name] = true
			found = true
		}
	}
	if !found {
		return notFound("no host matches %s; the loop knows %s", humantext.Quote(item), names(p.names))
	}
	return nil
}

// hint ends the message about an unknown name. It prefers the full name of a host that was given by its short one.
func (p *picker) hint(unknown string) string {
	for _, name := range p.names {
		if strings.HasPrefix(name, unknown+".") || strings.HasPrefix(unknown, name+".") {
			return fmt.Sprintf(" (try %q)", name)
		}
	}
	return suggest.For(unknown, p.names)
}

// withLabel returns those of some hosts on which a label has a value. It refuses to return none.
func (known hostLabels) withLabel(hosts []string, label, value string) ([]string, error) {
	var fitting []string
	values := map[string]bool{}
	for _, host := range hosts {
		has, labelled := known[host][label]
		if labelled {
			values[has] = true
		}
		if labelled && has == value {
			fitting = append(fitting, host)
		}
	}
	if len(fitting) > 0 {
		return fitting, nil
	}
	none := "no host"
	if len(hosts) < len(known) {
		none = "none of " + names(hosts)
	}
	if len(values) > 0 {
		return nil, notFound("%s has the label %s; its values are %s",
			none, humantext.Quote(label+"="+value), names(slices.Sorted(maps.Keys(values))))
	}
	return nil, notFound("%s has the label %s%s", none, humantext.Quote(label), suggest.For(label, known.labels(hosts)))
}

// labels returns the sorted names of the labels that some hosts have.
func (known hostLabels) labels(hosts []string) []string {
	found := map[string]bool{}
	for _, host := range hosts {
		for label := range known[host] {
			found[label] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}
