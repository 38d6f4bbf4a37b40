package kubemodel

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Move is an eviction, until the pod is gone and its replacement has a node.
type Move struct {
	Pod *Pod
	Route
	// Replacement is nil until it has a node.
	Replacement *Pod
}

// Pending returns the moves that hold a room, since their replacements have no node yet.
func Pending(moves []Move) []Move {
	return slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return !m.isPending() })
}

func (m *Move) isPending() bool { return m.Room != "" && m.Replacement == nil }

func isAmong(moves []Move, p *Pod) bool {
	return slices.ContainsFunc(moves, func(m Move) bool { return m.Pod.UID == p.UID })
}

// Verdict says whether a pod may be evicted.
type Verdict int

// The verdicts.
const (
	Go     Verdict = iota // it may
	Wait                  // it may shortly, so ask again
	Pinned                // it must stay
	NoRoom                // it has nowhere to go, which is a setback for its workload
)

// CheckEviction returns the route of a pod that may be evicted at this moment, and otherwise why it may not.
// The route leads to the preferred node if that will do. A disruption budget has the last word.
func (s *Snapshot) CheckEviction(p *Pod, preferred string) (_ Route, _ Verdict, why string) {
	pending := Pending(s.cluster.Moves)
	switch pin := s.Pin(p); {
	case pin == workloadShort && len(pending) > 0:
		return Route{}, Wait, pin
	case pin != "":
		return Route{}, Pinned, pin
	case s.holdsMajority(p):
		return Route{}, Wait, "without it no majority of its workload would be ready, while others are on the move"
	}
	found, obstacles := s.FindRoute(p, preferred)
	switch {
	case len(found.Barred) > 0 && s.SpentBudget(p) != "": // each attempt would taint nodes in vain
		return Route{}, Wait, s.SpentBudget(p)
	case found.Room != "" && s.mustGoAlone(Move{Pod: p, Route: found}, pending):
		return Route{}, Wait, "beside the pods on the move, replicas could come together"
	case found.Room != "":
		return found, Go, ""
	case s.IsWarmingUp(preferred, p):
		return Route{}, Wait, fmt.Sprintf("%s has just come up, and cannot take it yet (%s)", preferred, obstacles)
	case len(pending) > 0:
		return Route{}, Wait, "no other node can take it beside the pods on the move (" + obstacles + ")"
	default:
		return Route{}, NoRoom, "no other node can take it (" + obstacles + ")"
	}
}

// holdsMajority reports whether evicting a pod now would leave no majority of its workload ready, while
// others are on the move or starting. Few workloads have a disruption budget that asks for that short wait.
func (s *Snapshot) holdsMajority(p *Pod) bool {
	leaving := map[types.UID]bool{}
	for _, m := range s.cluster.Moves {
		if m.Pod.Workload == p.Workload {
			leaving[m.Pod.UID] = true
		}
	}
	ready, starting := 0, 0
	for _, other := range s.workloads[p.Workload] {
		switch {
		case other.UID == p.UID || other.Terminating || leaving[other.UID]:
		case other.Ready:
			ready++
		case s.cluster.Now.Sub(other.Landed) < s.cluster.Settle:
			starting++
		}
	}
	coming := max(starting, len(leaving)) // those that start may be the replacements of those that leave
	return p.Ready && coming > 0 && ready <= coming+1
}
