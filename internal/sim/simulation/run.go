package simulation

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

// Result is a finished run.
type Result struct {
	// Totals are the keys of --json, and Figures the same by key.
	Totals  any
	Figures Figures
	Limits  LimitsSource
	// Length is how long it ran, on the simulated clock.
	Length time.Duration
	// History is empty unless the run was asked to keep it.
	History []Span
	// Warnings name the work that was given up.
	Warnings []string

	// unmanaged simulates the totals of [Baseline]. It is nil for a kind that has none.
	unmanaged func() any
}

// MarshalJSON returns what --json prints: the totals in their own order, and then the limits.
func (r *Result) MarshalJSON() ([]byte, error) {
	totals, err := json.Marshal(r.Totals)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(bytes.TrimSuffix(totals, []byte("}")), `,"limits":%q}`, r.Limits), nil
}

// Baseline is the name of the same run with nobody managing the cluster.
const Baseline = "all hosts always on"

// Unmanaged simulates the figures of [Baseline], or returns nil if the kind of workload has none.
func (r *Result) Unmanaged() (Figures, error) {
	if r.unmanaged == nil {
		return nil, nil
	}
	return figuresOf(r.unmanaged())
}

// Release lets go of the simulated cluster, which only [Result.Unmanaged] needs.
func (r *Result) Release() { r.unmanaged = nil }

// Run is a simulation that is ready to begin.
type Run struct {
	// End may be a guess.
	Start, End time.Time

	world   world
	options loop.Options
	limits  LimitsSource
	prices  tariff.Matched
}

// scorer is a world that reads part of its score from strategies of its own.
type scorer interface {
	strategies() map[string]func() planner.Strategy
}

// Prepare sets the cluster up for a strategy. Actions, unless it is nil, gets the actions as CSV.
func (s *Scenario) Prepare(strategy Strategy, actions io.Writer) (*Run, error) {
	if goal := strategy.minimizes(); s.lacksSeriesFor(goal) {
		return nil, fmt.Errorf("to minimize %s, give --prices FILE with a column for it", goal)
	}
	if actions != nil && s.Kind != usageTraces && s.Kind != pods {
		return nil, fmt.Errorf("--actions is for usage traces and pods; for %s, --decisions lists every action",
			s.Kind.Name)
	}
	spec := s.Cluster
	if governor := cmp.Or(s.governor, strategy.governor); governor != "" {
		var err error
		spec, err = spec.WithGovernor(governor)
		if err != nil {
			return nil, err
		}
	}
	clock := s.clockFor(strategy)
	world, err := s.begin(setup{spec, fleet.Options{Start: clock.start, Tariff: clock.prices.Tariff}, actions})
	if err != nil {
		return nil, err
	}
	limits := s.limits.of(strategy)
	run := &Run{Start: clock.start, End: world.End(), world: world, limits: limits.Source, prices: clock.prices}
	run.options = loop.Options{Rules: strategy.Rules, Safety: limits.Safety}
	if own, ok := world.(scorer); ok {
		run.options.Strategies = own.strategies()
	}
	return run, nil
}

// lacksSeriesFor reports whether there is nothing to minimize, which a strategy would pass over in silence.
func (s *Scenario) lacksSeriesFor(goal string) bool {
	return (goal == "cost" || goal == "carbon") && !slices.ContainsFunc(s.common.prices.Tariff, func(p knowledge.Period) bool {
		return goal == "cost" && p.Price != 0 || goal == "carbon" && p.Carbon != 0
	})
}

// StopAfter ends the run early, unless it is over by then.
func (r *Run) StopAfter(length time.Duration) {
	r.End = r.Start.Add(length)
	r.world = cutShort{r.world, r.End}
}

// cutShort is a world whose run is over at a time.
type cutShort struct {
	world
	end time.Time
}

func (c cutShort) End() time.Time { return c.end }

func (c cutShort) Next() (time.Time, bool) {
	next, running := c.world.Next()
	if next.After(c.end) {
		next = c.end
	}
	return next, running && c.Now().Before(c.end)
}

// KeepHistory has the result say how power and the number of hosts changed. It alters no decision.
func (r *Run) KeepHistory() { r.world = newHistory(r.world) }

// maxDeclined bounds the reasons of declined plans that a run keeps: the first ones and the last.
const maxDeclined = 100

// Finish runs the loop to the end. OnRecord, unless it is nil, sees the whole log.
func (r *Run) Finish(ctx context.Context, onRecord func(knowledge.Record) error) (*Result, error) {
	var declined []string
	r.options.OnRecord = func(record knowledge.Record) error {
		if plan, ok := record.Body.(*knowledge.Plan); ok && plan.State == knowledge.Declined {
			declined = append(declined[:min(len(declined), maxDeclined-1)], plan.Reason)
		}
		if onRecord == nil {
			return nil
		}
		return onRecord(record)
	}
	stopped := loop.Simulate(ctx, r.options, r.world)
	return r.score(stopped, declined)
}

// FinishUnattended runs the cluster to the end with no loop, so that every host stays on. It is for
// work that the cluster places itself.
func (r *Run) FinishUnattended(ctx context.Context) (*Result, error) {
	for next, running := r.world.Next(); running && ctx.Err() == nil; next, running = r.world.Next() {
		r.world.Advance(next)
	}
	return r.score(ctx.Err(), nil)
}

func (r *Run) score(stopped error, declined []string) (*Result, error) {
	result, err := r.world.finish(declined)
	if err := cmp.Or(stopped, err); err != nil { // a run that stopped is unfinished, which is no news
		return nil, err
	}
	result.Limits = r.limits
	result.Length = r.world.Now().Sub(r.Start)
	result.Warnings = append(result.Warnings, r.prices.Overrun(r.world.Now())...)
	if result.Figures == nil {
		result.Figures, err = figuresOf(result.Totals)
	}
	return result, err
}

// Summary returns a result for people, a figure on each line.
func (k *Kind) Summary(result *Result) (string, error) {
	unmanaged, err := result.Unmanaged()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	line := func(label, rest string) { fmt.Fprintf(&text, "%-12s %s\n", label, strings.TrimSpace(rest)) }
	for _, metric := range k.shown(result.Figures) {
		line(metric.Label, metric.Quantity(result.Figures)+" "+metric.Note)
		if metric == energy && unmanaged != nil {
			line("saved", saving(result.Figures, unmanaged))
		}
	}
	line("limits", result.Limits.String()+" "+result.Limits.note())
	return text.String(), nil
}

// maxUnservedForSaving is how many points more of the demand than [Baseline] a run may leave
// unserved, and still be said to save energy.
const maxUnservedForSaving = 5

// saving compares a run's energy with the baseline's, unless the run did much less of the work.
func saving(run, unmanaged Figures) string {
	if run[unserved.Key]-unmanaged[unserved.Key] > maxUnservedForSaving {
		return fmt.Sprintf("nothing is claimed: %q takes %s, but leaves only %s unserved",
			Baseline, energy.Quantity(unmanaged), unserved.Quantity(unmanaged))
	}
	saved := Figures{energy.Key: unmanaged[energy.Key] - run[energy.Key]}
	return fmt.Sprintf("%s against %q, which takes %s", energy.Quantity(saved), Baseline, energy.Format(unmanaged))
}
