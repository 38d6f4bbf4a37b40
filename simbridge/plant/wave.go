package plant

import (
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// wave is a rate that takes some values in turn, each for one period, over and over.
type wave struct {
	rates  []float64
	period time.Duration
}

func (w *wave) mean() float64 {
	sum := 0.0
	for _, rate := range w.rates {
		sum += rate
	}
	return sum / float64(len(w.rates))
}

func (w *wave) length() time.Duration { return time.Duration(len(w.rates)) * w.period }

// integral returns the total from the wave's beginning.
func (w *wave) integral(elapsed time.Duration) float64 {
	rest := elapsed % w.length()
	total := w.mean() * (elapsed - rest).Seconds()
	for _, rate := range w.rates {
		part := min(rest, w.period)
		total, rest = total+rate*part.Seconds(), rest-part
	}
	return total
}

// reach is the inverse of integral, for a wave whose rates are all above 0.
func (w *wave) reach(total float64) knowledge.Seconds {
	perCycle := w.mean() * w.length().Seconds()
	cycles := math.Floor(total / perCycle)
	elapsed, rest := cycles*w.length().Seconds(), total-cycles*perCycle
	for _, rate := range w.rates {
		part := min(rest/rate, w.period.Seconds())
		elapsed, rest = elapsed+part, rest-part*rate
	}
	return knowledge.Seconds(elapsed)
}
