package plant

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

type host struct {
	cluster.Host
	state knowledge.HostState
	step  knowledge.Frequency
	// governor is nil unless something other than the loop changes the step.
	governor *governor
	// switching is the action that ends when the boot or stop does, and switched is that moment.
	switching knowledge.ID
	switched  *timer
	failures  int // that have yet to be repaired

	// residents counts the tasks installed here or on their way, and memory is what they hold.
	residents int
	memory    knowledge.Megabytes
	// running and incoming want its processors. Incoming tasks are migrating here.
	running, incoming []*task

	energy, served         meter
	timeOn, timeOverloaded meter
	energyAtSample         float64

	reported hostReport
	changed  bool // it is in the list of changes to report
}

// is returns an error unless the host is in that state.
func (h *host) is(state knowledge.HostState) error {
	if h.state != state {
		return fmt.Errorf("host %q is %s, not %s", h.Name, h.state, state)
	}
	return nil
}

func (h *host) hasRoom(t *task) bool {
	return h.Hardware.Memory == 0 || h.memory+t.Reservation.Memory <= h.Hardware.Memory
}

// admit takes a task's memory, or says why it cannot.
func (h *host) admit(t *task) error {
	if err := h.is(knowledge.HostOn); err != nil {
		return err
	}
	if !h.hasRoom(t) {
		return fmt.Errorf("host %q has %d MB free, and task %q needs %d MB",
			h.Name, h.Hardware.Memory-h.memory, t.Name, t.Reservation.Memory)
	}
	h.residents++
	h.memory += t.Reservation.Memory
	return nil
}

func (h *host) release(t *task) {
	h.residents--
	h.memory -= t.Reservation.Memory
}

// wanted sums the tasks' demand at a speed, each up to what its cores can deliver.
func (h *host) wanted(tasks []*task, speed float64) knowledge.MIPS {
	var sum knowledge.MIPS
	for _, t := range tasks {
		sum += h.usable(t, speed)
	}
	return sum
}

func (h *host) usable(t *task, speed float64) knowledge.MIPS {
	if reach := h.reach(t, speed); reach < t.demand { // quicker than min, which minds NaN and -0
		return reach
	}
	return t.demand
}

// reach is what a task's cores can deliver at a speed.
func (h *host) reach(t *task, speed float64) knowledge.MIPS {
	return h.Hardware.CoreMIPS * knowledge.MIPS(float64(min(t.Reservation.Cores, h.Hardware.Cores))*speed)
}

// percent is the running tasks' demand over the capacity at full speed.
func (h *host) percent() float64 {
	return float64(100 * h.wanted(h.running, 1) / h.Hardware.Capacity(1))
}

func (h *host) watts(step knowledge.Frequency, load float64) knowledge.Watts {
	switch h.state {
	case knowledge.HostOn:
		return step.Curve.At(load)
	case knowledge.HostBooting:
		return h.Hardware.Boot.Watts
	case knowledge.HostStopping:
		return h.Hardware.Stop.Watts
	default:
		return h.Hardware.OffWatts
	}
}

// load is what is wanted of the host over its capacity, at a speed.
func (h *host) load(speed float64) float64 {
	// The conversion keeps the compiler from fusing two roundings into one on some processors,
	// which could tip a host that is exactly full into overload.
	wanted := h.wanted(h.running, speed) + knowledge.MIPS(knowledge.MigrationShare*h.wanted(h.incoming, speed))
	return float64(wanted / h.Hardware.Capacity(speed))
}

// serves returns how much of a running task's demand is met. Tasks are cut in proportion when
// they want more than there is. A job gets more done than it is given, since only its CPU-bound
// share is slowed.
func (h *host) serves(t *task, speed, load float64) float64 {
	granted := float64(h.usable(t, speed)) / max(load, 1)
	if t.target != nil {
		granted *= 1 - knowledge.MigrationShare
	}
	if t.Job == nil || granted == 0 {
		return granted
	}
	demand := float64(t.demand)
	return demand / (t.Job.CPUBound*demand/granted + 1 - t.Job.CPUBound)
}

// share divides a host's processors among its tasks, and sets its meters. It must follow every
// change to the host or to what its tasks want.
func (p *Plant) share(h *host) {
	if h.governor != nil {
		p.govern(h)
	}
	load, served := h.load(h.step.Speed), 0.0
	for _, t := range h.running {
		if load <= 1 && t.Job == nil && t.target == nil { // nearly always, and worth a short cut
			served += float64(h.usable(t, h.step.Speed))
			continue
		}
		pace := h.serves(t, h.step.Speed, load)
		served += pace
		p.setPace(t, pace)
	}
	before := h.energy.rate
	h.served.set(p.now, served)
	h.energy.set(p.now, float64(h.watts(h.step, load)))
	h.timeOn.run(p.now, h.state == knowledge.HostOn)
	h.timeOverloaded.run(p.now, load > 1)
	p.power += knowledge.Watts(h.energy.rate - before)
}

func (p *Plant) setHostState(h *host, state knowledge.HostState) {
	h.state = state
	p.share(h)
	p.reports.hostChanged(h)
}
