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
	usualMeanWeight, usualVarianceWeight = 0.4, 12
)

// forecasts learns each task's demand from its samples, and from its own errors.
type forecasts struct {
	Tasks    map[string]*forecast `json:"tasks"`
	LastLoad time.Time            `json:"last_load"`
	Tide     tide                 `json:"tide"`
	fading   fading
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

// fading is the weight of a new sample for each memory. Most samples come after the same gap.
type fading struct {
	gap   time.Duration
	means [len(meanMemories)]float64
	error float64
}

func weightAfter(gap, memory time.Duration) float64 {
	return -math.Expm1(-float64(gap) / float64(memory))
}

func (f *fading) after(gap time.Duration) *fading {
	if f.gap != gap {
		f.gap, f.error = gap, weightAfter(gap, errorMemory)
		for i, memory := range meanMemories {
			f.means[i] = weightAfter(gap, memory)
		}
	}
	return f
}

func (f *forecasts) learn(facts *knowledge.Facts, now time.Time, view *knowledge.View) {
	for _, task := range facts.Tasks {
		if task.State == knowledge.TaskFinished {
			delete(f.Tasks, task.Name)
		}
	}
	if len(facts.Usage) > 0 {
		f.Tide.advance(now)
	}
	for _, usage := range facts.Usage {
		known := f.Tasks[usage.Task]
		switch {
		case known != nil:
			f.Tide.add(float64(usage.MIPS), known)
		case view.Task(usage.Task) != nil:
			known = &forecast{At: now}
			f.Tasks[usage.Task] = known
		default:
			continue
		}
		known.add(float64(usage.MIPS), f.fading.after(now.Sub(known.At)))
		known.Latest, known.At = usage.MIPS, now
	}
	if len(facts.Loads) > 0 {
		f.LastLoad = now
	}
}

func (f *forecast) add(sample float64, weights *fading) {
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
		sum, trust = sum+share*f.Means[i], trust+share
	}
	f.Mean = sum / trust
}

// usual is what the cluster's tasks are like, which stands in for the samples that one lacks.
type usual struct {
	share, volatility float64
	// drift, sway and jump are the [tide]'s, and perHost is the demand on a host that has tasks.
	drift, sway, jump, perHost float64
}

func (f *forecasts) usual(tasks []*knowledge.Task, known []*forecast, hostsInUse int) usual {
	var reserved, used, spread, variance float64
	var measured, varied float64
	for i, task := range tasks {
		if k := known[i]; k != nil {
			reserved, used, measured = reserved+float64(task.MIPS), used+k.Mean, measured+1
			if k.Samples > 1 {
				spread, variance, varied = spread+k.Mean*float64(task.MIPS), variance+k.Variance/(1+1/k.Samples), varied+1
			}
		}
	}
	return usual{
		share: blend(firstShare, used, reserved, measured), volatility: blend(firstVolatility, variance, spread, varied),
		drift: f.Tide.drift(), sway: f.Tide.sway(), jump: f.Tide.jump(), perHost: used / float64(max(hostsInUse, 1)),
	}
}

// blend returns a ratio measured on some tasks, drawn towards a first guess if they are few.
func blend(guess, part, whole, tasks float64) float64 {
	if whole == 0 {
		return guess
	}
	return (guess + tasks*part/whole) / (1 + tasks)
}

// expect returns a task's demand and last sample, and whether they rest on recent data.
// A running task that has gone silent could be doing anything, so it counts at its whole reservation.
func (u usual) expect(task *knowledge.Task, known *forecast, now time.Time) (demand simbridge.Demand, latest knowledge.MIPS, measured bool) {
	reserved := float64(task.MIPS)
	if task.Runtime > 0 {
		u.share = 1 // work with an end takes all that it can get
	}
	if known == nil {
		mean := u.share * reserved
		return simbridge.Demand{Mean: knowledge.MIPS(mean), Variance: 2 * firstVolatility * mean * max(reserved-mean, 0) / (1 - firstShare)}, task.MIPS, false
	}
	if now.Sub(known.At) > knowledge.SampleLife && task.State != knowledge.TaskWaiting {
		return simbridge.Demand{Mean: max(task.MIPS, knowledge.MIPS(known.Mean))}, task.MIPS, false
	}
	n := known.Samples
	mean := (n*known.Mean + usualMeanWeight*u.share*reserved) / (n + usualMeanWeight)
	// Even a task that has been idle can burst, so it borrows part of the usual level.
	level := 0.6*mean + 0.4*u.share*reserved
	variance := ((n-1)*known.Variance + usualVarianceWeight*u.volatility*level*reserved*(1+1/n)) / (n - 1 + usualVarianceWeight)
	mean += (1-u.jump)*(u.drift-1)*mean + u.jump*(float64(known.Latest)-mean)
	// A host's variance is the sum of its tasks', so each carries what it has in common with its neighbours.
	variance += u.sway * mean * max(u.perHost-mean, 0)
	return simbridge.Demand{Mean: knowledge.MIPS(mean), Variance: variance}, known.Latest, true
}

func squared(x float64) float64 { return x * x }
