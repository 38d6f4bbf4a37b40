package planner

import (
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// meanMemories are those of the moving means that compete to predict a task. The longest wins
// where load is noise around a level, and the shortest where it jumps and stays. They are times,
// not counts of samples, so that a faster sensor does not make the planner more forgetful.
var meanMemories = [...]time.Duration{200 * time.Minute, time.Hour, 4 * time.Minute}

const (
	errorMemory, driftMemory = 10 * time.Hour, 30 * time.Minute
	// Until tasks have been measured, one is taken to use this share of its reservation, and its
	// variance to be this multiple of its mean times its reservation.
	firstShare, firstVolatility = 0.36, 0.08
	// What is usual in the cluster counts as this many samples of a task's mean, and of its variance.
	priorMeanWeight, priorVarianceWeight = 0.4, 12
)

// forecasts learns each task's demand from its samples, and from its own errors.
type forecasts struct {
	Tasks   map[string]*forecast `json:"tasks,omitempty"`
	Trend   trend                `json:"tide"`
	weights weights
}

type forecast struct {
	Means  [len(meanMemories)]float64 `json:"means"`
	Errors [len(meanMemories)]float64 `json:"errors"`
	// Mean is the blend of the means, and Variance the moving mean of its squared error.
	Mean     float64        `json:"mean"`
	Variance float64        `json:"variance"`
	Latest   knowledge.MIPS `json:"latest"`
	At       time.Time      `json:"at"`
	Samples  float64        `json:"samples"`
}

// weights are those of a new sample for each memory. Most samples come after the same gap.
type weights struct {
	gap   time.Duration
	means [len(meanMemories)]float64
	error float64
}

func weightAfter(gap, memory time.Duration) float64 {
	return -math.Expm1(-float64(gap) / float64(memory))
}

func (w *weights) after(gap time.Duration) *weights {
	if w.gap != gap {
		w.gap = gap
		w.error = weightAfter(gap, errorMemory)
		for i, memory := range meanMemories {
			w.means[i] = weightAfter(gap, memory)
		}
	}
	return w
}

func (f *forecasts) learn(facts *knowledge.Facts, now time.Time, view *knowledge.View) {
	for _, task := range facts.Tasks {
		if task.State == knowledge.TaskFinished {
			delete(f.Tasks, task.Name)
		}
	}
	if len(facts.Usage) > 0 {
		f.Trend.advance(now)
	}
	for _, usage := range facts.Usage {
		known := f.Tasks[usage.Task]
		switch {
		case known != nil:
			f.Trend.add(float64(usage.MIPS), known)
		case view.Task(usage.Task) != nil:
			known = &forecast{At: now}
			f.Tasks[usage.Task] = known
		default:
			continue
		}
		known.add(float64(usage.MIPS), f.weights.after(now.Sub(known.At)))
		known.Latest = usage.MIPS
		known.At = now
	}
}

func (f *forecast) add(sample float64, weights *weights) {
	if f.Samples > 0 {
		weight := max(1/f.Samples, weights.error)
		f.Variance += weight * (squared(sample-f.Mean) - f.Variance)
		for i, mean := range f.Means {
			f.Errors[i] += weight * (squared(sample-mean) - f.Errors[i])
		}
	}
	f.Samples++
	var sum, trust float64
	for i := range f.Means {
		f.Means[i] += max(1/f.Samples, weights.means[i]) * (sample - f.Means[i])
		// A mean whose error is a tenth larger gets half the say.
		share := squared(squared(squared((min(f.Errors[0], f.Errors[1], f.Errors[2]) + 1) / (f.Errors[i] + 1))))
		sum += share * f.Means[i]
		trust += share
	}
	f.Mean = sum / trust
}

// prior is what the cluster's tasks are like, which stands in for the samples that one lacks.
type prior struct {
	// share is the part of its reservation that a task uses, and volatility is as in firstVolatility.
	share, volatility float64
	// drift, commonVariance and jump are the [trend]'s, and perHost is the demand on a host that has tasks.
	drift, commonVariance, jump, perHost float64
}

func (f *forecasts) prior(tasks []mirroredTask, hostsInUse int) prior {
	var measured, reserved, used float64
	var varied, scale, variance float64
	for i := range tasks {
		own := tasks[i].known
		if own == nil {
			continue
		}
		measured++
		reserved += float64(tasks[i].row.MIPS)
		used += own.Mean
		if own.Samples > 1 {
			varied++
			scale += own.Mean * float64(tasks[i].row.MIPS)
			variance += own.Variance / (1 + 1/own.Samples)
		}
	}
	return prior{
		share: blend(firstShare, used, reserved, measured), volatility: blend(firstVolatility, variance, scale, varied),
		drift: f.Trend.drift(), commonVariance: f.Trend.commonVariance(), jump: f.Trend.jump(),
		perHost: used / float64(max(hostsInUse, 1)),
	}
}

// blend returns a ratio measured on some tasks, drawn towards a first guess if they are few.
func blend(guess, part, whole, tasks float64) float64 {
	if whole == 0 {
		return guess
	}
	return (guess + tasks*part/whole) / (1 + tasks)
}

// estimate sets a task's demand and last sample, and reports whether they rest on recent data.
// A running task that has gone silent could be doing anything, so it counts at its whole reservation.
func (p prior) estimate(task *simbridge.Task, row *knowledge.Task, known *forecast, now time.Time) bool {
	reserved := float64(row.MIPS)
	if row.Runtime > 0 {
		p.share = 1 // work with an end takes all that it can get
	}
	task.Latest = row.MIPS
	if known == nil {
		mean := p.share * reserved
		task.Demand.Mean = knowledge.MIPS(mean)
		task.Demand.Variance = 2 * firstVolatility * mean * max(reserved-mean, 0) / (1 - firstShare)
		return false
	}
	if now.Sub(known.At) > knowledge.SampleLife && row.State != knowledge.TaskWaiting {
		task.Demand.Mean = max(row.MIPS, knowledge.MIPS(known.Mean))
		return false
	}
	n := known.Samples
	mean := (n*known.Mean + priorMeanWeight*p.share*reserved) / (n + priorMeanWeight)
	// Even a task that has been idle can burst, so it borrows part of the usual level.
	level := 0.6*mean + 0.4*p.share*reserved
	borrowed := priorVarianceWeight * p.volatility * level * reserved * (1 + 1/n)
	variance := ((n-1)*known.Variance + borrowed) / (n - 1 + priorVarianceWeight)
	mean += (1-p.jump)*(p.drift-1)*mean + p.jump*(float64(known.Latest)-mean)
	// A host's variance is the sum of its tasks', so each carries what it has in common with its neighbours.
	variance += p.commonVariance * mean * max(p.perHost-mean, 0)
	task.Demand = simbridge.Demand{Mean: knowledge.MIPS(mean), Variance: variance}
	task.Latest = known.Latest
	return true
}

func squared(x float64) float64 { return x * x }
