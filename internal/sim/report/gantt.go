package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/chart"
	"github.com/mapek-project/mapek/internal/sim/workflowsim"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

const (
	// maxArrows bounds the transfers drawn. The longest are kept.
	maxArrows = 300
	// In a cluster of more than maxIdleLanes hosts, only those that ran something get a lane.
	maxIdleLanes = 32
)

// key is one entry in a legend.
type key struct {
	Name  string
	Color chart.Color
}

var (
	fullSpeed = key{"at full speed", chart.SeriesColor(1)}
	slowed    = key{"slowed", chart.SeriesColor(0)}
	copied    = key{"a copy, or run again", chart.SeriesColor(3)}
	lost      = key{"lost with its host", chart.SeriesColor(4)}
)

// gantt is where and when one strategy ran a workflow's tasks.
type gantt struct {
	Strategy, Note string
	Keys           []key
	Chart          template.HTML
}

func drawGantt(strategy string, hosts []cluster.Host, totals *workflowsim.Totals) (g gantt, err error) {
	g = gantt{Strategy: strategy, Note: "A bar's height is its frequency, and a line is a transfer that arrives at its dot. Point at either for its figures."}
	ran := slices.Concat(totals.Placements, totals.Lost)
	lanes, laneOf := lanesOf(hosts, ran)
	var bars []chart.Bar
	for i, placed := range ran {
		kind := fullSpeed
		switch {
		case i >= len(totals.Placements):
			kind = lost
		case placed.Copy:
			kind = copied
		case placed.Frequency < 1:
			kind = slowed
		}
		if !slices.Contains(g.Keys, kind) {
			g.Keys = append(g.Keys, kind)
		}
		bars = append(bars, chart.Bar{
			Lane: laneOf[placed.Node], From: after(placed.Start), To: after(placed.End), Fill: placed.Frequency, Color: kind.Color, Label: placed.Task,
			Detail: fmt.Sprintf("%s on %s, %.1f to %.1f s, at frequency %g", placed.Task, placed.Node, placed.Start, placed.End, placed.Frequency),
		})
	}
	if len(totals.Transfers) > maxArrows {
		g.Note += fmt.Sprintf(" The longest %d of %d transfers are drawn.", maxArrows, len(totals.Transfers))
	}
	g.Chart, err = chart.Gantt("The schedule of "+strategy, lanes, bars, arrowsOf(totals.Transfers, laneOf))
	return g, err
}

func lanesOf(hosts []cluster.Host, ran []workflowsim.Placement) (lanes []string, laneOf map[string]int) {
	laneOf = map[string]int{}
	for _, placed := range ran {
		laneOf[placed.Node] = 0
	}
	for _, host := range hosts {
		if _, used := laneOf[host.Name]; used || len(hosts) <= maxIdleLanes {
			laneOf[host.Name] = len(lanes)
			lanes = append(lanes, host.Name)
		}
	}
	return lanes, laneOf
}

func arrowsOf(transfers []workflowsim.Transfer, laneOf map[string]int) (arrows []chart.Arrow) {
	longest := slices.SortedStableFunc(slices.Values(transfers), func(a, b workflowsim.Transfer) int { return cmp.Compare(b.End-b.Start, a.End-a.Start) })
	for _, t := range longest[:min(len(longest), maxArrows)] {
		if to, drawn := laneOf[t.To]; drawn {
			arrows = append(arrows, chart.Arrow{
				FromLane: laneOf[t.From], ToLane: to, From: after(t.Start), To: after(t.End),
				Detail: fmt.Sprintf("%s on %s to %s on %s, %.1f to %.1f s", t.Task, t.From, t.For, t.To, t.Start, t.End),
			})
		}
	}
	return arrows
}

func after(seconds float64) time.Duration { return knowledge.Seconds(seconds).Duration() }
