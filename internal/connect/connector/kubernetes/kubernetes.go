// Package kubernetes connects the loop to a Kubernetes cluster.
//
// It mirrors nodes, pods, disruption budgets and volumes by list and watch, and turns the
// scheduler's hard constraints into the labels that a planner reads. The scheduler still places every
// pod: the connector only closes and opens nodes, evicts, steers a replacement away from its
// replicas, and watches where it lands.
package kubernetes

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

// mirrorPause is the time between two looks at a mirror, which cost the API server nothing.
const mirrorPause = 100 * time.Millisecond

// unfinished selects the pods that hold a node, or want one.
const unfinished = "status.phase!=Succeeded,status.phase!=Failed"

// Cluster is a [connector.Scheduler].
type Cluster struct {
	connector.Drains
	settings Settings
	logger   zerolog.Logger
	api      *api
	// self is the name of the pod that this program runs in, if any.
	self string

	nodes   *mirror[*corev1.Node, *kubemodel.Node]
	pods    *mirror[*corev1.Pod, *kubemodel.Pod]
	budgets *mirror[*policyv1.PodDisruptionBudget, *kubemodel.Budget]
	claims  *mirror[*corev1.PersistentVolumeClaim, *kubemodel.Claim]
	volumes *mirror[*corev1.PersistentVolume, *kubemodel.Volume]

	shapes      kubemodel.Shapes
	usageReader *usageReader
	events      eventQueue
	surveyed    lastSurvey
	moves       moves
	setbacks    kubemodel.Setbacks
	// evicting is held from the search for room until that room is booked. Cordons share it.
	evicting sync.RWMutex
	// placing lets one waiting pod at a time look for room, since each look takes a snapshot's memory.
	placing sync.Mutex
	// turn wakes one of the evictions that wait, when a replacement has got its node.
	turn chan struct{}
	// steering is held while steering taints are set or lifted.
	steering sync.Mutex
	// evictions counts those under way.
	evictions atomic.Int32
}

var _ connector.Scheduler = (*Cluster)(nil)

// Open reads the credentials, and calls nothing yet.
func (s Settings) Open(options connector.Options) (connector.Connector, error) {
	api, self, err := connect(s, options.Logger)
	if err != nil {
		return nil, err
	}
	c := &Cluster{settings: s, logger: options.Logger, api: api, self: self, turn: make(chan struct{}, 1)}
	c.nodes = newMirror(api.core, "nodes", "", kubemodel.NodeOf, nil)
	c.pods = newMirror(
		api.core,
		"pods",
		unfinished,
		c.shapes.PodOf,
		func(p *kubemodel.Pod) string { return string(p.Workload) },
	)
	c.budgets = newMirror(api.policy, "poddisruptionbudgets", "", kubemodel.BudgetOf, nil)
	c.claims = newMirror(api.core, "persistentvolumeclaims", "", kubemodel.ClaimOf, nil)
	c.volumes = newMirror(api.core, "persistentvolumes", "", kubemodel.VolumeOf, nil)
	c.events.client, c.events.logger = api.events, options.Logger
	c.setbacks.First = s.Settle
	c.usageReader, err = newUsageReader(s, api, options.Logger)
	return c, err
}

// Dispatch implements [connector.Connector].
func (c *Cluster) Dispatch(ctx context.Context, action *knowledge.Action) error {
	switch action.Name {
	case knowledge.DoCordon:
		return markPermanent(c.betweenMoves(ctx, action.Subject, c.cordon))
	case knowledge.DoUncordon:
		return c.uncordon(ctx, action.Subject)
	case knowledge.DoSoftCordon:
		return markPermanent(c.betweenMoves(ctx, action.Subject, c.softCordon))
	case knowledge.DoSoftUncordon:
		return markPermanent(c.betweenMoves(ctx, action.Subject, c.softUncordon))
	case knowledge.DoEvict:
		c.evictions.Add(1)
		defer c.evictions.Add(-1)
		return c.evict(ctx, action.Subject, action.With.From(), action.With.Host())
	case knowledge.DoPlace:
		return c.place(ctx, action.Subject, action.With.Host())
	default:
		return connector.Unknown(action)
	}
}

type follower interface {
	catchUp(ctx context.Context) error
	stop()
}

func (c *Cluster) mirrors() []follower {
	return []follower{c.nodes, c.pods, c.budgets, c.claims, c.volumes}
}

// catchUp returns once the mirrors show the present. A watch can outlive its server for a while, so
// it first asks for something that only a server in touch with its store can give.
func (c *Cluster) catchUp(ctx context.Context) error {
	err := c.api.core.Get().Resource("nodes").VersionedParams(&metav1.ListOptions{Limit: 1}, parameters).
		Timeout(callTimeout).Do(ctx).Error()
	if err != nil {
		return fmt.Errorf("cannot list the nodes: %w", err)
	}
	for _, m := range c.mirrors() {
		if err := m.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}

// look returns the present, or an error.
func (c *Cluster) look(ctx context.Context) (*kubemodel.Snapshot, error) {
	if err := c.catchUp(ctx); err != nil {
		return nil, err
	}
	return c.arrange(nil), nil
}

// arrange reads the mirrors, and counts the pods of some moves as gone from their nodes to others.
func (c *Cluster) arrange(moves []kubemodel.Move) *kubemodel.Snapshot {
	return kubemodel.NewSnapshot(kubemodel.Cluster{
		Now: time.Now(), Nodes: c.nodes.all(), Pods: c.pods.all(), Budgets: c.budgets.all(),
		Claim: c.claims.get, Volume: c.volumes.get, Moves: moves,
		Settle: c.settings.Settle, EvictEmptyDir: c.settings.EvictEmptyDir, Self: c.self, Setbacks: &c.setbacks,
		Drained: c.IsDrained,
	})
}

// Close implements [connector.Scheduler].
func (c *Cluster) Close() {
	c.events.flush()
	for _, m := range c.mirrors() {
		m.stop()
	}
}
