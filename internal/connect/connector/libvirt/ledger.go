package libvirt

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// ledger is what the actions of this process know of each other before any daemon shows it. A restart
// loses nothing by it: the actions end with the process, and a refusal is met again.
type ledger struct {
	mu sync.RWMutex
	// busy holds the guests that an action is changing, with where each is going, if anywhere.
	busy map[lv.UUID]arrival
	// closing holds the hosts whose power_off is under way, and closed when each was last sent one.
	closing  map[*Host]bool
	closed   map[*Host]time.Time
	refusals map[lv.UUID][]refusal
}

// arrival is a guest that is on its way to a host.
type arrival struct {
	id     lv.UUID
	task   string
	to     *Host
	memory knowledge.Megabytes
	groups []string
}

// refusal is libvirt's reason against a move, which would meet it again.
type refusal struct {
	// to is nil if the reason holds for every target.
	to     *Host
	reason string
	until  time.Time
	// The refusal ends early when the guest has moved or restarted, or has other disks.
	from  *Host
	id    int32
	disks []disk
}

func newLedger() *ledger {
	return &ledger{
		busy:     map[lv.UUID]arrival{},
		closing:  map[*Host]bool{},
		closed:   map[*Host]time.Time{},
		refusals: map[lv.UUID][]refusal{},
	}
}

// claim gives the caller a guest until it calls release. It returns the guests that were on their way
// to the same host before, so of two moves that do not both fit, the first goes ahead.
func (l *ledger) claim(newcomer arrival) (earlier []arrival, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, taken := l.busy[newcomer.id]; taken {
		return nil, fmt.Errorf("another action is changing %s", newcomer.task)
	}
	if l.closing[newcomer.to] {
		return nil, connector.Refuse("%s is being switched off", newcomer.to.Name)
	}
	earlier = l.arrivalsAt(newcomer.to)
	l.busy[newcomer.id] = newcomer
	return earlier, nil
}

func (l *ledger) release(id lv.UUID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.busy, id)
}

func (l *ledger) arrivalsAt(host *Host) (arrivals []arrival) {
	for _, each := range l.busy {
		if each.to == host {
			arrivals = append(arrivals, each)
		}
	}
	return arrivals
}

// beginClosing keeps further guests from a host, unless one is on its way already.
func (l *ledger) beginClosing(host *Host) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if arrivals := l.arrivalsAt(host); len(arrivals) > 0 {
		return fmt.Errorf("%s is on its way to %s", arrivals[0].task, host.Name)
	}
	l.closing[host] = true
	return nil
}

// endClosing opens a host to guests again. told says that it may have been told to shut down.
func (l *ledger) endClosing(host *Host, told bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.closing, host)
	if told {
		l.closed[host] = time.Now()
	}
}

// mayBeStopping reports whether a host that has answered without a break since then may yet go off.
func (l *ledger) mayBeStopping(host *Host, since time.Time) bool {
	const longestShutdown = 30 * time.Minute
	l.mu.RLock()
	defer l.mu.RUnlock()
	told := l.closed[host]
	return l.closing[host] || told.After(since) && time.Since(told) < longestShutdown
}

// refuse remembers a refusal, and forgets those that have run out.
func (l *ledger) refuse(g *guest, to *Host, reason string, life time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for id, refusals := range l.refusals {
		l.refusals[id] = slices.DeleteFunc(refusals, func(r refusal) bool { return now.After(r.until) })
	}
	maps.DeleteFunc(l.refusals, func(_ lv.UUID, refusals []refusal) bool { return len(refusals) == 0 })
	added := refusal{to: to, reason: reason, until: now.Add(life), from: g.on.host, id: g.domain.ID, disks: g.disks}
	l.refusals[g.domain.UUID] = append(l.refusals[g.domain.UUID], added)
}

// refusal returns the reason against a guest's move to a host, or to any if that is nil. It is "" if there is none.
func (l *ledger) refusal(g *guest, to *Host) string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, r := range l.refusals[g.domain.UUID] {
		unchanged := r.from == g.on.host && r.id == g.domain.ID && slices.Equal(r.disks, g.disks)
		if r.to == to && unchanged && time.Now().Before(r.until) {
			return r.reason
		}
	}
	return ""
}
