package savings

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Sources says where the watts in a sum over hosts come from.
type Sources uint8

// The sources, which combine.
const (
	Meters Sources = 1 << iota
	Models
)

func (s Sources) String() string {
	return string(map[Sources]Basis{Meters: Measured, Models: Modelled, Meters | Models: PartlyModelled}[s])
}

// Sum is power, added up over hosts.
type Sum struct {
	Watts   knowledge.Watts `json:"watts"`
	Sources Sources         `json:"sources"`
}

func (s Sum) plus(other Sum) Sum { return Sum{s.Watts + other.Watts, s.Sources | other.Sources} }

// Draw is what the cluster draws, and what it would under the [Baseline].
type Draw struct {
	Actual   Sum `json:"actual"`
	Baseline Sum `json:"baseline"`
	// Unknown counts the hosts that are in neither sum, as no meter or model speaks for them.
	Unknown int `json:"unknown,omitempty"`
}

// Draw returns the present one.
func (s *Savings) Draw(view *knowledge.View, now time.Time) (draw Draw) {
	for host := range view.Hosts() {
		actual := HostDraw(view, host, now)
		baseline := actual
		if isOffToSave(host) {
			baseline = s.idleDraw(host)
		}
		if actual.Sources == 0 || baseline.Sources == 0 {
			draw.Unknown++
			continue
		}
		draw.Actual = draw.Actual.plus(actual)
		draw.Baseline = draw.Baseline.plus(baseline)
	}
	return draw
}

func (s *Savings) idleDraw(host *knowledge.Host) Sum {
	if idle := s.Idle[host.Name]; idle > 0 {
		return Sum{idle, Meters}
	}
	if host.Hardware == nil {
		return Sum{}
	}
	return Sum{modelDraw(host, knowledge.HostOn, 0), Models}
}

// offDraw returns what the meter of a host that is off has read since or, failing that, its model.
// A sample at the very moment of the change is a mean over the time before it.
func offDraw(view *knowledge.View, host *knowledge.Host, now time.Time) Sum {
	power := view.Power(host.Name)
	recent := power.Time.After(host.Since) && now.Sub(power.Time) <= knowledge.SampleLife
	if recent && isPlausibleIdleOrOff(host, power.Watts) {
		return Sum{power.Watts, Meters}
	}
	if host.Hardware == nil {
		return Sum{}
	}
	return Sum{host.Hardware.OffWatts, Models}
}

// HostDraw returns what a host's meter says or, failing that, its model. It is zero if neither can.
func HostDraw(view *knowledge.View, host *knowledge.Host, now time.Time) Sum {
	power := view.Power(host.Name)
	if power.Watts > 0 && !power.Time.Before(host.Since) && now.Sub(power.Time) <= knowledge.SampleLife {
		return Sum{power.Watts, Meters}
	}
	if host.Hardware == nil {
		return Sum{}
	}
	switch host.State {
	case knowledge.HostOff, knowledge.HostBooting, knowledge.HostStopping:
		return Sum{modelDraw(host, host.State, 0), Models}
	case knowledge.HostOn:
		if percent, known := HostLoad(view, host, now); known || view.Occupancy(host.Name).Tasks == 0 {
			return Sum{modelDraw(host, host.State, percent), Models}
		}
	}
	return Sum{}
}

// HostLoad returns a running host's recent load or, without one, the share of its cores that jobs hold.
func HostLoad(view *knowledge.View, host *knowledge.Host, now time.Time) (percent float64, known bool) {
	if host.State != knowledge.HostOn {
		return 0, false
	}
	if load, recent := view.Standing(host, now).Load(); recent {
		return load.Percent, true
	}
	if cores := view.Occupancy(host.Name).Cores; cores > 0 && host.Hardware != nil {
		return 100 * float64(cores) / float64(host.Hardware.Cores), true
	}
	return 0, false
}
