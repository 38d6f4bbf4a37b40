package planner

import (
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

const (
	// memory is the time over which a task's past fades. It is a time, not a count of samples,
	// so that a faster sensor does not make the planner more forgetful.
	memory = 150 * time.Minute
	// A task that has sent no sample yet is expected to use these shares of its reservation.
	unseenMean, unseenDeviation = 0.5, 0.25
	// firstDeviation is the share of its reservation by which a task is taken to vary until its
	// own samples say otherwise.
	firstDeviation = 0.15
)

// forecasts learns each task's demand from its samples.
type forecasts struct {
	tasks    map[string]*forecast
	lastLoad time.Time
}

// forecast is a moving mean and variance.
type forecast struct {
	simbridge.Demand
	latest  knowledge.MIPS
	at      time.Time
	samples int
}

func newForecasts() forecasts { return forecasts{tasks: map[string]*forecast{}} }

func (f *forecasts) learn(facts *knowledge.Facts, now time.Time, view *knowledge.View) {
	for _, task := range facts.Tasks {
		if task.State == knowledge.TaskFinished {
			delete(f.tasks, task.Name)
		}
	}
	for _, usage := range facts.Usage {
		if known := f.tasks[usage.Task]; known != nil {
			known.add(usage.MIPS, now)
		} else if task := view.Task(usage.Task); task != nil {
			first := simbridge.Demand{Mean: usage.MIPS, Variance: squared(firstDeviation * task.MIPS)}
			f.tasks[usage.Task] = &forecast{Demand: first, latest: usage.MIPS, at: now, samples: 1}
		}
	}
	if len(facts.Loads) > 0 {
		f.lastLoad = now
	}
}

func (f *forecast) add(sample knowledge.MIPS, now time.Time) {
	f.samples++
	weight := max(1/float64(f.samples), -math.Expm1(-float64(now.Sub(f.at))/float64(memory)))
	surprise := sample - f.Mean
	f.Mean += knowledge.MIPS(weight) * surprise
	f.Variance = (1 - weight) * (f.Variance + weight*squared(surprise))
	f.latest, f.at = sample, now
}

// of returns a task's expected demand and last sample, and whether they rest on recent data.
// A task that has gone silent could be doing anything, so it counts at its whole reservation.
func (f *forecasts) of(task *knowledge.Task, now time.Time) (demand simbridge.Demand, latest knowledge.MIPS, measured bool) {
	switch known := f.tasks[task.Name]; {
	case known == nil:
		return simbridge.Demand{Mean: unseenMean * task.MIPS, Variance: squared(unseenDeviation * task.MIPS)}, task.MIPS, false
	case now.Sub(known.at) > staleAfter:
		return simbridge.Demand{Mean: max(task.MIPS, known.Mean)}, task.MIPS, false
	default:
		return known.Demand, known.latest, true
	}
}

func squared(m knowledge.MIPS) float64 { return float64(m * m) }
