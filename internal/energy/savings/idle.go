package savings

import (
	"maps"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// idlePercent is the load below which an empty host's reading is its idle draw.
const idlePercent = 5

// maxIdleWatts is more than a host draws while it is idle or off, and less than what a meter says
// when it has no reading, such as 6553.5 or 65535.
const maxIdleWatts knowledge.Watts = 5000

// isPlausibleIdleOrOff reports whether a host could draw some watts while it is idle or off. A model may
// allow more than [maxIdleWatts].
func isPlausibleIdleOrOff(host *knowledge.Host, watts knowledge.Watts) bool {
	most := maxIdleWatts
	if host.Hardware != nil {
		most = max(most, host.Hardware.Frequency(1).Curve.At(1))
	}
	return watts > 0 && watts <= most
}

// noteIdleDraws keeps the readings of hosts that are on with nothing to do. All of a host's next
// sleep is set against that one reading, so it must not be from the time of its last work.
func (s *Savings) noteIdleDraws(view *knowledge.View, now time.Time) {
	for host := range view.Hosts() {
		if host.State != knowledge.HostOn || host.Sleep != "" {
			continue
		}
		load, _ := view.Load(host.Name)
		if load.Percent >= idlePercent || view.Occupancy(host.Name) != (knowledge.Occupancy{}) {
			s.busy[host.Name] = now
			continue
		}
		power := view.Power(host.Name)
		// A sample at the very moment of waking is left out, since it is a mean over the sleep before it.
		metered := isPlausibleIdleOrOff(host, power.Watts) && power.Time.After(host.Since)
		whileIdle := power.Time.After(s.busy[host.Name]) || power.Time.Equal(load.Time)
		if metered && whileIdle {
			s.Idle[host.Name] = power.Watts
		}
	}
	maps.DeleteFunc(s.Idle, func(name string, _ knowledge.Watts) bool { return view.Host(name) == nil })
	maps.DeleteFunc(s.busy, func(name string, _ time.Time) bool { return view.Host(name) == nil })
}
