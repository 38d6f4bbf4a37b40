package simbridge

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// Demand is a forecast of the computing power that will be wanted.
type Demand struct {
	Mean knowledge.MIPS
	// Variance is in MIPS squared. Tasks are taken to vary independently, so variances add.
	Variance float64
}

// Plus returns the demand of both together.
func (d Demand) Plus(other Demand) Demand {
	return Demand{d.Mean + other.Mean, d.Variance + other.Variance}
}

// Minus returns the demand without a part of it.
func (d Demand) Minus(part Demand) Demand {
	return Demand{max(d.Mean-part.Mean, 0), max(d.Variance-part.Variance, 0)}
}

// Deviation returns the standard deviation.
func (d Demand) Deviation() knowledge.MIPS { return knowledge.MIPS(math.Sqrt(d.Variance)) }

// logisticScale turns a standard deviation into the scale of a logistic distribution.
const logisticScale = 0.5513288954217921 // √3/π

// Above returns the mean demand beyond a capacity. It takes demand to be logistic, because real
// loads burst further than a normal distribution allows.
func (d Demand) Above(capacity knowledge.MIPS) knowledge.MIPS {
	return above(d.Mean-capacity, d.Deviation())
}

// On returns what the demand costs on a host. Power is taken a deviation either side of the mean,
// so that a kink in a measured curve does not look like a saving.
func (d Demand) On(capacity knowledge.MIPS, curve knowledge.Curve) Rate {
	deviation, perMIPS := d.Deviation(), 1/float64(capacity)
	spread := min(deviation, d.Mean)
	watts := curve.At(float64(d.Mean-spread)*perMIPS) + curve.At(float64(d.Mean+spread)*perMIPS)
	return Rate{watts / 2, above(d.Mean-capacity, deviation)}
}

// tail tabulates log(1 + exp(-x)), which would otherwise take most of a planner's time. Beyond the
// table it is under a billionth.
var tail = func() (table [tailEnd*tailSteps + 1]float64) {
	for i := range table {
		table[i] = math.Log1p(math.Exp(-float64(i) / tailSteps))
	}
	return table
}()

const tailEnd, tailSteps = 21, 64

func above(excess, deviation knowledge.MIPS) knowledge.MIPS {
	distance, scale := math.Abs(float64(excess)), logisticScale*float64(deviation)
	if distance >= (tailEnd-1)*scale {
		return max(excess, 0)
	}
	position := tailSteps * distance / scale
	i := int(position)
	return max(excess, 0) + knowledge.MIPS(scale*(tail[i]+(tail[i+1]-tail[i])*(position-float64(i))))
}

// Deviations returns how many standard deviations above its mean demand goes for a share of the time.
func Deviations(share float64) float64 { return logisticScale * math.Log((1-share)/share) }
