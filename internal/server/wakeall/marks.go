package wakeall

import (
	"context"
	"time"

	"github.com/mapek-project/mapek/internal/connect/inventory"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// Check returns why the config could wake no host, such as a secret that is missing. It calls nothing.
func (w Waker) Check() error {
	cluster, _, err := w.openConfig(new(Report))
	if err != nil {
		return err
	}
	cluster.Close()
	return nil
}

// WakeMarked wakes the nodes that carry the loop's marks, and gives them back to their scheduler.
// It uses no data folder, and so cannot pause the loop, which must have stopped.
func (w Waker) WakeMarked(ctx context.Context) (*Report, error) {
	report := new(Report)
	cluster, safety, err := w.openConfig(report)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	return report, directWake{w, cluster, safety, report}.restore(ctx, list{})
}

func (w Waker) openConfig(report *Report) (*inventory.Inventory, knowledge.Safety, error) {
	settings, err := w.settings()
	if err != nil {
		return nil, knowledge.Safety{}, err
	}
	cluster, err := w.open(settings, report)
	return cluster, settings.Safety, err
}

// rewaking is an uncordon that repeats the wake of a node which stays down. A host that is still
// shutting down may take a power_on for needless.
type rewaking struct {
	uncordon loop.Dispatcher
	direct   directWake
	lastWake time.Time
}

func (r *rewaking) Dispatch(ctx context.Context, action *knowledge.Action) error {
	err := r.uncordon.Dispatch(ctx, action)
	power, listed := r.direct.cluster.Performer(knowledge.DoPowerOn)
	if err == nil || !listed || time.Since(r.lastWake) < repeatPause {
		return err
	}
	wake := send(ctx, power.Dispatcher, knowledge.DoPowerOn, action.Subject, listEntry{}, callWait)
	r.lastWake = time.Now()
	if wake.Error != "" {
		r.direct.Logger.Warn().Str("host", wake.Host).Str("error", wake.Error).Msg("power_on failed")
	}
	return err
}
