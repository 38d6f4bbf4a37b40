package savings

import (
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// modelDraw returns what a host's model gives for a state, at a load in percent of its capacity at full speed.
func modelDraw(host *knowledge.Host, state knowledge.HostState, percent float64) knowledge.Watts {
	step := host.Hardware.Frequency(host.Speed)
	return host.Hardware.Draw(state, step, percent/100/step.Speed)
}

// switchingCost returns what a host's stop and boot take, by its model, beyond idling for as long.
func switchingCost(host *knowledge.Host) knowledge.Joules {
	model := host.Hardware
	idle := modelDraw(host, knowledge.HostOn, 0)
	return model.Stop.Energy() + model.Boot.Energy() - idle.For(model.Stop.Duration+model.Boot.Duration)
}

// ModelError returns how far the power models, on which every prediction rests, are from the
// running hosts' meters, as a share of what those read. It is nil if no host has both.
func ModelError(view *knowledge.View, now time.Time) *float64 {
	var off, read float64
	for host := range view.Hosts() {
		load, _ := view.Load(host.Name)
		power := view.Power(host.Name)
		stale := max(now.Sub(load.Time), now.Sub(power.Time)) > knowledge.SampleLife
		if host.State != knowledge.HostOn || host.Hardware == nil || stale {
			continue
		}
		off += math.Abs(float64(modelDraw(host, host.State, load.Percent) - power.Watts))
		read += float64(power.Watts)
	}
	if read == 0 {
		return nil
	}
	return new(off / read)
}
