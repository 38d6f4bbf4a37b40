package oar

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// state is that of a resource.
type state string

const (
	alive     state = "Alive"
	absent    state = "Absent"
	suspected state = "Suspected"
	dead      state = "Dead"
	unchanged state = "UnChanged"
)

var errCut = errors.New("the answer is incomplete, as when the database goes away")

// integer is a number that OAR prints with or without quotes, depending on its database driver.
type integer int64

func (i *integer) UnmarshalJSON(text []byte) error {
	var number json.Number
	if err := json.Unmarshal(text, &number); err != nil || number == "" {
		return err
	}
	value, err := number.Int64()
	*i = integer(value)
	return err
}

// resource is a row of OAR's table: as a rule, one core.
type resource struct {
	ID    integer `json:"resource_id"`
	Type  string  `json:"type"`
	Node  string  `json:"network_address"`
	State state   `json:"state"`
	// Next is a state that has been asked for. The server sets it between two rounds of scheduling.
	Next  state   `json:"next_state"`
	Drain string  `json:"drain"`
	Upto  integer `json:"available_upto"`
}

func (r resource) isCore() bool  { return r.Type == "default" && r.Node != "" }
func (r resource) pending() bool { return r.Next != unchanged }
func (r resource) drained() bool { return r.Drain != "NO" }

// heading is the state that it has, or is about to get.
func (r resource) heading() state {
	if r.pending() {
		return r.Next
	}
	return r.State
}

func checkResources(resources []resource) error {
	for _, r := range resources {
		if r.ID == 0 || r.Drain == "" {
			return errCut
		}
		if !slices.Contains([]state{alive, absent, suspected, dead}, r.heading()) {
			return fmt.Errorf("resource %d has the unknown state %.40q", r.ID, r.heading())
		}
	}
	return nil
}

// parseResources reads what `oarnodes -J` prints.
func parseResources(text []byte) ([]resource, error) {
	var byID map[string]resource
	if err := json.Unmarshal(text, &byID); err != nil {
		return nil, fmt.Errorf("%w: %w", errCut, err)
	}
	resources := slices.SortedFunc(maps.Values(byID), func(a, b resource) int { return cmp.Compare(a.ID, b.ID) })
	return resources, checkResources(resources)
}

// node is the cores that share an address. Dead ones are left out, unless all are.
type node struct {
	name  string
	cores []resource
	// upto is the mark, if any core has one.
	upto upto
	// answers is known only after a probe.
	answers bool
}

// nodesOf returns them by name, which is how OAR breaks ties.
func nodesOf(resources []resource) (nodes []*node) {
	byName := map[string][]resource{}
	for _, r := range resources {
		if r.isCore() {
			byName[r.Node] = append(byName[r.Node], r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		n := &node{name: name, cores: byName[name]}
		if !n.all(dead) {
			n.cores = slices.DeleteFunc(n.cores, func(r resource) bool { return r.heading() == dead })
		}
		marked := slices.IndexFunc(n.cores, func(r resource) bool { return upto(r.Upto).phase() != unmarked })
		n.upto = upto(n.cores[max(marked, 0)].Upto)
		nodes = append(nodes, n)
	}
	return nodes
}

func (n *node) phase() phase { return n.upto.phase() }

func (n *node) some(s state) bool {
	return slices.ContainsFunc(n.cores, func(r resource) bool { return r.heading() == s })
}

func (n *node) all(s state) bool {
	return !slices.ContainsFunc(n.cores, func(r resource) bool { return r.heading() != s })
}

func (n *node) settled() bool { return !slices.ContainsFunc(n.cores, resource.pending) }
func (n *node) broken() bool  { return n.some(suspected) || n.some(dead) }

func (n *node) markable() bool {
	return n.upto.markable() && !slices.ContainsFunc(n.cores, func(r resource) bool { return upto(r.Upto) != n.upto })
}

// savedByOAR reports whether OAR's own energy saving may have put it in standby.
func (n *node) savedByOAR(now time.Time) bool {
	return n.phase() == unmarked && n.all(absent) && n.upto > upto(now.Unix()) && n.upto != neverHalt
}

// heldBecause says how someone else has taken it out of service, or is empty.
func (n *node) heldBecause(now time.Time) string {
	switch {
	case n.some(dead):
		return "Dead in OAR"
	case n.some(suspected):
		return "Suspected in OAR"
	case slices.ContainsFunc(n.cores, resource.drained) && !n.phase().ownsDrain():
		return "drained in OAR"
	case n.some(absent) && !n.phase().ownsAbsence() && !n.savedByOAR(now):
		return "Absent in OAR"
	default:
		return ""
	}
}

func (n *node) hostState(now time.Time) knowledge.HostState {
	switch {
	case n.broken():
		return knowledge.HostFailed
	case n.phase().ownsAbsence() && !n.answers, n.savedByOAR(now):
		return knowledge.HostOff
	case n.phase().ownsAbsence(), n.some(alive):
		return knowledge.HostOn
	default:
		return knowledge.HostFailed
	}
}
