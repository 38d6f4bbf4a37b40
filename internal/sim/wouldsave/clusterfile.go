package wouldsave

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/mapek-project/mapek/knowledge"
)

// ClusterFile is the hosts that a loop knows, in the form that `mapek simulate --cluster` reads.
type ClusterFile struct {
	Version int                            `json:"version"`
	Types   map[string]*knowledge.Hardware `json:"types"`
	Hosts   []hostGroup                    `json:"hosts"`
}

// hostGroup is a run of numbered hosts.
type hostGroup struct {
	Prefix string            `json:"prefix"`
	First  int               `json:"first"`
	Count  int               `json:"count"`
	Types  []string          `json:"types"`
	Labels map[string]string `json:"labels,omitempty"`
}

// numbered splits a name before its last number, and leaves leading zeros to the prefix.
var numbered = regexp.MustCompile(`^(.+?)([1-9][0-9]{0,8}|0)$`)

// ClusterFileOf describes the hosts that have hardware. Of their labels it keeps the protection and the
// drain, since the others constrain only tasks that a workload file does not have.
func ClusterFileOf(hosts []*knowledge.Host) *ClusterFile {
	file := &ClusterFile{Version: 1, Types: map[string]*knowledge.Hardware{}, Hosts: []hostGroup{}}
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(h *knowledge.Host) bool { return h.Hardware == nil })
	slices.SortFunc(hosts, func(a, b *knowledge.Host) int { return cmp.Compare(a.Order, b.Order) })
	var kinds []*knowledge.Hardware
	for _, h := range hosts {
		hardware := new(*withoutGovernor(h.Hardware))
		hardware.TransferGuess = 0 // a cluster file has only the rate that came of it
		same := func(other *knowledge.Hardware) bool { return reflect.DeepEqual(other, hardware) }
		kind := slices.IndexFunc(kinds, same)
		if kind < 0 {
			kind = len(kinds)
			kinds = append(kinds, hardware)
		}
		group := groupOf(h, fmt.Sprint("type", kind+1))
		file.Types[group.Types[0]] = hardware
		if last := len(file.Hosts) - 1; last >= 0 && file.Hosts[last].precedes(group) {
			file.Hosts[last].Count++
		} else {
			file.Hosts = append(file.Hosts, group)
		}
	}
	return file
}

func groupOf(h *knowledge.Host, typeName string) hostGroup {
	group := hostGroup{Prefix: h.Name + ".", Count: 1, Types: []string{typeName}, Labels: maps.Clone(h.Labels)}
	if parts := numbered.FindStringSubmatch(h.Name); parts != nil {
		group.Prefix = parts[1]
		group.First, _ = strconv.Atoi(parts[2]) // it has at most nine digits
	}
	maps.DeleteFunc(group.Labels, func(name, _ string) bool {
		return name != knowledge.LabelProtected && name != knowledge.LabelDrained
	})
	return group
}

func (g hostGroup) precedes(next hostGroup) bool {
	return g.Prefix == next.Prefix && g.First+g.Count == next.First &&
		slices.Equal(g.Types, next.Types) && maps.Equal(g.Labels, next.Labels)
}
