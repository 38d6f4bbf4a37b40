// Package handback ends a loop that runs in Kubernetes, and leaves none of its nodes asleep or marked.
//
// The loop is stopped first, so that nothing marks a node again, whatever orders stand. The marks on the
// nodes then say what is left to undo, so neither the loop's log nor its volume is needed.
package handback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/inventory"
	"github.com/mapek-project/mapek/internal/server/wakeall"
	"github.com/mapek-project/mapek/knowledge"
)

// ownCluster stands in for a config that cannot be read, to find out whether that matters.
const ownCluster = "connectors: [{name: cluster, kubernetes: {}}]"

// ErrIncomplete says that some nodes are still asleep or marked. The output names them, with the causes.
var ErrIncomplete = errors.New("nodes are still asleep or marked")

// HandBack is one run.
type HandBack struct {
	// Config is the path of the config with which the loop runs.
	Config string
	// StopLoop returns once the loop has ended. It may have ended long before.
	StopLoop func(context.Context) error
	Out      io.Writer
	Logger   zerolog.Logger
}

// Run may be repeated, and then goes on with the nodes that are left.
func (h HandBack) Run(ctx context.Context) error {
	waker := wakeall.Waker{Config: h.Config, Logger: h.Logger}
	waker.Progress = func(hosts []string) { h.list("waking", hosts) }
	settings, unusable := config.Load(h.Config)
	switch {
	case unusable != nil:
		var err error
		settings, err = config.Parse("default", []byte(ownCluster))
		if err != nil {
			return err
		}
	case !settings.Mode.Acts():
		fmt.Fprintln(h.Out, "the loop only observes, so there is nothing to hand back")
		return nil
	case switchesOffUnmarked(settings):
		return errors.New("the config has no scheduler, so only the loop's data folder lists the sleeping hosts: " +
			"run `mapek wake-all` in its pod, and then give Helm --no-hooks")
	default:
		unusable = waker.Check()
	}
	if unusable != nil {
		return h.stopIfNoneMarked(ctx, settings, unusable)
	}
	if err := h.stop(ctx); err != nil {
		return err
	}
	report, err := waker.WakeMarked(ctx)
	if err != nil {
		return err
	}
	report.WriteHosts(h.Out)
	return h.verify(ctx, settings)
}

// switchesOffUnmarked reports whether a host may sleep with no mark to show for it.
func switchesOffUnmarked(settings *config.Config) bool {
	actions := settings.Actions()
	switchesOff := slices.Contains(actions, knowledge.DoPowerOff) || slices.Contains(actions, knowledge.AnyAction)
	return switchesOff && !slices.ContainsFunc(settings.Connectors, config.Connector.Schedules)
}

// stopIfNoneMarked is for a config that can wake nothing here. A loop that never started with it
// must not hold up an uninstall. One that has nodes asleep is left running, since it may still be able to wake them.
func (h HandBack) stopIfNoneMarked(ctx context.Context, settings *config.Config, unusable error) error {
	marked, err := h.markedNodes(ctx, settings)
	if err != nil {
		return errors.Join(unusable, err)
	}
	if len(marked) > 0 {
		h.list("asleep or marked:", marked)
		return fmt.Errorf("nothing was changed, since no node could be woken: %w", unusable)
	}
	if err := h.stop(ctx); err != nil {
		return err
	}
	return h.verify(ctx, settings)
}

func (h HandBack) stop(ctx context.Context) error {
	if err := h.StopLoop(ctx); err != nil {
		return fmt.Errorf("no node was woken, since the loop may still run: %w", err)
	}
	fmt.Fprintln(h.Out, "the loop has stopped")
	return nil
}

// verify asks the scheduler afresh, and so does not rely on what the actions have answered.
func (h HandBack) verify(ctx context.Context, settings *config.Config) error {
	marked, err := h.markedNodes(ctx, settings)
	if err != nil {
		return err
	}
	if len(marked) > 0 {
		h.list("still asleep or marked:", marked)
		fmt.Fprintln(h.Out, "the loop stays stopped; mend the cause and try again, "+
			"or give Helm --no-hooks to leave them so")
		return ErrIncomplete
	}
	fmt.Fprintln(h.Out, "no node is asleep or marked")
	return nil
}

// markedNodes opens only the scheduler, so it needs no secret of a BMC's.
func (h HandBack) markedNodes(ctx context.Context, settings *config.Config) (names []string, err error) {
	i := slices.IndexFunc(settings.Connectors, config.Connector.Schedules)
	if i < 0 {
		return nil, nil
	}
	cluster, err := inventory.New(&config.Config{Connectors: settings.Connectors[i : i+1]}, h.Logger)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	nodes, err := cluster.Nodes(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether nodes are asleep or marked: %w", err)
	}
	for _, node := range nodes {
		if node.Cordoned() || node.SoftCordoned() {
			names = append(names, node.Name)
		}
	}
	return names, nil
}

func (h HandBack) list(heading string, nodes []string) {
	fmt.Fprintln(h.Out, heading, humantext.Printable(strings.Join(nodes, ", ")))
}
