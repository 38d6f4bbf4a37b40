package fpgasim

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mapek-project/mapek/knowledge"
)

// The published workload. Every range is uniform, in whole numbers.
const (
	publishedGap             = 25.5 // from 1 to 50
	minDuration, maxDuration = 100, 10_000
	unknownShare             = 0.1
	minArea, maxArea         = 100, 2500 // of a task that prefers no configuration of the catalogue
)

const (
	maxTasks = 2_000_000
	maxGap   = 1000
	// burstyShape is that of gamma arrivals unless one is given. At 1 they are Poisson's.
	burstyShape        = 0.5
	minShape, maxShape = 0.01, 1000
)

// Synthetic describes a generated workload.
type Synthetic struct {
	Tasks int
	Seed  uint64
	// Arrivals is uniform, poisson, gamma or gamma:SHAPE, and Gap their mean distance in seconds.
	// Left zero, they are as published.
	Arrivals string
	Gap      float64
}

// Validate names the flag whose value is unusable, if any.
func (s Synthetic) Validate() error {
	switch {
	case s.Tasks < 1 || s.Tasks > maxTasks:
		return fmt.Errorf("--tasks %d: give a number from 1 to %d", s.Tasks, maxTasks)
	case s.Gap != 0 && !(s.Gap >= 1 && s.Gap <= maxGap):
		return fmt.Errorf("--arrival-gap %v: give a number of seconds from 1 to %d", s.Gap, maxGap)
	}
	_, err := s.gaps()
	return err
}

// MeanLength returns about how long the tasks take to arrive.
func (s Synthetic) MeanLength() time.Duration {
	return knowledge.Seconds(float64(s.Tasks) * cmp.Or(s.Gap, publishedGap)).Duration()
}

// gaps has a stream of chance to itself, so that one seed gives the same tasks however they arrive.
func (s Synthetic) gaps() (func() float64, error) {
	chance, mean := rand.New(rand.NewPCG(s.Seed, 1)), cmp.Or(s.Gap, publishedGap)
	name, written, hasShape := strings.Cut(strings.ToLower(cmp.Or(s.Arrivals, "uniform")), ":")
	switch {
	case name == "uniform" && !hasShape:
		return func() float64 { return float64(1 + chance.IntN(int(math.Round(2*mean-1)))) }, nil
	case name == "poisson" && !hasShape:
		return func() float64 { return chance.ExpFloat64() * mean }, nil
	case name == "gamma":
		shape, err := strconv.ParseFloat(cmp.Or(written, fmt.Sprint(burstyShape)), 64)
		if err == nil && shape >= minShape && shape <= maxShape {
			return distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: chance}.Rand, nil
		}
	}
	return nil, fmt.Errorf("--arrivals %q: give uniform, poisson, gamma, or gamma:SHAPE with a shape from %v to %v",
		s.Arrivals, minShape, maxShape)
}

// Generate returns tasks that prefer the configurations of a catalogue, which must have some.
func (s Synthetic) Generate(catalogue []knowledge.Configuration) ([]Task, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	gap, _ := s.gaps()
	chance, tasks, clock := rand.New(rand.NewPCG(s.Seed, 2)), make([]Task, s.Tasks), 0.0
	between := func(low, high int) int { return low + chance.IntN(high-low+1) }
	for i := range tasks {
		t := &tasks[i]
		t.Name = "t" + strconv.Itoa(i+1)
		t.Arrival = time.Duration(math.Round(clock)) * time.Second
		t.Duration = knowledge.Seconds(between(minDuration, maxDuration))
		if chance.Float64() < unknownShare {
			t.Area = between(minArea, maxArea)
		} else {
			t.Configuration = catalogue[chance.IntN(len(catalogue))].Name
		}
		clock += gap()
	}
	return tasks, nil
}
