package typical

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

const folds = 10

// result is one of SPECpower's. Those of one server model share a fold, since they are near copies.
type result struct {
	cores, year, fold     int
	tunedIdle, idle, full float64
}

func readResults(t *testing.T, since int) (results []result) {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "data/power/specpower_curves.csv"))
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	foldOf := make(map[string]int)
	for _, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		number := func(text string) float64 {
			n, err := strconv.ParseFloat(text, 64)
			require.NoError(t, err)
			return n
		}
		cores, _, _ := strings.Cut(cell("HW_CPUsEnabled"), " ")
		_, year, _ := strings.Cut(cell("Hardware_Availability"), "-")
		if _, seen := foldOf[cell("HW_Model")]; !seen {
			foldOf[cell("HW_Model")] = len(foldOf) % folds
		}
		r := result{
			cores: int(number(cores)), year: int(number(year)), fold: foldOf[cell("HW_Model")],
			tunedIdle: number(cell("ActiveIdle")), full: number(cell("100_AvgPower")),
		}
		r.idle = max(r.tunedIdle, 2*number(cell("10_AvgPower"))-number(cell("20_AvgPower")))
		if r.year >= since {
			results = append(results, r)
		}
	}
	return results
}

// fit is least squares on the first few terms.
func fit(t *testing.T, results []result, termCount int) model {
	t.Helper()
	regress := func(watts func(result) float64) (r regression) {
		known, wanted := mat.NewDense(len(results), termCount, nil), mat.NewVecDense(len(results), nil)
		for i, each := range results {
			all := terms(float64(each.cores), each.year)
			known.SetRow(i, all[:termCount])
			wanted.SetVec(i, math.Log(watts(each)))
		}
		var weights, misses mat.VecDense
		require.NoError(t, weights.SolveVec(known, wanted))
		copy(r.weights[:], weights.RawVector().Data)
		misses.MulVec(known, &weights)
		misses.SubVec(wanted, &misses)
		r.low = quantile(misses.RawVector().Data, 0.1)
		r.high = quantile(misses.RawVector().Data, 0.95)
		return r
	}
	return model{
		tunedIdle: regress(func(r result) float64 { return r.tunedIdle }),
		idle:      regress(func(r result) float64 { return r.idle }),
		full:      regress(func(r result) float64 { return r.full }),
	}
}

func quantile(numbers []float64, share float64) float64 {
	return slices.Sorted(slices.Values(numbers))[int(share*float64(len(numbers)))]
}

// score gathers the errors of the middle model, and how often the range holds the truth.
type score struct {
	errors  []float64
	covered int
}

func (s *score) add(curves Range[knowledge.Curve], load, truth float64) {
	s.errors = append(s.errors, math.Abs(float64(curves.Middle.At(load))/truth-1))
	if float64(curves.Low.At(load)) <= truth && truth <= float64(curves.High.At(load)) {
		s.covered++
	}
}

// check logs the score, requires the range to hold most results, and returns the median error.
func (s *score) check(t *testing.T, figure string) float64 {
	t.Helper()
	median, covered := quantile(s.errors, 0.5), float64(s.covered)/float64(len(s.errors))
	t.Logf("%s, %d results: median error %.1f %%, in range %.1f %%", figure, len(s.errors), 100*median, 100*covered)
	assert.Greater(t, covered, 0.8, figure)
	return median
}

var models = map[string]struct {
	model            model
	since, termCount int
	mostIdleError    float64
}{
	"by cores and year": {byCoresAndYear, FirstYear, 4, 0.2},
	"by cores alone":    {byCores, RecentYear, 2, 0.33},
}

func TestTheCoefficientsAreThoseOfTheResults(t *testing.T) {
	flatten := func(m model) (numbers []float64) {
		for _, r := range []regression{m.tunedIdle, m.idle, m.full} {
			numbers = slices.Concat(numbers, r.weights[:], []float64{r.low, r.high})
		}
		return numbers
	}
	for name, c := range models {
		fitted := fit(t, readResults(t, c.since), c.termCount)
		assert.InDeltaSlice(t, flatten(fitted), flatten(c.model), 0.001, "%s: %+v", name, fitted)
	}
}

func TestTheErrorOnServersThatWereHeldOut(t *testing.T) {
	for name, c := range models {
		results := readResults(t, c.since)
		var tunedIdle, idle, full score
		for fold := range folds {
			isHeldOut := func(r result) bool { return r.fold == fold }
			fitted := fit(t, slices.DeleteFunc(slices.Clone(results), isHeldOut), c.termCount)
			for _, r := range results {
				if isHeldOut(r) {
					curves := fitted.curves(Machine{CPUs: r.cores, ThreadsPerCore: 1, Year: r.year})
					tunedIdle.add(curves, 0, r.tunedIdle)
					idle.add(curves, 0, r.idle)
					full.add(curves, 1, r.full)
				}
			}
		}
		assert.Less(t, idle.check(t, name+", idle without deep sleep"), c.mostIdleError)
		assert.Less(t, full.check(t, name+", full load"), 0.25)
		tunedIdle.check(t, name+", active idle, which the middle is meant to exceed")
	}
}

// Grid'5000's Taurus is a machine at work, and no part of the fit.
func TestTheRangeHoldsAMachineAtWork(t *testing.T) {
	curves := Curves(Machine{CPUs: 12, ThreadsPerCore: 1, Year: 2012})
	t.Logf("%+v", curves)
	for load, watts := range map[float64]knowledge.Watts{0: 95, 1: 190.7} {
		assert.Less(t, curves.Low.At(load), watts)
		assert.Greater(t, curves.High.At(load), watts)
	}
}

func TestUnknownThreadsWidenTheRange(t *testing.T) {
	unknown := Curves(Machine{CPUs: 64, Year: 2019})
	assert.Equal(t, Curves(Machine{CPUs: 32, ThreadsPerCore: 1, Year: 2019}).Middle, unknown.Middle)
	wholeCores := Curves(Machine{CPUs: 64, ThreadsPerCore: 1, Year: 2019}).Middle
	assert.GreaterOrEqual(t, unknown.High.At(0), wholeCores.At(0))
	assert.GreaterOrEqual(t, unknown.High.At(1), wholeCores.At(1))
}
