package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// pollEvery is how often a node is read while an effect is awaited.
	pollEvery = 500 * time.Millisecond
	// answerWithin is how long a resumed node has to answer the controller's ping.
	answerWithin = 20 * time.Second
)

// plainName has nothing that Slurm would read as a list of nodes.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

// Dispatch implements [connector.Connector].
func (c *Cluster) Dispatch(ctx context.Context, action *knowledge.Action) error {
	do := map[string]func(context.Context, *node) error{
		knowledge.DoCordon: c.cordon, knowledge.DoUncordon: c.uncordon,
		knowledge.DoPowerOff: c.powerDown, knowledge.DoPowerOn: c.powerUp,
	}[action.Name]
	if do == nil {
		return connector.Unknown(action)
	}
	n, err := c.readNode(ctx, action.Subject)
	if err != nil {
		return err
	}
	if n.takenOver() != "" && action.Name != knowledge.DoUncordon {
		return notOurs(n)
	}
	return do(ctx, n)
}

// SwitchOff implements [connector.Scheduler].
func (c *Cluster) SwitchOff(ctx context.Context, name string, cut func(context.Context) error) error {
	n, err := c.readVacant(ctx, name)
	if err != nil {
		return err
	}
	if !n.ourDrain() {
		if !c.switches {
			return connector.Refuse("%s is not drained, so it could get a job: give the Slurm connector the actions cordon and uncordon", name)
		}
		// This closes it as well. If a job has slipped in, Slurm waits for its end.
		if err := c.powerDown(ctx, n); err != nil {
			return err
		}
		if _, err := c.readVacant(ctx, name); err != nil {
			return err
		}
	}
	return cut(ctx)
}

// readVacant returns a node if nobody has a claim on it.
func (c *Cluster) readVacant(ctx context.Context, name string) (*node, error) {
	n, err := c.readNode(ctx, name)
	if err != nil {
		return nil, err
	}
	jobs, err := c.readJobs(ctx, jobColumns, "--nodelist="+name)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if len(j.held) > 0 {
			return nil, connector.Refuse("%s holds job %s", name, j.name())
		}
	}
	switch {
	case n.takenOver() != "":
		return nil, notOurs(n)
	case n.taken > 0 || n.has("reserved", "maintenance") || n.power() == knowledge.HostBooting:
		return nil, connector.Refuse("%s is in use: Slurm shows it as %s", name, &n.state)
	default:
		return n, nil
	}
}

func (c *Cluster) cordon(ctx context.Context, n *node) error {
	switch {
	case n.cordoned():
		return nil
	case !n.open(): // Slurm would requeue the jobs of one that is powering up
		return connector.Refuse("%s is not in service: Slurm shows it as %s", n.name, &n.state)
	}
	return c.change(ctx, n, (*node).cordoned, "State=DRAIN", "Reason="+ourReason)
}

func (c *Cluster) uncordon(ctx context.Context, n *node) error {
	switch {
	case !n.cordoned():
		return nil
	case n.power() != knowledge.HostOn:
		return fmt.Errorf("%s is not up yet: Slurm shows it as %s", n.name, &n.state)
	}
	c.resuming.Store(n.name, n.state)
	defer c.resuming.Delete(n.name)
	brief, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	err := c.change(brief, n, func(n *node) bool { return !n.ourDrain() && !n.has("not_responding") }, "State=RESUME")
	if err == nil {
		return nil
	}
	// Slurm takes minutes to notice that a node has gone off. Without the drain, nothing would wake it.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), answerWithin)
	defer cancel()
	if n, readErr := c.readNode(ctx, n.name); readErr == nil && n.takenOver() == "" && n.taken == 0 && n.power() == knowledge.HostFailed {
		return errors.Join(fmt.Errorf("%s does not answer, so it stays drained", n.name), c.update(ctx, n.name, "State=DRAIN", "Reason="+ourReason))
	}
	return err
}

func (c *Cluster) powerDown(ctx context.Context, n *node) error {
	asked := func(n *node) bool { return n.has("power_down", "powering_down", "powered_down") }
	switch {
	case n.power() == knowledge.HostBooting:
		return connector.Refuse("%s is powering up", n.name)
	case asked(n): // asking again would run SuspendProgram again
		return nil
	}
	return c.change(ctx, n, asked, "State=POWER_DOWN", "Reason="+ourReason)
}

// powerUp first lets a node finish stopping, since Slurm ignores the request until then.
func (c *Cluster) powerUp(ctx context.Context, n *node) error {
	n, err := c.await(ctx, n.name, func(n *node) bool { return n.power() != knowledge.HostStopping })
	if err != nil {
		return err
	}
	asked := func(n *node) bool { return n.power() == knowledge.HostBooting || n.power() == knowledge.HostOn }
	switch {
	case n.takenOver() != "":
		return notOurs(n)
	case asked(n):
		return nil
	case !n.has("powered_down"):
		return connector.Refuse("Slurm did not power %s down, so it cannot power it up: it shows it as %s", n.name, &n.state)
	}
	return c.change(ctx, n, asked, "State=POWER_UP")
}

func notOurs(n *node) error {
	return connector.Refuse("%s is in someone else's hands (%.200q)", n.name, n.takenOver())
}

// change updates a node, and waits until that shows.
func (c *Cluster) change(ctx context.Context, n *node, shows func(*node) bool, changes ...string) error {
	if err := c.update(ctx, n.name, changes...); err != nil {
		return err
	}
	n, err := c.await(ctx, n.name, func(n *node) bool { return shows(n) || n.takenOver() != "" })
	if err == nil && !shows(n) {
		return notOurs(n)
	}
	return err
}

func (c *Cluster) update(ctx context.Context, name string, changes ...string) error {
	_, err := c.run(ctx, "scontrol", append([]string{"update", "NodeName=" + name}, changes...)...)
	if says(err, noRight) {
		return connector.Refuse("%w; %s", err, fixRights)
	}
	return err
}

func says(err error, words string) bool { return err != nil && strings.Contains(err.Error(), words) }

func (c *Cluster) await(ctx context.Context, name string, holds func(*node) bool) (*node, error) {
	for {
		n, err := c.readNode(ctx, name)
		if err != nil || holds(n) {
			return n, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%s is still %s: %w", name, &n.state, context.Cause(ctx))
		case <-time.After(pollEvery):
		}
	}
}

func (c *Cluster) readNode(ctx context.Context, name string) (*node, error) {
	if !plainName.MatchString(name) || strings.EqualFold(name, "all") {
		return nil, connector.Refuse("%.100q is not the name of one node", name)
	}
	nodes, err := c.readNodes(ctx, "--nodes="+name)
	if err != nil {
		return nil, err
	}
	if len(nodes) != 1 || nodes[0].name != name {
		return nil, connector.Refuse("Slurm has no node %s", name)
	}
	return nodes[0], nil
}
