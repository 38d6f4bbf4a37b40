package site

import (
	"math"

	"github.com/mapek-project/mapek/internal/energy/calibrate"
	"github.com/mapek-project/mapek/internal/energy/typical"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// meterError is the least share by which readings are doubted. BMCs promise about that.
	meterError = 0.05
	// nearIdle is the highest load at which a reading says what an idle host draws.
	nearIdle = 0.1
	// leastSpan is the range of load that readings must cover to give a curve's slope.
	leastSpan = 0.3
	// supplyLoss is what the power supply and the fans add to each watt of the processors.
	supplyLoss = 0.1
	// mostHostsInOne is how many times larger than a [HostGuessed] the real hosts may be.
	mostHostsInOne = 4
)

// basis says where a type's watts come from.
type basis uint8

const (
	modelled basis = iota // no readings
	risen                 // the model at idle, and what readings of the processors add under load
	anchored              // the model, moved to pass through readings that give no curve
	fitted                // a curve through the readings
)

// power is what the hosts of one type draw.
type power struct {
	curves typical.Range[knowledge.Curve]
	basis  basis
	// readings counts those that were used, and dropped those that cannot be real.
	readings, dropped int
	// lowestLoad and highestLoad bound the loads of the readings.
	lowestLoad, highestLoad float64
}

func (p power) lowHardware() knowledge.Hardware {
	hardware := typical.Hardware(p.curves.Low, typical.OffWatts.Low)
	hardware.Boot.Duration = typical.SlowBootSeconds
	return hardware
}

func (p power) middleHardware() knowledge.Hardware {
	return typical.Hardware(p.curves.Middle, typical.OffWatts.Middle)
}

func (p power) highHardware() knowledge.Hardware {
	hardware := typical.Hardware(p.curves.High, typical.OffWatts.High)
	hardware.Boot.Duration = typical.QuickBootSeconds
	return hardware
}

// modelCurves returns what the model says, over all the sizes that the real hosts may have.
func (t hostType) modelCurves() typical.Range[knowledge.Curve] {
	curves := typical.Curves(t.Machine)
	switch t.guess {
	case SizeKnown:
	case SizeGuessed:
		smaller, larger := t.Machine, t.Machine
		smaller.CPUs /= 2
		larger.CPUs *= 2
		curves.Low = typical.Curves(smaller).Low
		curves.High = typical.Curves(larger).High
	case HostGuessed:
		larger := t.Machine
		larger.CPUs *= mostHostsInOne
		larger.GPUs *= mostHostsInOne
		curves.Low = typical.Curves(larger).Low
		for i, watts := range curves.Low {
			curves.Low[i] = tenths(watts / mostHostsInOne)
		}
	}
	return curves
}

func powerOf(model typical.Range[knowledge.Curve], readings []calibrate.Sample) power {
	samples := calibrate.Plausible(readings)
	p := power{curves: model, readings: len(samples), dropped: len(readings) - len(samples)}
	if len(samples) == 0 {
		return p
	}
	p.lowestLoad, p.highestLoad = loadsOf(samples)
	moved := []knowledge.Curve{
		anchor(p.curves.Middle, samples), anchor(p.curves.Low, samples), anchor(p.curves.High, samples),
	}
	report, err := calibrate.Calibrate([]calibrate.Host{{Samples: samples}})
	if err != nil || p.highestLoad-p.lowestLoad < leastSpan {
		p.basis = anchored
		p.curves = around(moved[0], meterError, moved)
		return p
	}
	fit := report.Hosts[0]
	if p.lowestLoad <= nearIdle {
		moved = nil // the readings say what matters most, and need no second opinion
	}
	p.basis = fitted
	p.curves = around(fit.Watts, min(max(fit.Curve.MeanPercent/100, meterError), 0.5), moved)
	return p
}

func loadsOf(samples []calibrate.Sample) (lowest, highest float64) {
	lowest = 1
	for _, s := range samples {
		lowest = min(lowest, s.Load)
		highest = max(highest, s.Load)
	}
	return lowest, highest
}

// takeRise replaces what the model adds from idle to full load by what the processors were seen to.
func (p *power) takeRise(readings []calibrate.Sample) {
	samples := calibrate.Plausible(readings)
	lowest, highest := loadsOf(samples)
	report, err := calibrate.Calibrate([]calibrate.Host{{Samples: samples}})
	if err != nil || highest-lowest < leastSpan {
		return
	}
	processors := report.Hosts[0].Watts
	rise := func(model knowledge.Curve) (curve knowledge.Curve) {
		for _, point := range processors {
			curve = append(curve, tenths(model[0]+(point-processors[0])*(1+supplyLoss)))
		}
		return curve
	}
	*p = power{
		curves: typical.Range[knowledge.Curve]{
			Low: rise(p.curves.Low), Middle: rise(p.curves.Middle), High: rise(p.curves.High),
		},
		basis: risen, readings: len(samples), dropped: len(readings) - len(samples),
		lowestLoad: lowest, highestLoad: highest,
	}
}

// anchor moves a curve to pass through the mean of some readings. Near idle it is shifted, since
// idle watts say little of what work adds. Elsewhere it is scaled, which keeps idle above 0.
func anchor(curve knowledge.Curve, samples []calibrate.Sample) knowledge.Curve {
	var load, watts float64
	for _, s := range samples {
		load += s.Load / float64(len(samples))
		watts += s.Watts / float64(len(samples))
	}
	read, expected := knowledge.Watts(watts), curve.At(load)
	moved := make(knowledge.Curve, len(curve))
	for i, point := range curve {
		if shifted := point + read - expected; load <= nearIdle && curve[0]+read > expected {
			moved[i] = tenths(shifted)
		} else {
			moved[i] = tenths(point * read / expected)
		}
	}
	return moved
}

// around returns a range that holds a curve and some others, each give or take a share.
func around(middle knowledge.Curve, share float64, others []knowledge.Curve) typical.Range[knowledge.Curve] {
	curves := typical.Range[knowledge.Curve]{Middle: middle}
	for i, point := range middle {
		low, high := point, point
		for _, other := range others {
			watts := other.At(float64(i) / float64(len(middle)-1))
			low = min(low, watts)
			high = max(high, watts)
		}
		curves.Low = append(curves.Low, tenths(low*knowledge.Watts(1-share)))
		curves.High = append(curves.High, tenths(high*knowledge.Watts(1+share)))
	}
	return curves
}

func tenths(watts knowledge.Watts) knowledge.Watts {
	return knowledge.Watts(math.Round(10*float64(watts)) / 10)
}
