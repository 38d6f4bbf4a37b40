package plant

import (
	"errors"
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// Actions lists what the cluster can perform.
func (p *Plant) Actions() []string {
	actions := []string{knowledge.DoInstall, knowledge.DoStart, knowledge.DoStop, knowledge.DoDelete}
	if p.spec.LiveMigration {
		actions = append(actions, knowledge.DoMigrate)
	}
	return append(actions, knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoSetFrequency)
}

// Perform begins an action at the present time. [Plant.Advance] returns its result when it ends.
// One that the cluster cannot perform fails at once and changes nothing, and one that comes
// after the run is over is ignored.
func (p *Plant) Perform(action *knowledge.Action) {
	if p.over() {
		return
	}
	if err := p.begin(action); err != nil {
		p.reports.answer(action.ID, err)
	}
}

// begin returns why an action cannot be done. Otherwise the action itself answers, when it ends.
func (p *Plant) begin(action *knowledge.Action) error {
	switch action.Name {
	case knowledge.DoInstall:
		return p.onTask(action, p.install)
	case knowledge.DoStart:
		return p.onTask(action, p.start)
	case knowledge.DoStop:
		return p.onTask(action, p.stop)
	case knowledge.DoDelete:
		return p.onTask(action, p.delete)
	case knowledge.DoMigrate:
		return p.onTask(action, p.migrate)
	case knowledge.DoPowerOn:
		return p.onHost(action, p.powerOn)
	case knowledge.DoPowerOff:
		return p.onHost(action, p.powerOff)
	case knowledge.DoSetFrequency:
		return p.onHost(action, p.setFrequency)
	default:
		return fmt.Errorf("a simulated cluster cannot %q", action.Name)
	}
}

func (p *Plant) onTask(action *knowledge.Action, do func(*task, *knowledge.Action) error) error {
	t := p.taskByName[action.Subject]
	if t == nil {
		return fmt.Errorf("there is no task %q", action.Subject)
	}
	return do(t, action)
}

func (p *Plant) onHost(action *knowledge.Action, do func(*host, *knowledge.Action) error) error {
	h := p.hostByName[action.Subject]
	if h == nil {
		return fmt.Errorf("there is no host %q", action.Subject)
	}
	return do(h, action)
}

// destination returns the host that an action sends its task to.
func (p *Plant) destination(action *knowledge.Action) (*host, error) {
	name := action.With.Get("host")
	if !name.Known() {
		return nil, errors.New("with.host is required")
	}
	h := p.hostByName[name.String()]
	if h == nil {
		return nil, fmt.Errorf("there is no host %q", name)
	}
	return h, nil
}
