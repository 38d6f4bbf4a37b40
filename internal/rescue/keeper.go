package rescue

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/internal/sleep"
	"github.com/mapek-project/mapek/internal/statefile"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// longestShutdown is assumed of a host whose power_off has not been answered, or has failed.
const longestShutdown = 2 * time.Minute

// Keeper is the loop's side: it keeps the list, and obeys an order that was left for it.
type Keeper struct {
	dataDir string
	// live is nil while the loop starts, when it may already be sending actions.
	live atomic.Pointer[loop.Live]

	mu    sync.Mutex
	hosts list
}

// NewKeeper reads the list of a data folder.
func NewKeeper(dataDir string) (*Keeper, error) {
	hosts, err := readList(dataDir)
	return &Keeper{dataDir: dataDir, hosts: hosts}, err
}

// Attach hands over the loop once it has started. [Keeper.Update] and [Keeper.Obey] need it.
func (k *Keeper) Attach(live *loop.Live) { k.live.Store(live) }

// Guard returns a dispatcher that lists a host before it is switched off, and that only wakes
// hosts while an order is waiting for the loop.
func (k *Keeper) Guard(dispatcher loop.Dispatcher) loop.Dispatcher { return guarded{k, dispatcher} }

type guarded struct {
	keeper *Keeper
	next   loop.Dispatcher
}

var errOrdered = errors.New("not sent, since all hosts are to be woken")

func (g guarded) Dispatch(ctx context.Context, action *knowledge.Action) error {
	switch action.Name {
	case knowledge.DoPowerOn, knowledge.DoUncordon:
	case knowledge.DoPowerOff:
		return g.switchOff(ctx, action)
	default:
		if g.keeper.orderWaits() {
			return errOrdered // its next attempt meets the pause
		}
	}
	return g.next.Dispatch(ctx, action)
}

func (g guarded) switchOff(ctx context.Context, action *knowledge.Action) error {
	enter := func(shutdown time.Duration) error {
		return g.keeper.edit(func(hosts list) {
			entry := hosts[action.Subject]
			entry.Sequence, entry.StopsBy = action.Sequence, time.Now().Add(shutdown).UTC()
			hosts[action.Subject] = entry
		})
	}
	if err := enter(longestShutdown); err != nil {
		return fmt.Errorf("not sent, since the list of sleeping hosts cannot be written: %w", err)
	}
	// In this order, because the file goes only once the log has the order.
	if g.keeper.orderWaits() || g.keeper.orderLogged() {
		return fmt.Errorf("%w: %w", errOrdered, loop.ErrPermanent)
	}
	if err := g.next.Dispatch(ctx, action); err != nil {
		return err
	}
	_ = enter(g.keeper.stopTime(action.Subject)) // failing that, a rescue only waits longer
	return nil
}

// stopTime is how long a host runs on after an effector has accepted its power_off.
func (k *Keeper) stopTime(name string) (stop time.Duration) {
	k.inspect(func(view *knowledge.View) {
		if host := view.Host(name); host != nil && host.Hardware != nil {
			stop = host.Hardware.Stop.Duration.Duration()
		}
	})
	return stop
}

// inspect does nothing while the loop starts.
func (k *Keeper) inspect(look func(*knowledge.View)) {
	if live := k.live.Load(); live != nil {
		live.Inspect(look)
	}
}

func (k *Keeper) orderWaits() bool {
	_, err := os.Stat(orderFile(k.dataDir))
	return err == nil
}

func (k *Keeper) orderLogged() (logged bool) {
	k.inspect(func(view *knowledge.View) {
		logged = view.Paused() != nil && view.Paused().Order == knowledge.OrderWakeAll
	})
	return logged
}

func (k *Keeper) edit(change func(list)) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	hosts := maps.Clone(k.hosts)
	if change(hosts); maps.Equal(hosts, k.hosts) {
		return nil
	}
	if err := statefile.Write(listFile(k.dataDir), hosts); err != nil {
		return err
	}
	k.hosts = hosts
	return nil
}

// Update adds the hosts that another process switched off, and strikes off those that are on or
// that someone else has drained. A host that the log knows nothing of stays: the log may be new.
func (k *Keeper) Update() error {
	return k.edit(func(hosts list) {
		k.live.Load().Inspect(func(view *knowledge.View) {
			for host := range view.Asleep() {
				entry := hosts[host.Name]
				if host.Hardware != nil {
					entry.Boot = host.Hardware.Boot.Duration
				}
				if host.State == knowledge.HostOff {
					entry.StopsBy = time.Time{}
				}
				hosts[host.Name] = entry
			}
			maps.DeleteFunc(hosts, func(name string, entry sleeper) bool {
				host := view.Host(name)
				if host == nil {
					return false
				}
				_, drained := host.Labels[knowledge.LabelDrained]
				mayStop := !host.Doubted.IsZero() && entry.StopsBy.After(time.Now())
				return drained || host.State == knowledge.HostOn && host.Sleep == "" && !mayStop
			})
		})
	})
}

// Obey logs the order that a rescue has left, if there is one, and reports whether it did.
// That pauses the loop. The order's file stays until the knowledge base shows the pause.
func (k *Keeper) Obey(ctx context.Context) (bool, error) {
	var order knowledge.Command
	if err := statefile.Read(orderFile(k.dataDir), &order); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	order.Order = knowledge.OrderWakeAll // a damaged file still says that much
	live := k.live.Load()
	if err := live.Command(ctx, order); err != nil {
		return false, err
	}
	for !k.orderLogged() {
		if err := sleep.For(ctx, 10*time.Millisecond); err != nil {
			return false, err
		}
	}
	return true, os.Remove(orderFile(k.dataDir))
}
