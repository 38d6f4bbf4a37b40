// Package typical says what a server draws that nobody has measured, from its cores and its age.
//
// The coefficients are fitted to the results of SPECpower_ssj2008, by SPEC and its submitters, as
// collected by Green Coding Solutions. The package's tests repeat the fit and measure its error.
package typical

import (
	"cmp"
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// FirstYear and LastYear bound the results behind the model. A year outside them counts as the nearest.
// RecentYear is the first of those that stand for a machine of unknown age. They go back that far
// because a server with few cores is more often an old one than a small new one.
const (
	FirstYear  = 2007
	RecentYear = 2009
	LastYear   = 2022
)

// LeastCores is the size of the smallest recent server among the results. A smaller host counts as that.
const LeastCores = 4

// UsualThreads is how many CPUs a scheduler is taken to count for each core.
const UsualThreads = 2

// A boot and a stop are slower than the 152 s and 6 s measured on Grid'5000's Taurus, since a host
// must also leave and join its scheduler.
const (
	BootSeconds knowledge.Seconds = 240
	StopSeconds knowledge.Seconds = 30
)

// The range of a boot is assumed: from a small server to one that tests much memory and loads its image.
const (
	QuickBootSeconds knowledge.Seconds = 120
	SlowBootSeconds  knowledge.Seconds = 600
)

// Machine is what is known of a server.
type Machine struct {
	// CPUs is what its scheduler counts: threads, unless ThreadsPerCore is 1.
	CPUs int
	// ThreadsPerCore and Year are 0 if unknown.
	ThreadsPerCore, Year int
	GPUs                 int
}

// Range is a figure under three power models. The low one leaves the least to save by switching off.
type Range[T any] struct{ Low, Middle, High T }

// OffWatts is what a BMC draws: Taurus's was measured at 9.75 W. GPUWatts is what an idle GPU
// draws. Their ranges are assumed.
var (
	OffWatts = Range[knowledge.Watts]{Low: 20, Middle: 10, High: 10}
	GPUWatts = Range[knowledge.Watts]{Low: 15, Middle: 40, High: 70}
)

// regression gives the logarithm of some watts as a weighted sum of the [terms] of a machine.
type regression struct {
	weights [4]float64
	// low and high are the 10th and the 95th percentile of what it misses by. They are lopsided
	// because machines at work have more memory, disks and cards than those built for a benchmark.
	low, high float64
}

// model has a regression for each figure of a result.
type model struct {
	// tunedIdle is SPECpower's active idle, for which vendors enable sleep states that few sites do.
	// idle is without those: the line through the 20 % and the 10 % load, continued to none.
	tunedIdle, idle, full regression
}

var (
	byCoresAndYear = model{
		tunedIdle: regression{[4]float64{3.896, 0.6611, -0.0836, 0.0191}, -0.374, 0.677},
		idle:      regression{[4]float64{4.2831, 0.7771, -0.0875, 0.0158}, -0.307, 0.587},
		full:      regression{[4]float64{5.6304, 0.7524, -0.0696, 0.0055}, -0.384, 0.487},
	}
	byCores = model{
		tunedIdle: regression{[4]float64{4.298, 0.3422}, -0.632, 0.823},
		idle:      regression{[4]float64{4.6276, 0.4688}, -0.536, 0.666},
		full:      regression{[4]float64{5.7754, 0.5453}, -0.577, 0.505},
	}
)

// terms are centred on a machine of 32 cores from 2016.
func terms(cores float64, year int) [4]float64 {
	years := float64(min(max(year, FirstYear), LastYear) - 2016)
	return [4]float64{1, math.Log(cores / 32), years, years * years}
}

func (r regression) watts(terms [4]float64) Range[knowledge.Watts] {
	var sum float64
	for i, term := range terms {
		sum += r.weights[i] * term
	}
	return Range[knowledge.Watts]{
		Low:    knowledge.Watts(math.Exp(sum + r.low)),
		Middle: knowledge.Watts(math.Exp(sum)),
		High:   knowledge.Watts(math.Exp(sum + r.high)),
	}
}

// Curves returns a machine's watts at idle and at full load. Its GPUs count as idle throughout.
func Curves(m Machine) Range[knowledge.Curve] {
	if m.Year == 0 {
		return byCores.curves(m)
	}
	return byCoresAndYear.curves(m)
}

func (model model) curves(m Machine) Range[knowledge.Curve] {
	cpus := float64(max(m.CPUs, LeastCores))
	cores := max(cpus/float64(cmp.Or(m.ThreadsPerCore, UsualThreads)), LeastCores)
	known := terms(cores, m.Year)
	idle, full := model.idle.watts(known), model.full.watts(known)
	idle.Low = min(idle.Low, model.tunedIdle.watts(known).Low)
	if m.ThreadsPerCore == 0 {
		wholeCores := terms(cpus, m.Year)
		idle.High = max(idle.High, model.idle.watts(wholeCores).Middle)
		full.High = max(full.High, model.full.watts(wholeCores).Middle)
	}
	gpus := knowledge.Watts(m.GPUs)
	return Range[knowledge.Curve]{
		Low:    line(idle.Low, full.Low, gpus*GPUWatts.Low),
		Middle: line(idle.Middle, full.Middle, gpus*GPUWatts.Middle),
		High:   line(idle.High, full.High, gpus*GPUWatts.High),
	}
}

func line(idle, full, added knowledge.Watts) knowledge.Curve {
	return knowledge.Curve{round(idle + added), round(max(idle, full) + added)}
}

func round(watts knowledge.Watts) knowledge.Watts { return knowledge.Watts(math.Round(float64(watts))) }

// Hardware returns a host that has only a power model: a curve, with the usual boot and stop. Off,
// it draws at most a quarter of its idle watts, as a small board has a small BMC or none.
func Hardware(curve knowledge.Curve, offWatts knowledge.Watts) knowledge.Hardware {
	idle, full := curve.At(0), curve.At(1)
	return knowledge.Hardware{
		Frequencies: []knowledge.Frequency{{Speed: 1, Curve: curve}},
		OffWatts:    min(offWatts, round(idle/4)),
		Boot:        knowledge.Transition{Duration: BootSeconds, Watts: round((idle + full) / 2)},
		Stop:        knowledge.Transition{Duration: StopSeconds, Watts: idle},
	}
}
