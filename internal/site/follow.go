package site

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mapek-project/mapek/internal/collect"
	"github.com/mapek-project/mapek/internal/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// maxReads bounds the devices of one connector that are asked at once.
	maxReads = 64
	// leastGap keeps a burst of actions from becoming a burst of surveys.
	leastGap = 250 * time.Millisecond
)

// Inspect calls look with the loop's knowledge base, once the loop has started.
type Inspect func(ctx context.Context, look func(*knowledge.View)) error

type submit = func([]knowledge.Event) error

// Followers returns the sensors through which the connectors report.
func (s *Site) Followers(inspect Inspect) (followers []collect.Follower) {
	for _, m := range s.members {
		f := collect.Follower{Name: m.Name, Every: m.Every, Nudges: m.nudges, Rest: s.forget}
		switch link := m.link.(type) {
		case connector.Scheduler:
			f.Turn = func(ctx context.Context, submit submit) error { return s.followScheduler(ctx, inspect, submit) }
			f.Rest = func() { link.Close(); s.forget() }
		case connector.Meter:
			f.Turn = (&round{site: s, member: m, meter: link, inspect: inspect}).turn
		default:
			continue
		}
		followers = append(followers, f)
	}
	return followers
}

// forget drops all that has been seen and told, which another process may outdate.
func (s *Site) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.picture = newPicture()
}

var errNoNodes = errors.New("the scheduler lists no nodes, which is taken for a failure and not for an empty cluster")

func (s *Site) survey(ctx context.Context) (*connector.Survey, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.lead.Timeout, fmt.Errorf("no answer within %v", s.lead.Timeout))
	defer cancel()
	survey, err := s.scheduler.Survey(ctx)
	if err == nil && len(survey.Nodes) == 0 {
		return nil, errNoNodes
	}
	return survey, err
}

func (s *Site) followScheduler(ctx context.Context, inspect Inspect, submit submit) error {
	rested := time.After(min(leastGap, s.lead.Every))
	defer func() {
		select {
		case <-rested:
		case <-ctx.Done():
		}
	}()
	survey, err := s.survey(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.picture.nodes = nil // a meter's reading must not bring an old state back
		return err
	}
	if err := inspect(ctx, s.picture.compare); err != nil {
		return err
	}
	return s.tell(submit, s.reportSurvey(survey, time.Now()))
}

// tell stores events. If that fails, nobody knows which of them the loop has, so all are told again.
func (s *Site) tell(submit submit, events []knowledge.Event) error {
	err := submit(events)
	if err != nil {
		s.picture = newPicture()
	}
	return err
}

// round reads one kind of device.
type round struct {
	site    *Site
	member  *member
	meter   connector.Meter
	inspect Inspect
	// began is when all hosts were last read, and failure what came of that.
	began   time.Time
	failure error
}

func (r *round) turn(ctx context.Context, submit submit) error {
	// A ticker's turn may come a little early, seen from the start of the last.
	whole := time.Since(r.began) >= r.member.Every*9/10
	hosts, err := r.hosts(ctx, whole)
	if err != nil {
		return err
	}
	if whole {
		r.began = time.Now()
	}
	failures := make([]error, len(hosts))
	var reads errgroup.Group
	reads.SetLimit(maxReads)
	readings := make([]connector.Reading, len(hosts))
	for i, host := range hosts {
		reads.Go(func() error {
			limited, cancel := context.WithTimeoutCause(ctx, r.member.Timeout, fmt.Errorf("no answer within %v", r.member.Timeout))
			defer cancel()
			if reading, err := r.meter.Read(limited, host); err != nil {
				failures[i] = fmt.Errorf("%s: %w", host, err)
			} else {
				readings[i] = reading
			}
			return nil
		})
	}
	_ = reads.Wait() // failures are kept by host

	r.site.mu.Lock()
	defer r.site.mu.Unlock()
	var events []knowledge.Event
	for i, host := range hosts {
		events = r.site.reportReading(events, r.member, host, readings[i], time.Now())
		if told := r.site.picture.hosts[host]; told.fact.State != "" && told.fact.State != knowledge.HostOn && !r.switches() {
			failures[i] = nil // an agent sleeps with its host
		}
	}
	if whole {
		r.failure = summary(failures)
	}
	return errors.Join(r.failure, r.site.tell(submit, events))
}

func (r *round) switches() bool { return slices.Contains(r.member.Kind.Offers(), knowledge.DoPowerOn) }

// hosts returns all that the device serves, or only the urgent ones.
func (r *round) hosts(ctx context.Context, all bool) ([]string, error) {
	r.site.mu.Lock()
	defer r.site.mu.Unlock()
	hosts := slices.AppendSeq(r.member.named(), maps.Keys(r.site.picture.nodes))
	err := r.inspect(ctx, func(view *knowledge.View) {
		r.site.picture.compare(view)
		for host := range view.Hosts() {
			hosts = append(hosts, host.Name)
		}
	})
	slices.Sort(hosts)
	hosts = slices.DeleteFunc(slices.Compact(hosts), func(host string) bool {
		_, urgent := r.member.urgent.LoadAndDelete(host)
		return !r.member.serves(host) || !all && !urgent
	})
	if all {
		r.member.urgent.Clear() // what is left are the subjects of actions on tasks
	}
	return hosts, err
}

// named returns the hosts that the config names outright.
func (m *member) named() []string {
	return slices.DeleteFunc(slices.Clone(m.Hosts.Names), func(name string) bool { return strings.ContainsAny(name, "*?[") })
}

func summary(failures []error) error {
	switch failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil }); len(failures) {
	case 0:
		return nil
	case 1:
		return failures[0]
	default:
		return fmt.Errorf("%w; and %d more hosts", failures[0], len(failures)-1)
	}
}
