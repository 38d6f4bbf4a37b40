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
	excess, scale := d.Mean-capacity, logisticScale*d.Deviation()
	if math.Abs(float64(excess)) >= 20*float64(scale) { // the tail beyond is under a billionth
		return max(excess, 0)
	}
	return scale * knowledge.MIPS(math.Log1p(math.Exp(float64(excess/scale))))
}

// Deviations returns how many standard deviations above its mean demand goes for a share of the time.
func Deviations(share float64) float64 { return logisticScale * math.Log((1-share)/share) }
