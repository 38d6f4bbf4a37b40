package wakeall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/inventory"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

const (
	// unknownBoot is the wait after a batch whose hardware was never described.
	unknownBoot = 30 * time.Second
	// callWait bounds the wait for one host's effector, so that a dead one cannot hold up the rest.
	callWait = time.Minute
	// repeatPause lies between two wakes of a host that may still be shutting down.
	repeatPause = 30 * time.Second
)

// Waker switches on the listed hosts without the loop.
type Waker struct {
	DataDir string
	// Config is the file that has the effector for power_on, and the scheduler if there is one.
	Config string
	// Gap is the wait between batches. If it is nil, that is the longest boot of the earlier batch.
	Gap *time.Duration
	// Progress is told of each batch as it is sent.
	Progress func(hosts []string)
	Logger   zerolog.Logger
}

// WakeAll leaves the order for the loop, which from then on switches nothing off and pauses as soon
// as it can. Then it tries every listed host, whatever becomes of the others. The list stays as it
// is, since only a sensor can say that a host is on.
func (w Waker) WakeAll(ctx context.Context, order knowledge.Command) (*Report, error) {
	report := &Report{Wakes: []Wake{}}
	if err := statefile.Write(orderFile(w.DataDir), order); err != nil {
		report.NotPaused = err.Error() // a full disk must not keep the hosts asleep
	}
	hosts, err := readList(w.DataDir)
	if err != nil {
		report.NotRead = err.Error() // the rest of the list, and a scheduler's marks, still name hosts
	}
	report.Drained, err = readDrained(w.DataDir)
	if err != nil {
		return nil, fmt.Errorf("no host was woken, as it is not known which are drained; "+
			"delete the file to wake them all: %w", err)
	}
	settings, err := w.settings()
	noMarksToFind := w.Config == "" ||
		err == nil && (!settings.Mode.Acts() || !slices.ContainsFunc(settings.Connectors, config.Connector.Schedules))
	if len(hosts) == 0 && noMarksToFind {
		return report, nil
	}
	var cluster *inventory.Inventory
	if err == nil {
		cluster, err = w.open(settings, report)
	}
	if err != nil {
		return nil, fmt.Errorf("no host was woken, of %d asleep: %w", len(hosts), err)
	}
	defer cluster.Close()
	err = directWake{w, cluster, settings.Safety, report}.restore(ctx, hosts)
	report.Interrupted = ctx.Err() != nil
	if err != nil && !report.Interrupted {
		return nil, err
	}
	return report, nil
}

// directWake is one run of a [Waker], once its connectors are open.
type directWake struct {
	Waker
	cluster *inventory.Inventory
	safety  knowledge.Safety
	report  *Report
}

// restore wakes the hosts and gives them back to their scheduler. One that may still be shutting
// down is woken again, which holds up none of the others.
func (w directWake) restore(ctx context.Context, hosts list) error {
	cordoned, softCordoned := w.askScheduler(ctx, hosts)
	leaveDrained(hosts, w.report)
	stopping, stopped := hosts.stopping(time.Now())
	if err := w.wake(ctx, hosts); err != nil {
		return err
	}
	w.report.SoftUncordons = w.softUncordon(ctx, softCordoned)
	if _, listed := w.cluster.Performer(knowledge.DoUncordon); !listed && len(cordoned) > 0 {
		cordoned, _ = w.askScheduler(ctx, hosts) // a scheduler that wakes a node itself drops the mark
	}
	w.report.Uncordons = w.uncordon(ctx, slices.DeleteFunc(slices.Clone(cordoned), stopping.has), hosts)
	if len(stopping) == 0 {
		return nil
	}
	if err := w.wakeAgain(ctx, stopping, stopped); err != nil {
		return err
	}
	cordoned = slices.DeleteFunc(cordoned, func(node string) bool { return !stopping.has(node) })
	w.report.Uncordons = append(w.report.Uncordons, w.uncordon(ctx, cordoned, hosts)...)
	return nil
}

// leaveDrained takes the drained hosts off the list, and reports each as not woken.
func leaveDrained(hosts list, report *Report) {
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		if reason := cmp.Or(report.Drained[name], hosts[name].Drained); reason != "" {
			report.Wakes = append(report.Wakes, Wake{name, leftAlone + reason})
			delete(hosts, name)
		}
	}
}

// wakeAgain repeats the wake of each host until its shutdown must have ended, or once after the gap.
func (w directWake) wakeAgain(ctx context.Context, hosts list, until time.Time) error {
	pause := repeatPause
	if w.Gap != nil {
		pause, until = *w.Gap, time.Now().Add(*w.Gap)
	}
	w.Logger.Warn().Strs("hosts", slices.Sorted(maps.Keys(hosts))).
		Stringer("for", max(time.Until(until), 0).Round(time.Second)).
		Msg("these may still be shutting down, and will be woken again")
	for len(hosts) > 0 {
		if err := sleep.For(ctx, min(pause, time.Until(until))); err != nil {
			return err
		}
		stopping, _ := hosts.stopping(time.Now())
		again := w
		again.report = new(Report)
		err := again.wake(ctx, hosts)
		w.report.replace(again.report.Wakes)
		if err != nil || w.Gap != nil {
			return err
		}
		hosts = stopping
	}
	return nil
}

func (w Waker) settings() (*config.Config, error) {
	if w.Config == "" {
		return nil, errors.New("the loop last ran with no config: give --config, with an effector for power_on")
	}
	return config.Load(w.Config)
}

// open leaves out what cannot wake a host, so that the lack of its secrets does not stop wake-all. Nor
// does a scheduler that cannot be opened, unless it is what wakes the hosts.
func (w Waker) open(settings *config.Config, report *Report) (*inventory.Inventory, error) {
	if !settings.Mode.Acts() {
		return nil, fmt.Errorf("the mode of %s is observe, in which nothing is changed: "+
			"give a --config with mode: act", w.Config)
	}
	wakes := func(e knowledge.Effector) bool {
		return slices.Contains(e.Actions, knowledge.DoPowerOn) || slices.Contains(e.Actions, knowledge.AnyAction)
	}
	settings.Effectors = slices.DeleteFunc(settings.Effectors, func(e config.Effector) bool { return !wakes(e.Effector) })
	settings.Connectors = slices.DeleteFunc(settings.Connectors, func(c config.Connector) bool {
		return !wakes(c.Effector) && !c.Schedules()
	})
	for i := range settings.Connectors {
		allowSoftUncordon(&settings.Connectors[i])
	}
	cluster, err := inventory.New(settings, w.Logger)
	i := slices.IndexFunc(settings.Connectors, config.Connector.Schedules)
	if err != nil && i >= 0 && !wakes(settings.Connectors[i].Effector) {
		report.NotAsked = err.Error()
		settings.Connectors = slices.Delete(settings.Connectors, i, i+1)
		return inventory.New(settings, w.Logger)
	}
	return cluster, err
}

func (w directWake) wake(ctx context.Context, hosts list) error {
	effector, listed := w.cluster.Performer(knowledge.DoPowerOn)
	if len(hosts) == 0 {
		return nil
	} else if !listed {
		return fmt.Errorf("no host was woken, of %d asleep: no effector of %s lists power_on: "+
			"give another --config", len(hosts), w.Config)
	}
	var gap time.Duration
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(hosts)), batchSize(w.safety, len(hosts))) {
		if err := sleep.For(ctx, gap); err != nil {
			return err
		}
		w.Progress(batch)
		w.report.Wakes = append(w.report.Wakes, connector.AskAll(batch, len(batch), func(host string) Wake {
			timeout := cmp.Or(w.safety.Timeouts[knowledge.DoPowerOn].Duration(), callWait+hosts[host].Boot.Duration())
			return send(ctx, effector.Dispatcher, knowledge.DoPowerOn, host, hosts[host], timeout)
		})...)
		gap = 0
		for _, host := range batch {
			gap = max(gap, cmp.Or(hosts[host].Boot.Duration(), unknownBoot))
		}
		if w.Gap != nil {
			gap = *w.Gap
		}
	}
	return nil
}

// batchSize is the strictest limit on waking, since the list does not say which group a host is in.
// Nor does it give a group's size, so a share is of the hosts listed.
func batchSize(safety knowledge.Safety, listed int) int {
	size := listed
	for _, budget := range safety.Budgets {
		atOnce := knowledge.Quota{Hosts: budget.WakeAtOnce, Share: budget.WakeAtOnceShare}
		for _, quota := range []knowledge.Quota{atOnce, budget.WakePerMinute} {
			if most := quota.Of(listed); most > 0 {
				size = min(size, most)
			}
		}
	}
	return size
}

func send(ctx context.Context, to loop.Dispatcher, do, host string, entry listEntry, timeout time.Duration) Wake {
	const rule = string(knowledge.OrderWakeAll)
	action := &knowledge.Action{Attempt: 1, Header: knowledge.Header{
		Name: do, Subject: host, State: knowledge.Started,
		ID: knowledge.DeriveID(knowledge.KindAction, knowledge.ID(do), rule, host, time.Now(), 0),
	}}
	if entry.Sequence > 0 {
		action.Sequence = entry.Sequence + 1
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := to.Dispatch(ctx, action)
	switch {
	case err == nil:
		return Wake{Host: host}
	case errors.Is(err, context.DeadlineExceeded):
		return Wake{host, fmt.Sprintf("no answer within %v", timeout)}
	default:
		return Wake{host, err.Error()}
	}
}
