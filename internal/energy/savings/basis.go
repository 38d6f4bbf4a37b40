package savings

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Basis says where a figure's watts come from.
type Basis string

// The bases.
const (
	Measured       Basis = "measured" // the host's meter, both when idle and when asleep
	Modelled       Basis = "modelled" // the host's hardware description
	PartlyModelled Basis = "partly modelled"
)

// Saving is what meters alone, or models alone, make of the sleep that they can speak for. The two
// overlap, so they are never added up. A [Summary] counts each hour once.
type Saving struct {
	Basis     Basis     `json:"basis"`
	Baseline  string    `json:"baseline"`
	Since     time.Time `json:"since"`
	HostHours float64   `json:"host_hours"`
	KWh       float64   `json:"kwh"`
	// Money and CO2 cover the time for which a tariff gave a price or carbon, and are nil if none did.
	Money *float64 `json:"money,omitempty"`
	CO2   *float64 `json:"co2_kg,omitempty"`
}

func (s *Saving) add(energy knowledge.Joules, span time.Duration, rate knowledge.Period) {
	s.HostHours += span.Hours()
	s.KWh += energy.KWh()
	s.Money = plus(s.Money, energy.KWh(), rate.Price)
	s.CO2 = plus(s.CO2, energy.KWh(), rate.Carbon/1000)
}

// plus adds some kWh at a rate to a total, which may be nil. It returns a new pointer, since earlier copies
// of the saving share the old one.
func plus(total *float64, kWh, rate float64) *float64 {
	switch {
	case rate == 0:
		return total
	case total == nil:
		return new(kWh * rate)
	default:
		return new(*total + kWh*rate)
	}
}

// List returns the savings by basis that cover any time at all.
func (s *Savings) List() []Saving {
	return slices.DeleteFunc([]Saving{s.Measured, s.Modelled}, func(s Saving) bool { return s.HostHours == 0 })
}

func (s *Savings) countByBasis(view *knowledge.View, host *knowledge.Host, from, to time.Time, rate knowledge.Period) {
	span := to.Sub(from)
	reading := offDraw(view, host, to)
	if idle := s.Idle[host.Name]; idle > 0 && reading.Sources == Meters {
		s.Measured.add((idle - reading.Watts).For(knowledge.SecondsOf(span)), span, rate)
	}
	if host.Hardware != nil && isAsleep(host) {
		saved := (modelDraw(host, knowledge.HostOn, 0) - host.Hardware.OffWatts).For(knowledge.SecondsOf(span))
		if !s.Charged[host.Name] {
			saved -= switchingCost(host)
		}
		s.Modelled.add(saved, span, rate)
	}
}
