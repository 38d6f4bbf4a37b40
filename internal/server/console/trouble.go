package console

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

// worryingLag is more than a burst of events leaves behind.
const worryingLag knowledge.Seconds = 5

func (s *Status) outage() string {
	const text = "NATS has not answered for %.0f s: this process takes no events and wakes no host, " +
		"and what it shows is that old"
	return fmt.Sprintf(text, s.Unreachable)
}

// Trouble says, a line each and the gravest first, what in a status may need a person.
func (s *Status) Trouble() (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if s.Unreachable > 0 {
		say("%s", s.outage())
	}
	if s.Damaged != "" {
		say("%s", s.Damaged)
	}
	if s.Full != "" {
		say("events are refused, as %s", s.Full)
	}
	for _, trip := range s.Tripped {
		say("%s failed too often, and waits until %s", trip.Action, clock(trip.Until))
	}
	for _, lack := range s.Short {
		say("the cluster is short of its reserve: %s", lack)
	}
	if len(s.Overdue) > 0 {
		say("should have booted by now: %s", names(s.Overdue))
	}
	for _, host := range s.SetAside {
		say("%s is set aside: %s", host.Host, host.Reason)
	}
	for _, order := range s.Orders {
		if hasFailed(&order) || order.State == knowledge.Waiting {
			say("%s", OrderState(&order))
		}
	}
	for _, lag := range s.Lag {
		if lag.Delay > worryingLag {
			say("the %s is %.0f s behind the log", lag.Component, lag.Delay)
		}
	}
	if len(s.Uncertain) > 0 {
		say("left alone, as they may not be up: %s", names(slices.Sorted(maps.Keys(s.Uncertain))))
	}
	if len(s.Silent) > 0 {
		say("skipped, with no recent load sample: %s", names(s.Silent))
	}
	for _, drop := range s.Dropped {
		if drop.Reason == monitor.Undeclared || drop.Reason == monitor.Malformed || drop.Reason == monitor.Late {
			say("%s dropped as %s: %s", humantext.Count(drop.Events, "event"), drop.Reason, drop.Name)
		}
	}
	for _, step := range s.Waiting {
		say("%s %s waits%s", step.Name, step.Subject, because(step.Reason))
	}
	return lines
}
