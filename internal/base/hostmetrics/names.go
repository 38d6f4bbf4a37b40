package hostmetrics

import (
	"net"
	"regexp"
	"strings"

	"github.com/prometheus/common/model"
)

// hostLabels are those that may name a host, the likeliest first.
var hostLabels = []model.LabelName{model.InstanceLabel, "node", "nodename", "host", "hostname", "target"}

// bmcAffix matches what sites add to a host's name to name its BMC.
var bmcAffix = regexp.MustCompile(`^(bmc|ipmi|idrac|drac|ilo|oob|mgmt)[-_]|[-_](bmc|ipmi|idrac|drac|ilo|oob|mgmt)$`)

func hostOf(s *series) string {
	for _, label := range hostLabels {
		if s.labels[label] != "" {
			return string(s.labels[label])
		}
	}
	return ""
}

// groupByHost names each host without its exporter's port, unless only the port tells it from another.
func groupByHost(all []*series) map[string][]*series {
	byTarget := groupBy(all, hostOf)
	targets := make(map[string]int)
	for target := range byTarget {
		targets[withoutPort(target)]++
	}
	byHost := make(map[string][]*series)
	for target, group := range byTarget {
		if targets[withoutPort(target)] == 1 {
			target = withoutPort(target)
		}
		byHost[target] = group
	}
	return byHost
}

func withoutPort(target string) string {
	host, port, err := net.SplitHostPort(target)
	if err != nil || host == "" || strings.Trim(port, "0123456789") != "" {
		return target
	}
	return host
}

// shortName drops a port, a domain, and what marks the name of a BMC.
func shortName(target string) string {
	host := strings.ToLower(withoutPort(target))
	if net.ParseIP(host) != nil {
		return host
	}
	host, _, _ = strings.Cut(host, ".")
	return bmcAffix.ReplaceAllString(host, "")
}

// spellings are the ways to compare two names of a host, the strictest first.
var spellings = [...]func(string) string{strings.Clone, withoutPort, shortName}

// Index finds a host by any of the names that its exporters give it: node1 is also node1:9100,
// node1.example.org and node1-bmc.
type Index struct {
	// positions has, for each of the spellings, the position of a name, or -1 if several are spelt so.
	positions [len(spellings)]map[string]int
}

// NewIndex returns an index of some names.
func NewIndex(names []string) Index {
	var index Index
	for i, spell := range spellings {
		positions := make(map[string]int)
		for position, name := range names {
			if _, taken := positions[spell(name)]; taken {
				position = -1
			}
			positions[spell(name)] = position
		}
		index.positions[i] = positions
	}
	return index
}

// Find returns the position among the names of the one host that a name fits, or -1.
func (x Index) Find(name string) int {
	for i, spell := range spellings {
		if position, ok := x.positions[i][spell(name)]; ok {
			return position
		}
	}
	return -1
}
