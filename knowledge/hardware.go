package knowledge

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Hardware is what a host can do and what that costs. The simulated cluster and the planner's
// estimator share this model, and nothing else.
type Hardware struct {
	Cores int `json:"cores"`
	// CoreMIPS is one core's power at full speed.
	CoreMIPS MIPS `json:"core_mips"`
	// Memory is 0 where memory does not limit placement.
	Memory Megabytes `json:"memory_mb,omitempty"`
	// Frequencies has at least one step, slowest first. The last has speed 1.
	Frequencies []Frequency `json:"frequencies"`
	// Governor names what sets the frequency, if the host does that itself. Otherwise a planner may.
	Governor string     `json:"governor,omitempty"`
	OffWatts Watts      `json:"off_watts,omitempty"`
	Boot     Transition `json:"boot,omitzero"`
	Stop     Transition `json:"stop,omitzero"`
	// TransferRate is how fast a task's memory is copied to this host, in MB/s. 0 is instant.
	TransferRate float64 `json:"transfer_mb_per_s,omitempty"`
	// TransferGuess, unless it is 0, has the knowledge base learn TransferRate from the loop's migrations,
	// starting from this many MB/s.
	TransferGuess float64 `json:"transfer_guess_mb_per_s,omitempty"`
}

// Frequency is one step of a processor's speed.
type Frequency struct {
	// Speed is a fraction of full speed.
	Speed float64 `json:"speed"`
	Curve Curve   `json:"watts"`
}

// Curve is a host's power at evenly spaced loads, from idle to full. It has two points or more.
type Curve []Watts

// At returns the power at a load from 0 to 1, linear between the points.
func (c Curve) At(load float64) Watts {
	if load < 0 { // quicker than min and max, which mind NaN and -0
		load = 0
	} else if load > 1 {
		load = 1
	}
	position := load * float64(len(c)-1)
	below := min(int(position), len(c)-2)
	return c[below] + (c[below+1]-c[below])*Watts(position-float64(below))
}

// Transition is a boot or a stop.
type Transition struct {
	Duration Seconds `json:"seconds"`
	Watts    Watts   `json:"watts"`
}

// Energy returns what the whole transition uses.
func (t Transition) Energy() Joules { return t.Watts.For(t.Duration) }

// MigrationShare is the part of its service that a task loses during a live migration, and the
// part of its demand that the destination carries meanwhile.
const MigrationShare = 0.1

// Capacity returns the power of all cores at a speed.
func (h *Hardware) Capacity(speed float64) MIPS { return h.CoreMIPS * MIPS(float64(h.Cores)*speed) }

// MemoryLimit returns the most memory that the host's tasks may hold. Nil hardware sets no limit.
func (h *Hardware) MemoryLimit() Megabytes {
	const unlimited = 1 << 44 // beyond any host, yet a whole cluster's can be added up
	if h == nil || h.Memory == 0 {
		return unlimited
	}
	return h.Memory
}

// Frequency returns the step nearest to a speed.
func (h *Hardware) Frequency(speed float64) Frequency {
	nearest := h.Frequencies[0]
	for _, step := range h.Frequencies[1:] {
		if math.Abs(step.Speed-speed) < math.Abs(nearest.Speed-speed) {
			nearest = step
		}
	}
	return nearest
}

// ReachesFullSpeed reports whether the host speeds up by itself when there is work.
func (h *Hardware) ReachesFullSpeed() bool { return h.Governor != "" && h.Governor != "powersave" }

// TransferTime returns how long a task's memory takes to reach this host.
func (h *Hardware) TransferTime(memory Megabytes) Seconds {
	if h.TransferRate == 0 {
		return 0
	}
	return Seconds(float64(memory) / h.TransferRate)
}

// Validate returns the first reason why no real host could be like this.
func (h *Hardware) Validate() error {
	switch {
	case h.Cores < 1 || !(h.CoreMIPS > 0):
		return errors.New("a host needs at least one core, of more than 0 MIPS")
	case h.Memory < 0 || h.OffWatts < 0 || h.TransferRate < 0 || h.TransferGuess < 0 ||
		min(h.Boot.Duration, h.Stop.Duration) < 0 || min(h.Boot.Watts, h.Stop.Watts) < 0:
		return errors.New("memory, power, times and rates cannot be negative")
	case h.TransferGuess > 0 && h.TransferGuess < slowestTransfer:
		return fmt.Errorf("a guess of the transfer rate must be at least %d MB/s", slowestTransfer)
	case len(h.Frequencies) == 0 || h.Frequencies[len(h.Frequencies)-1].Speed != 1:
		return errors.New("the last frequency step must have speed 1")
	}
	slower := 0.0
	for _, step := range h.Frequencies {
		if !(step.Speed > slower) {
			return fmt.Errorf("speed %v: speeds must be above 0 and rise from step to step", step.Speed)
		}
		if len(step.Curve) < 2 || slices.Min(step.Curve) < 0 {
			return fmt.Errorf("speed %v: a power curve needs watts at idle and at full load, none negative", step.Speed)
		}
		slower = step.Speed
	}
	return nil
}
