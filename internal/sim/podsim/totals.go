package podsim

import (
	"fmt"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
)

// Totals is the score of a run so far. Figures that have a JSON key are rounded to four decimals.
type Totals struct {
	EnergyKWh float64 `json:"energy_kwh"`
	// NodeHours adds up the time for which each node was on, booting or stopping.
	NodeHours float64 `json:"node_hours"`
	// Pods counts those that have started, with or without a node.
	Pods      int `json:"pods"`
	Evictions int `json:"evictions"`
	Boots     int `json:"boots"`
	// MeanWait is the time for which a pod had no node, in all of its life.
	MeanWait float64 `json:"mean_wait_s"`

	// Unready adds up the time from each eviction or failure until the pod was ready again.
	Unready float64 `json:"unready_s,omitempty"`
	// Lost counts the times that a pod left a failed node, and NeverBound the pods that ended without having had one.
	Lost       int `json:"lost,omitempty"`
	NeverBound int `json:"never_bound,omitempty"`

	// Cost and CarbonKg are 0 without a tariff.
	Cost     float64 `json:"cost,omitempty"`
	CarbonKg float64 `json:"carbon_kg,omitempty"`

	// Energy is not rounded.
	Energy knowledge.Joules `json:"-"`
	// UnservedPercent is the demand of pods that had no running node, or one that was overloaded.
	UnservedPercent float64 `json:"-"`
}

// tally counts pods, and adds up seconds. Those of the present waits and pods are not in it yet.
type tally struct {
	started, evictions, lost, neverBound int
	waited, unready                      float64
	// demand counts the millicore-seconds that pods wanted.
	demand fleet.Meter
	// firstUnbound says what kept the first pod that was never bound from each node.
	firstUnbound string
}

func (w *World) countEnded(p *pod) {
	w.unready += p.unready.At(w.Elapsed())
	if p.hasRun {
		return
	}
	w.neverBound++
	if w.firstUnbound == "" {
		w.firstUnbound = fmt.Sprintf("%s (nodes: %s)", p.Name, p.summary.Verdict)
	}
}

// Warnings says whether pods never got a node, as they do on a cluster that is too small for them.
func (w *World) Warnings() []string {
	if w.neverBound == 0 {
		return nil
	}
	count := humantext.Count(w.neverBound, "pod")
	return []string{fmt.Sprintf("%s ended without ever having a node; the first was %s", count, w.firstUnbound)}
}

// Totals returns the score from the start to the present. Asking has no effect on the run.
func (w *World) Totals() Totals {
	now := w.Elapsed()
	powered, served := 0.0, 0.0
	for _, n := range w.Hosts {
		powered += n.powered.At(now)
		served += n.served.At(now)
	}
	waited, unready := w.waited, w.unready
	for _, p := range w.live {
		unready += p.unready.At(now)
		if p.node == nil {
			waited += (now - p.queued).Seconds()
		}
	}
	used := w.Usage()
	totals := Totals{
		Energy: used.Energy, EnergyKWh: used.EnergyKWh, Cost: used.Cost, CarbonKg: used.CarbonKg, Boots: used.Boots,
		NodeHours: fleet.Round(powered / 3600), Pods: w.started, Evictions: w.evictions,
		MeanWait: fleet.Mean(waited, w.started), Unready: fleet.Round(unready), Lost: w.lost, NeverBound: w.neverBound,
	}
	if demand := w.demand.At(now); demand > 0 {
		totals.UnservedPercent = fleet.Round(100 * max(1-served/demand, 0))
	}
	return totals
}
