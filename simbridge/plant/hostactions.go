package plant

import (
	"errors"
	"fmt"
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// speedTolerance lets a speed name its step to three decimals.
const speedTolerance = 0.001

func (p *Plant) powerOn(h *host, action *knowledge.Action) error {
	if err := h.is(knowledge.HostOff); err != nil {
		return err
	}
	p.boots++
	p.transition(h, action, h.Hardware.Boot, knowledge.HostBooting, knowledge.HostOn)
	return nil
}

func (p *Plant) powerOff(h *host, action *knowledge.Action) error {
	if err := h.is(knowledge.HostOn); err != nil {
		return err
	}
	if h.residents > 0 {
		return fmt.Errorf("host %q is not empty: tasks on it or on their way: %d", h.Name, h.residents)
	}
	p.transition(h, action, h.Hardware.Stop, knowledge.HostStopping, knowledge.HostOff)
	return nil
}

func (p *Plant) transition(h *host, action *knowledge.Action, cost knowledge.Transition, during, then knowledge.HostState) {
	p.log.write(p.now, action.Name, "", h.Name)
	p.setHostState(h, during)
	h.switching = action.ID
	h.switched = p.after(cost.Duration, func() {
		p.setHostState(h, then)
		p.reports.answer(h.switching, nil)
	})
}

func (p *Plant) setFrequency(h *host, action *knowledge.Action) error {
	if err := h.is(knowledge.HostOn); err != nil {
		return err
	}
	if h.governor != nil {
		return fmt.Errorf("host %q has the %s governor, which sets the frequency itself", h.Name, h.Hardware.Governor)
	}
	speed, ok := action.With.Get("speed").Number()
	if !ok {
		return errors.New("with.speed is required, as a fraction of full speed")
	}
	step := h.Hardware.Frequency(speed)
	if math.Abs(step.Speed-speed) > speedTolerance {
		return fmt.Errorf("host %q has no speed %v: the nearest is %v", h.Name, speed, step.Speed)
	}
	h.step = step
	p.share(h)
	p.reports.hostChanged(h)
	p.reports.answer(action.ID, nil)
	return nil
}
