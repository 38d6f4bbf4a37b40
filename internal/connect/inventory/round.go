package inventory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/knowledge"
)

// maxReads bounds the devices of one connector that are asked at once.
const maxReads = 64

// round reads one kind of device.
type round struct {
	inventory *Inventory
	member    *member
	meter     connector.Meter
	// began is when all hosts were last read, and failure what came of that.
	began   time.Time
	failure error
}

// answer is what came of asking one host's device.
type answer struct {
	host    string
	reading connector.Reading
	err     error
}

func (r *round) turn(ctx context.Context, submit submit) error {
	// A ticker's turn may come a little early, seen from the start of the last.
	whole := time.Since(r.began) >= r.member.Every*9/10
	served, err := r.hosts(ctx)
	if err != nil {
		return err
	}
	due := r.member.urgentAmong(served)
	if whole {
		due = served
		r.began = time.Now()
		r.member.urgent.Clear() // among them are the subjects of actions on tasks
		if forgetful, ok := r.meter.(connector.Forgetful); ok {
			forgetful.KeepOnly(served)
		}
	}
	failures := map[string]error{}
	r.readAll(ctx, due, served, func(answers []answer) { err = errors.Join(err, r.report(answers, failures, submit)) })
	if whole {
		r.failure = summary(failures)
	}
	if len(served) == 0 {
		r.began = time.Time{} // so that the first hosts to come are read at once
		return r.whyNoHosts()
	}
	return errors.Join(r.failure, err)
}

var errServesNoHost = errors.New("it serves no host: none that the loop knows fits its `hosts`")

// whyNoHosts blames the device's settings, unless the scheduler has yet to say which hosts there are.
func (r *round) whyNoHosts() error {
	r.inventory.mu.Lock()
	defer r.inventory.mu.Unlock()
	if r.inventory.surveyor != nil && r.inventory.picture.nodes == nil {
		return sensors.ErrNothingToRead
	}
	return errServesNoHost
}

// readAll reads the hosts that are due, and reports as it goes. So that a slow device holds up no
// other, a served host that becomes urgent meanwhile goes to the head of the queue.
func (r *round) readAll(ctx context.Context, due, served []string, report func([]answer)) {
	queue, unanswered, reading := slices.Clone(due), map[string]bool{}, map[string]bool{}
	for _, host := range due {
		unanswered[host] = true
	}
	arrivals, ticks := make(chan answer, maxReads), time.Tick(leastGap)
	var answers []answer
	for len(queue)+len(reading) > 0 {
		for ; len(queue) > 0 && len(reading) < maxReads; queue = queue[1:] {
			if host := queue[0]; !reading[host] {
				reading[host] = true
				r.member.urgent.Delete(host)
				go func() { arrivals <- r.read(ctx, host) }()
			}
		}
		select {
		case a := <-arrivals:
			delete(reading, a.host)
			delete(unanswered, a.host)
			answers = append(answers, a)
		case <-ticks:
			report(answers)
			answers = nil
			if len(unanswered) > 0 { // without this condition the turn might never end
				urgent := slices.DeleteFunc(r.member.urgentAmong(served), func(host string) bool { return reading[host] })
				queue = slices.Concat(urgent, slices.DeleteFunc(queue, r.member.isUrgent))
			}
		}
	}
	report(answers)
}

func (r *round) read(ctx context.Context, host string) answer {
	ctx, cancel := r.member.withTimeout(ctx)
	defer cancel()
	reading, err := r.meter.Read(ctx, host)
	if err != nil {
		return answer{host: host, err: fmt.Errorf("%s: %w", host, err)}
	}
	return answer{host: host, reading: reading}
}

// report leaves out a host that has become urgent since it was asked, whose answer may be out of date.
func (r *round) report(answers []answer, failures map[string]error, submit submit) error {
	r.inventory.mu.Lock()
	defer r.inventory.mu.Unlock()
	var events []knowledge.Event
	for _, a := range answers {
		if !r.member.isUrgent(a.host) {
			events = r.inventory.reportReading(events, r.member, a.host, a.reading, time.Now())
		}
		// An agent's silence is no failure while its host is not on.
		state := r.inventory.picture.host(a.host).fact.State
		if a.err != nil && (state == "" || state == knowledge.HostOn || r.member.readsPower()) {
			failures[a.host] = a.err
		}
	}
	return r.inventory.tell(submit, events)
}

// hosts returns all that the device serves, in order.
func (r *round) hosts(ctx context.Context) ([]string, error) {
	r.inventory.mu.Lock()
	defer r.inventory.mu.Unlock()
	hosts := slices.AppendSeq(r.member.named(), maps.Keys(r.inventory.picture.nodes))
	err := r.inventory.inspect(ctx, func(view *knowledge.View) {
		r.inventory.review(view)
		for host := range view.Hosts() {
			hosts = append(hosts, host.Name)
		}
	})
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return !r.member.serves(host) }), err
}

func (m *member) isUrgent(host string) bool {
	_, urgent := m.urgent.Load(host)
	return urgent
}

func (m *member) urgentAmong(hosts []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !m.isUrgent(host) })
}

func (m *member) readsPower() bool {
	_, reads := m.link.(connector.Meter)
	return reads && slices.Contains(m.Offers, knowledge.DoPowerOn)
}

// named returns the hosts that the config names outright.
func (m *member) named() []string {
	isPattern := func(name string) bool { return strings.ContainsAny(name, "*?[") }
	return slices.DeleteFunc(slices.Clone(m.Hosts.Names), isPattern)
}

func summary(failures map[string]error) error {
	switch hosts := slices.Sorted(maps.Keys(failures)); len(hosts) {
	case 0:
		return nil
	case 1:
		return failures[hosts[0]]
	default:
		return fmt.Errorf("%w; and %d more hosts", failures[hosts[0]], len(hosts)-1)
	}
}
