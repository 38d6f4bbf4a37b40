// Package meterfit corrects a host's power model by the readings of its meters, as they come.
package meterfit

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// minReadings must have come before a model is corrected.
	minReadings = 10
	// memory is about how many of the latest readings count, since older ones fade.
	memory = 3000
	// stiffness is the weight of the model's own slope: that of one reading this far from the usual
	// load, as a share of the model's range. It decides where the load never varies.
	stiffness = 0.3
	// tolerance is the share by which the model must be off before the loop is told of a new one.
	tolerance = 0.03
)

// Fit corrects a host's power model by its meters: watts = level + slope × (model − its idle).
// That keeps the shape of a curve, which a few loads could not give.
type Fit struct {
	// base is the model before correction.
	base   *knowledge.Hardware
	learnt knowledge.Calibration
	// checkpoint is what was last handed out to be kept, and unsaved counts the readings since.
	checkpoint *knowledge.Calibration
	unsaved    int
}

// Reading is what a meter says of its host. A zero field is unknown.
type Reading struct {
	Power knowledge.HostState
	// Watts is what the whole host draws, and PartWatts what only its processors and memory do.
	Watts, PartWatts knowledge.Watts
}

// Learn takes a reading of a host as it was last described.
func (f *Fit) Learn(host knowledge.HostFact, reading Reading, percent float64, loaded bool) {
	const keep = 1 - 1.0/memory
	c := &f.learnt
	switch {
	case f.base == nil:
	case host.State == knowledge.HostOff && reading.Power == knowledge.HostOff:
		c.OffWeight = keep*c.OffWeight + 1
		c.OffSum = keep*c.OffSum + float64(reading.Watts)
		f.unsaved++
	case host.State == knowledge.HostOn && reading.Power != knowledge.HostOff && loaded:
		if partial := reading.Watts == 0; partial != c.Partial {
			if partial && c.Weight > 0 {
				return // its BMC has missed a reading
			}
			*c = knowledge.Calibration{Model: c.Model, Partial: partial}
		}
		step := f.base.Frequency(1)
		if host.Speed != 0 {
			step = f.base.Frequency(host.Speed)
		}
		x := float64(step.Curve.At(percent/100/step.Speed)) - f.idle()
		y := float64(max(reading.Watts, reading.PartWatts))
		c.Weight = keep*c.Weight + 1
		c.X, c.Y = keep*c.X+x, keep*c.Y+y
		c.XX, c.XY = keep*c.XX+x*x, keep*c.XY+x*y
		f.unsaved++
	}
}

func (f *Fit) idle() float64 { return float64(f.base.Frequency(1).Curve.At(0)) }

// Correct changes a model to fit the readings, and reports whether there were enough.
func (f *Fit) Correct(hardware *knowledge.Hardware) bool {
	f.setBase(hardware)
	c := &f.learnt
	if off := c.OffSum / c.OffWeight; c.OffWeight >= minReadings-1 && math.Abs(off-c.Off) > max(1, tolerance*off) {
		c.Off = math.Round(off)
	}
	if c.Off != 0 {
		hardware.OffWatts = knowledge.Watts(c.Off)
	}
	if !Corrects(c) {
		return false
	}
	f.solve()
	hardware.Frequencies = make([]knowledge.Frequency, len(f.base.Frequencies))
	for i, step := range f.base.Frequencies {
		hardware.Frequencies[i] = knowledge.Frequency{Speed: step.Speed, Curve: make(knowledge.Curve, len(step.Curve))}
		for j, watts := range step.Curve {
			fitted := c.Level + c.Slope*(float64(watts)-f.idle())
			hardware.Frequencies[i].Curve[j] = knowledge.Watts(max(math.Round(fitted), 0))
		}
	}
	return true
}

// Corrects reports whether a calibration, which may be nil, has enough readings to correct a power curve.
func Corrects(c *knowledge.Calibration) bool {
	return c != nil && c.Weight >= minReadings-1 // the weight is a little under the count, since readings fade
}

func (f *Fit) solve() {
	c := &f.learnt
	span := float64(f.base.Frequency(1).Curve.At(1)) - f.idle()
	prior := max(stiffness*span*stiffness*span, 1)
	slope := max((c.XY-c.X*c.Y/c.Weight+prior)/(max(c.XX-c.X*c.X/c.Weight, 0)+prior), 0)
	level := (c.Y - slope*c.X) / c.Weight
	if c.Partial {
		level = f.idle()
	}
	full, before := level+slope*span, c.Level+c.Slope*span
	if math.Abs(level-c.Level) > tolerance*level || math.Abs(full-before) > tolerance*full {
		c.Level, c.Slope = level, slope
	}
}
