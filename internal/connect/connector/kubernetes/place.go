package kubernetes

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
)

// place waits for the scheduler to bind a pod, to whichever node. If it will not, though one has had
// room for a while, it knows something that the connector does not, and no further node would help.
func (c *Cluster) place(ctx context.Context, name, expected string) error {
	for hadRoom := false; ; {
		p, err := c.awaitBinding(ctx, name)
		if p == nil || err != nil {
			return err
		}
		if err := c.catchUp(ctx); err != nil {
			return err
		}
		found, obstacles, warmingUp := c.findRoom(p, expected)
		switch {
		case found == "" && warmingUp: // giving up would wake a further node for it
		case found == "":
			return connector.Refuse("no node can take %s (%s)", name, obstacles)
		case hadRoom:
			why := fmt.Sprintf("the scheduler refused it though %s had room: %s", found, p.Verdict)
			c.setbacks.Add(kubemodel.Placing(p), why, time.Now())
			return connector.Refuse("%s: %s", name, why)
		}
		hadRoom = found != ""
	}
}

// findRoom returns a node that could take a waiting pod. If there is none, it says why, and whether the
// expected one is still warming up.
func (c *Cluster) findRoom(p *kubemodel.Pod, expected string) (node, obstacles string, warmingUp bool) {
	c.placing.Lock()
	defer c.placing.Unlock()
	s := c.arrange(nil)
	node, obstacles = s.AnyRoom(p)
	return node, obstacles, node == "" && s.IsWarmingUp(expected, p)
}

// awaitBinding returns the pod if it is still there, and without a node, when patience has run out.
func (c *Cluster) awaitBinding(ctx context.Context, name string) (p *kubemodel.Pod, err error) {
	start := time.Now()
	err = wait.PollUntilContextCancel(ctx, mirrorPause, true, func(ctx context.Context) (bool, error) {
		if err := c.pods.catchUp(ctx); err != nil {
			return false, err
		}
		p = c.pods.get(name)
		if p != nil && (p.Node != "" || p.Terminating) {
			p = nil
		}
		return p == nil || time.Since(start) > c.settings.Patience, nil
	})
	return p, err
}
