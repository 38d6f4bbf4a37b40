package calibrate

import (
	"math"
	"slices"
)

const (
	// neighbours is how many measured loads on each side say what a reading should be.
	neighbours = 5
	// minAgreeing is how many readings at the lowest or highest load are trusted over their neighbours.
	minAgreeing = 3
	// A reading is an outlier if it is outlierFactor times more or less than its neighbours on both sides,
	// and further from them than outlierScatter times the host's median scatter: six standard deviations.
	outlierFactor  = 1.5
	outlierScatter = 9
	// With neighbours on one side only, the factor is endFactor, plus endSlope for each whole
	// range of load that lies between them. Power can fall steeply towards idle.
	endFactor = 3
	endSlope  = 20
)

// sentinels are what a meter's register holds when it has no reading: all ones, or the largest
// signed number, in 16 bits, and the first as tenths of a watt. Wider registers exceed maxWatts.
var sentinels = []float64{65535, 65534, 32767, 32768, 6553.5}

func isSentinel(watts float64) bool {
	return watts > maxWatts || slices.Contains(sentinels, watts)
}

// band is the samples within one percent of load.
type band struct {
	load, median float64
	count        int
}

// expectation is what the neighbouring bands say of the readings in one.
type expectation struct {
	// low and high are the medians of the two sides, in either order, or twice that of the only side.
	low, high float64
	factor    float64
}

// withoutOutliers returns the samples that a machine could have drawn, and those that it could not.
// It relies only on power changing gradually with load, and assumes no shape of curve.
func withoutOutliers(samples []Sample) (kept, outliers []Sample) {
	expected := expectations(samples)
	if expected == nil {
		return samples, nil
	}
	scatter := make([]float64, len(samples))
	for i, s := range samples {
		e := expected[percentOf(s)]
		scatter[i] = math.Abs(math.Log(s.Watts / math.Sqrt(e.low*e.high)))
	}
	noise := math.Exp(outlierScatter * median(scatter))
	for _, s := range samples {
		e := expected[percentOf(s)]
		factor := max(e.factor, noise)
		if s.Watts > e.high*factor || s.Watts < e.low/factor {
			outliers = append(outliers, s)
		} else {
			kept = append(kept, s)
		}
	}
	return kept, outliers
}

func percentOf(s Sample) int { return int(math.Round(100 * s.Load)) }

// expectations are by percent of load, or nil if too few loads were measured to outvote a reading.
func expectations(samples []Sample) []expectation {
	var watts [101][]float64
	for _, s := range samples {
		watts[percentOf(s)] = append(watts[percentOf(s)], s.Watts)
	}
	var bands []band
	for percent, readings := range watts {
		if len(readings) > 0 {
			bands = append(bands, band{float64(percent) / 100, median(readings), len(readings)})
		}
	}
	if len(bands) < minLevels || len(samples) <= minLevels {
		return nil
	}
	expected := make([]expectation, len(watts))
	for i, own := range bands {
		below, above := bands[max(i-neighbours, 0):i], bands[i+1:min(i+1+neighbours, len(bands))]
		expected[percentOf(Sample{Load: own.load})] = expect(own, below, above)
	}
	return expected
}

func expect(own band, below, above []band) expectation {
	if len(below) > 0 && len(above) > 0 {
		left, right := typical(below), typical(above)
		return expectation{min(left, right), max(left, right), outlierFactor}
	}
	side := slices.Concat(below, above)
	watts := typical(side)
	distance := math.Abs(side[len(side)/2].load - own.load)
	factor := endFactor + endSlope*distance
	if own.count >= minAgreeing && own.median < watts*factor*endFactor && own.median > watts/factor/endFactor {
		return expectation{min(own.median, watts), max(own.median, watts), outlierFactor}
	}
	return expectation{watts, watts, factor}
}

// typical returns the median of some bands' medians.
func typical(bands []band) float64 {
	medians := make([]float64, len(bands))
	for i, b := range bands {
		medians[i] = b.median
	}
	return median(medians)
}

// median sorts the numbers, and of two in the middle returns the lower, since outliers are mostly high.
func median(numbers []float64) float64 {
	slices.Sort(numbers)
	return numbers[(len(numbers)-1)/2]
}

// Plausible returns the samples that a machine could have drawn, as [Read] keeps those of a file.
// A load above 1, such as a load average can give, counts as full.
func Plausible(samples []Sample) []Sample {
	var possible []Sample
	for _, s := range samples {
		if s.Load >= 0 && s.Watts >= minWatts && !isSentinel(s.Watts) {
			possible = append(possible, Sample{min(s.Load, 1), s.Watts})
		}
	}
	kept, _ := withoutOutliers(possible)
	return kept
}
