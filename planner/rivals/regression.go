package rivals

import (
	"encoding/json"

	"github.com/mapek-project/mapek/internal/base/largejson"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

const (
	window = 10  // samples in a regression
	safety = 1.2 // a host is overloaded when this many times its forecast fills it
	// earlyThreshold is the load that counts as overloaded until the window is full.
	earlyThreshold = 0.7
)

// RegressionMMT returns lr-mmt of Beloglazov and Buyya, 2012: as [ThresholdMMT], but a host is
// overloaded when a local regression over its last ten loads says that it soon will be.
//
// Those loads are what its present tasks wanted, wherever they ran. A fitted line is linear in
// its points, so a host's forecast is the sum of its tasks' own.
func RegressionMMT() planner.Strategy {
	r := &regression{histories: map[string]*history{}}
	r.claimOf = r.claim
	return r
}

type regression struct {
	mmt
	histories map[string]*history
}

// history is a task's latest samples, oldest first, and the forecast from them.
type history struct {
	Samples  [window]knowledge.MIPS `json:"samples"`
	Count    int                    `json:"count"`
	Forecast knowledge.MIPS         `json:"forecast"`
}

func (h *history) add(sample knowledge.MIPS) {
	copy(h.Samples[:], h.Samples[1:])
	h.Samples[window-1] = sample
	h.Count++
	h.Forecast = 0
	for i, weight := range nextValue {
		h.Forecast += knowledge.MIPS(weight) * h.Samples[i]
	}
}

// Learn implements [planner.Learner].
func (r *regression) Learn(record knowledge.Record, view *knowledge.View) {
	facts, ok := record.Body.(*knowledge.Facts)
	if !ok {
		return
	}
	for _, task := range facts.Tasks {
		if task.State == knowledge.TaskFinished {
			delete(r.histories, task.Name)
		}
	}
	for _, usage := range facts.Usage {
		known := r.histories[usage.Task]
		if known == nil {
			if view.Task(usage.Task) == nil {
				continue
			}
			known = new(history)
			r.histories[usage.Task] = known
		}
		known.add(usage.MIPS)
	}
}

// Forget implements [planner.Forgetter], so that a loop which runs another strategy keeps no histories.
func (r *regression) Forget() { r.histories = map[string]*history{} }

func (r *regression) claim(task *simbridge.Task) knowledge.MIPS {
	if known := r.histories[task.Name]; known != nil && known.Count >= window {
		return safety * known.Forecast
	}
	return task.Latest / earlyThreshold
}

// nextValue weighs the samples so that their sum is the next value of the least-squares line
// through them, with tricube weights that favour the latest.
var nextValue = func() (coefficients [window]float64) {
	cube := func(x float64) float64 { return x * x * x }
	var weights [window]float64
	var total, centre, spread float64
	for i := range weights {
		weights[i] = cube(1 - cube(float64(window-1-i)/window))
		total, centre = total+weights[i], centre+weights[i]*float64(i)
	}
	centre /= total
	for i, weight := range weights {
		spread += weight * (float64(i) - centre) * (float64(i) - centre)
	}
	for i, weight := range weights {
		coefficients[i] = weight * (1/total + (float64(i)-centre)*(window-centre)/spread)
	}
	return coefficients
}()

func (r *regression) Snapshot() ([]byte, error) { return largejson.Map(r.histories).Bytes() }

func (r *regression) Restore(snapshot []byte) error { return json.Unmarshal(snapshot, &r.histories) }
