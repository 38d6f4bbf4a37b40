package console

import (
	"context"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/wouldsave"
	"github.com/mapek-project/mapek/knowledge"
)

// Estimate works out now and then what acting would have saved, until the context ends.
func (c *Console) Estimate(ctx context.Context) { c.estimator.Run(ctx, c.live) }

// Cluster returns the hosts that the loop knows, as a cluster to simulate.
func (c *Console) Cluster() *wouldsave.ClusterFile {
	var hosts []*knowledge.Host
	c.live.Inspect(func(view *knowledge.View) { hosts = slices.Collect(view.Hosts()) })
	return wouldsave.ClusterFileOf(hosts)
}

func (p page) estimate(e *wouldsave.Estimate) {
	const label = "would save"
	if e.Figures == nil {
		p.field(label, "no estimate: %s", e.Lacking)
		return
	}
	p.field(label, "%s: %.3f of %.3f kWh, %s, %s, against %q", e.Basis, e.KWh, e.BaselineKWh,
		figure(e.Money, "%.2f in money", "no price known"), figure(e.CO2, "%.3f kg CO2", "no CO2 known"), e.Baseline)
	p.field("", "on %s, from %s to %s, %s", humantext.Count(e.Hosts, "host"),
		clock(e.From.Truncate(time.Minute)), clock(e.To.Truncate(time.Minute)), e.Limits.Describe())
	service := figure(e.UnservedPercent, "%+.2f %% of demand unserved", "") + figure(e.Wait, "%+.0f s of waiting for the average job", "")
	p.field("", "at a cost of %s, %s and %s", service,
		humantext.Count(e.Boots, "boot"), humantext.Count(e.Moves, "move"))
	if e.KeptOn > 0 {
		p.field("", "%s left on, as drained or not on for part of that time", humantext.Count(e.KeptOn, "host"))
	}
	if e.Assumed > 0 {
		p.field("", "the watts of %s are a guess: give power_models in the config", humantext.Count(e.Assumed, "host"))
	}
}
