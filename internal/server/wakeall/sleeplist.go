package wakeall

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

const (
	// longestShutdown is how long wake-all waits for a host to go off, unless its step allows more.
	longestShutdown = 5 * time.Minute
	// overrun is how late a host may be in going off, before its stop time is taken to be wrong.
	overrun = 15 * time.Second
)

// SleepList is the loop's side of wake-all: it keeps the list of sleeping hosts, and obeys an order
// that was left for it.
type SleepList struct {
	dataDir string
	// live is nil while the loop starts, when it may already be sending actions.
	live atomic.Pointer[loop.Live]
	// recalled says that the loop has known every listed host to be asleep.
	recalled atomic.Bool

	mu      sync.Mutex
	hosts   list
	drained drainedHosts
}

// OpenSleepList reads the list of a data folder.
func OpenSleepList(dataDir string) (*SleepList, error) {
	hosts, err := readList(dataDir)
	drained, drainedErr := readDrained(dataDir)
	return &SleepList{dataDir: dataDir, hosts: hosts, drained: drained}, errors.Join(err, drainedErr)
}

// Attach hands over the loop once it has started. [SleepList.Update] and [SleepList.Obey] need it.
func (l *SleepList) Attach(live *loop.Live) { l.live.Store(live) }

// Add implements [inventory.SleepList].
func (l *SleepList) Add(powerOff *knowledge.Action) (markSent func(seenOff bool), err error) {
	known := l.shutdownOf(powerOff)
	write := func(stopsBy, expectedBy time.Time) error {
		return l.edit(func(hosts list) {
			entry := hosts[powerOff.Subject]
			entry.Sequence = powerOff.Sequence
			entry.LastChange = known.lastChange
			entry.StopsBy, entry.ExpectedBy = stopsBy, expectedBy
			hosts[powerOff.Subject] = entry
		})
	}
	latest := time.Now().Add(known.longest).UTC()
	// If one of these writes fails, wake-all only waits longer.
	markSent = func(seenOff bool) {
		expected := time.Now().Add(known.stop).UTC()
		switch {
		case seenOff:
			_ = write(time.Time{}, time.Time{})
		case known.guessed:
			_ = write(latest, expected)
		default:
			_ = write(expected, expected)
		}
	}
	return markSent, write(latest, time.Time{})
}

// shutdown is what the loop knows of a host that it is switching off.
type shutdown struct {
	// stop is how long the host runs on after an effector has accepted its power_off, and longest
	// how long its step allows. guessed says that no power model gave the stop.
	stop, longest time.Duration
	guessed       bool
	lastChange    time.Time
}

func (l *SleepList) shutdownOf(action *knowledge.Action) shutdown {
	known := shutdown{longest: longestShutdown}
	l.inspect(func(view *knowledge.View) {
		known.longest = max(known.longest, view.Safety().Timeouts[knowledge.DoPowerOff].Duration())
		if plan := view.Plan(action.Cause); plan != nil {
			for i := range plan.Steps {
				if plan.Steps[i].ID == action.ID {
					known.longest = max(known.longest, plan.Steps[i].Timeout.Duration())
				}
			}
		}
		host := view.Host(action.Subject)
		if host == nil {
			return
		}
		known.lastChange = lastChange(host)
		basis, discovered := host.Labels[powermodel.Label]
		known.guessed = discovered && basis != powermodel.Given
		// A scheduler may miss a node before it has lost power, so a shorter time that was learnt does not count.
		stop := view.StopTiming(host)
		known.stop = max(stop.Stated, stop.Expected).Duration()
	})
	return known
}

// inspect does nothing while the loop starts.
func (l *SleepList) inspect(look func(*knowledge.View)) {
	if live := l.live.Load(); live != nil {
		live.Inspect(look)
	}
}

// OrderWaiting implements [inventory.SleepList].
func (l *SleepList) OrderWaiting() bool {
	_, err := os.Stat(orderFile(l.dataDir))
	return err == nil
}

// OrderLogged implements [inventory.SleepList].
func (l *SleepList) OrderLogged() (logged bool) {
	l.inspect(func(view *knowledge.View) {
		logged = view.Paused() != nil && view.Paused().Order == knowledge.OrderWakeAll
	})
	return logged
}

func (l *SleepList) edit(change func(list)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	hosts := maps.Clone(l.hosts)
	change(hosts)
	if maps.Equal(hosts, l.hosts) {
		return nil
	}
	if err := statefile.Write(listFile(l.dataDir), hosts); err != nil {
		return err
	}
	l.hosts = hosts
	return nil
}

// Update adds the hosts that another process switched off, and strikes off those that have woken or
// have been removed. It also notes which hosts are drained.
func (l *SleepList) Update() error {
	return errors.Join(l.updateDrained(), l.updateAsleep())
}

func (l *SleepList) updateAsleep() error {
	return l.edit(func(hosts list) {
		now := time.Now()
		l.live.Load().Inspect(func(view *knowledge.View) {
			for host := range view.Asleep() {
				hosts[host.Name] = hosts[host.Name].updated(host, now)
			}
			maps.DeleteFunc(hosts, func(name string, entry listEntry) bool {
				host := view.Host(name)
				if host == nil {
					return l.recalled.Load() // until then, the log may be new
				}
				woken := entry.hasWoken(host) || l.recalled.Load() && host.State == knowledge.HostOn
				return woken && host.Sleep == "" && !view.MayBeStopping(host, now)
			})
		})
	})
}

// updated returns the entry of a host that the loop takes to be asleep.
func (e listEntry) updated(host *knowledge.Host, now time.Time) listEntry {
	if host.Hardware != nil {
		e.Boot = host.Hardware.Boot.Duration
	}
	if e.LastChange.IsZero() {
		e.LastChange = host.Since
	}
	e.Drained = drainedReason(host.Labels)
	stopping := host.State == knowledge.HostOn || host.State == knowledge.HostStopping
	switch {
	case host.State == knowledge.HostOff:
		e.StopsBy, e.ExpectedBy = time.Time{}, time.Time{}
	case stopping && !e.StopsBy.IsZero() && now.Sub(e.StopsBy) > overrun:
		e.StopsBy = now.Add(longestShutdown).UTC()
	}
	return e
}

// Obey brings the loop up to date with the data folder. It recalls the sleeping hosts that the log
// has lost. Then it logs the order that wake-all has left, if there is one, and reports whether it did.
func (l *SleepList) Obey(ctx context.Context) (bool, error) {
	if err := l.recall(ctx); err != nil {
		return false, err
	}
	return l.logOrder(ctx)
}

// logOrder pauses the loop. The order's file stays until the knowledge base shows the pause.
func (l *SleepList) logOrder(ctx context.Context) (bool, error) {
	var order knowledge.Command
	err := statefile.Read(orderFile(l.dataDir), &order)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	order.Order = knowledge.OrderWakeAll // a damaged file still says that much
	live := l.live.Load()
	if err := live.Command(ctx, order); err != nil {
		return false, err
	}
	for !l.OrderLogged() {
		if err := sleep.For(ctx, lookPause); err != nil {
			return false, err
		}
	}
	return true, os.Remove(orderFile(l.dataDir))
}
