package calibrate

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/stat"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	curvePoints = 11 // at 0, 10 ... 100 % load
	maxFolds    = 10
)

// stiffnesses run from a curve that passes through every point to one that is all but straight.
var stiffnesses = [...]float64{1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1, 100}

// level is the samples at one load, to a tenth of a percent. Fitting their means gives the same
// curve as fitting them all, at a cost that does not grow with their number.
type level struct {
	Sample
	samples []Sample
}

// model gives the watts at a load.
type model func(load float64) float64

func modelOf(curve knowledge.Curve) model {
	return func(load float64) float64 { return float64(curve.At(load)) }
}

// levelsOf returns the levels by rising load.
func levelsOf(samples []Sample) (levels []level) {
	const finest = 1000
	var bins [finest + 1][]Sample
	for _, s := range samples {
		bin := &bins[int(math.Round(s.Load*finest))]
		*bin = append(*bin, s)
	}
	for _, bin := range bins {
		if len(bin) == 0 {
			continue
		}
		var sum Sample
		for _, s := range bin {
			sum.Load, sum.Watts = sum.Load+s.Load, sum.Watts+s.Watts
		}
		levels = append(levels, level{Sample{sum.Load / float64(len(bin)), sum.Watts / float64(len(bin))}, bin})
	}
	return levels
}

// folds splits the levels in several ways, so that each is held out once. The lowest and the highest
// never are, since a curve is not meant to be used beyond them. The two lists are valid only until the next split.
func folds(levels []level) iter.Seq2[[]level, []level] {
	return func(yield func(kept, held []level) bool) {
		count := min(len(levels)-2, maxFolds)
		var kept, held []level
		for fold := range count {
			kept, held = kept[:0], held[:0]
			for i, l := range levels {
				if i > 0 && i < len(levels)-1 && i%count == fold {
					held = append(held, l)
				} else {
					kept = append(kept, l)
				}
			}
			if !yield(kept, held) {
				return
			}
		}
	}
}

// holdOut shows each level to judge once, with a model fitted without it.
func holdOut(levels []level, fit func([]level) model, judge func(level, model)) {
	for kept, held := range folds(levels) {
		fitted := fit(kept)
		for _, l := range held {
			judge(l, fitted)
		}
	}
}

// fitCurve returns the curve whose stiffness best predicts the levels that it has not seen.
func fitCurve(levels []level) knowledge.Curve {
	var squares [len(stiffnesses)]float64
	for kept, held := range folds(levels) {
		measured := equationsOf(kept)
		for i, stiffness := range stiffnesses {
			watts := modelOf(measured.smooth(stiffness))
			for _, l := range held {
				miss := watts(l.Load) - l.Watts
				squares[i] += float64(len(l.samples)) * miss * miss
			}
		}
	}
	best := slices.Index(squares[:], slices.Min(squares[:]))
	return equationsOf(levels).smooth(stiffnesses[max(best, 0)]) // there is no best if the errors overflow
}

// bandWidth is how many neighbouring points of a curve one equation can tie together.
const bandWidth = 3

// equations are the normal equations of a least-squares fit of a curve's points.
type equations struct {
	// band holds each row of the symmetric matrix, from its diagonal on.
	band    [curvePoints * bandWidth]float64
	target  [curvePoints]float64
	samples float64
}

// equationsOf needs two levels or more.
func equationsOf(levels []level) (e equations) {
	for _, l := range levels {
		position := l.Load * (curvePoints - 1)
		below := min(int(position), curvePoints-2)
		above := position - float64(below)
		e.ask(float64(len(l.samples)), l.Watts, below, 1-above, above)
		e.samples += float64(len(l.samples))
	}
	return e
}

// ask adds the wish that some shares of the points from the first on add up to some watts.
func (e *equations) ask(weight, watts float64, first int, shares ...float64) {
	for i, a := range shares {
		e.target[first+i] += weight * a * watts
		for offset, b := range shares[i:] {
			e.band[(first+i)*bandWidth+offset] += weight * a * b
		}
	}
}

// smooth minimises the mean squared error plus stiffness times the squared bends. That penalty
// also carries the curve across loads that were not measured. It works on a copy of the equations.
func (e equations) smooth(stiffness float64) knowledge.Curve {
	for first := range curvePoints - 2 {
		e.ask(stiffness*e.samples, 0, first, 1, -2, 1)
	}
	matrix := blas64.SymmetricBand{Uplo: blas.Upper, N: curvePoints, K: bandWidth - 1, Stride: bandWidth, Data: e.band[:]}
	factor, _ := lapack64.Pbtrf(matrix) // two loads fix a line, and the penalty fixes the rest
	solution := blas64.General{Rows: curvePoints, Cols: 1, Stride: 1, Data: e.target[:]}
	lapack64.Pbtrs(factor, solution)

	curve, floor := make(knowledge.Curve, curvePoints), 0.0
	for i := range curve {
		floor = max(floor, solution.Data[i]) // more load never takes less power
		curve[i] = knowledge.Watts(math.Round(floor*10) / 10)
	}
	return curve
}

// fitLine is least squares, which is a stronger rival than a line from idle to full.
func fitLine(levels []level) model {
	var loads, watts, weights []float64
	for _, l := range levels {
		loads, watts, weights = append(loads, l.Load), append(watts, l.Watts), append(weights, float64(len(l.samples)))
	}
	idle, slope := stat.LinearRegression(loads, watts, weights, false)
	return func(load float64) float64 { return idle + slope*load }
}
