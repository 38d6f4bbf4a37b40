package wakeall

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

const (
	// surveyWait bounds the wait for a scheduler, so that a dead one does not keep the hosts asleep.
	surveyWait = 30 * time.Second
	// uncordonPause lies between two tries, and maxUncordons bounds those in progress.
	uncordonPause = 2 * time.Second
	maxUncordons  = 16
)

// askScheduler returns the nodes under the loop's cordons, and corrects the list by what it says:
// the marks on the nodes outlive any data folder.
func (w directWake) askScheduler(ctx context.Context, hosts list) (cordoned, softCordoned []string) {
	ctx, cancel := context.WithTimeout(ctx, surveyWait)
	defer cancel()
	nodes, err := w.cluster.Nodes(ctx)
	if err != nil {
		w.report.NotAsked = err.Error()
	}
	for _, node := range nodes {
		if w.report.Drained[node.Name] != "" {
			continue
		}
		entry, listed := hosts[node.Name]
		entry.onlyMarked = entry.onlyMarked || !listed
		entry.Drained = drainedReason(node.Labels)
		if node.State == knowledge.HostOff && !entry.ExpectedBy.IsZero() {
			entry.StopsBy = entry.ExpectedBy
		}
		up := node.State == knowledge.HostOn
		// A sleeper that someone else has drained keeps its cordon, by which the loop knows that it is not broken.
		ours := node.Cordoned() && (entry.Drained == "" || up)
		if ours {
			cordoned = append(cordoned, node.Name)
		}
		if node.SoftCordoned() {
			softCordoned = append(softCordoned, node.Name)
		}
		switch {
		case entry.Drained != "" && up:
			delete(hosts, node.Name)
		case listed, node.Cordoned() && !up:
			hosts[node.Name] = entry
		}
	}
	return cordoned, softCordoned
}

// softUncordon lifts the soft cordons, for which a node need not be up.
func (w directWake) softUncordon(ctx context.Context, nodes []string) []Wake {
	effector, listed := w.cluster.Performer(knowledge.DoSoftUncordon)
	return connector.AskAll(nodes, maxUncordons, func(node string) Wake {
		if !listed {
			return Wake{node, "no connector lists uncordon or soft_uncordon"}
		}
		return send(ctx, retrying{effector.Dispatcher}, knowledge.DoSoftUncordon, node, listEntry{}, surveyWait)
	})
}

// allowSoftUncordon lets a scheduler that may lift its cordons lift the soft ones too, which may
// date from a config that had the right to set them.
func allowSoftUncordon(c *config.Connector) {
	if slices.Contains(c.Actions, knowledge.DoUncordon) && slices.Contains(c.Offers, knowledge.DoSoftUncordon) {
		c.Actions = append(c.Actions, knowledge.DoSoftUncordon)
	}
}

// uncordon gives each node back once it is up.
func (w directWake) uncordon(ctx context.Context, nodes []string, hosts list) []Wake {
	effector, listed := w.cluster.Performer(knowledge.DoUncordon)
	began := time.Now()
	return connector.AskAll(nodes, maxUncordons, func(node string) Wake {
		if !listed {
			return Wake{node, "no connector lists uncordon"}
		}
		timeout := cmp.Or(w.safety.Timeouts[knowledge.DoPowerOn], knowledge.TimeAllowed(hosts[node].Boot))
		// All have been booting since the start, so only a node's own first try may take longer.
		left := max(timeout.Duration()-time.Since(began), surveyWait)
		lift := effector.Dispatcher
		if hosts[node].onlyMarked {
			lift = &rewaking{uncordon: lift, direct: w, lastWake: began}
		}
		return send(ctx, retrying{lift}, knowledge.DoUncordon, node, listEntry{}, left)
	})
}

// retrying tries until the context ends, and then returns the last failure.
type retrying struct{ loop.Dispatcher }

func (d retrying) Dispatch(ctx context.Context, action *knowledge.Action) error {
	for {
		err := d.Dispatcher.Dispatch(ctx, action)
		if err == nil || errors.Is(err, loop.ErrPermanent) {
			return err
		}
		if sleep.For(ctx, uncordonPause) != nil {
			return err
		}
	}
}
