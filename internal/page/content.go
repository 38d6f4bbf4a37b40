package page

import (
	"context"
	"errors"
	"time"

	"github.com/mapek-project/mapek/internal/meter"
	"github.com/mapek-project/mapek/internal/operate"
	"github.com/mapek-project/mapek/internal/whatif"
	"github.com/mapek-project/mapek/knowledge"
)

// How many are sent: of decisions in their own view, of those beside something else, and of any other list.
const listedDecisions, listedBeside, listed = 200, 8, 20

// Content is the answer to a [Question]. static/types.js declares it for the script.
type Content struct {
	// MayOrder and Simulated are for the server to set.
	MayOrder  bool `json:"may_order"`
	Simulated bool `json:"simulated"`

	Time     time.Time             `json:"time"`
	Mode     knowledge.Mode        `json:"mode"`
	Paused   *knowledge.Command    `json:"paused,omitempty"`
	Asleep   int                   `json:"asleep"`
	Awaiting some[*knowledge.Plan] `json:"awaiting"`

	Now       *now              `json:"now,omitempty"`
	Decisions *operate.Listing  `json:"decisions,omitempty"`
	Rulebook  *operate.Rulebook `json:"rulebook,omitempty"`

	// These are nil if there is no such host, or the decision is not among the latest.
	Host     *hostDetail     `json:"host,omitempty"`
	Decision *operate.Sketch `json:"decision,omitempty"`
}

type now struct {
	Power     power            `json:"power"`
	Savings   []meter.Saving   `json:"savings"`
	WouldSave *whatif.Estimate `json:"would_save,omitempty"`
	Trouble   some[string]     `json:"trouble"`
	Hosts     hosts            `json:"hosts"`
}

// some is the start of a list.
type some[T any] struct {
	First []T `json:"first"`
	Total int `json:"total"`
}

func someOf[T any](all []T) some[T] {
	return some[T]{append([]T{}, all[:min(len(all), listed)]...), len(all)}
}

// Answer asks the console. It never goes over the log's events, so it is quick at any size.
func (q Question) Answer(ctx context.Context, console *operate.Console) (Content, error) {
	glance := console.Glance()
	status := glance.Status
	c := Content{Time: status.Time, Mode: status.Mode, Paused: status.Paused, Asleep: len(status.Asleep), Awaiting: someOf(status.Awaiting)}
	var viewErr, chartErr, hostErr, decisionErr error
	switch q.view {
	case "now":
		c.Now = &now{Savings: status.Savings, WouldSave: status.WouldSave, Trouble: someOf(status.Trouble()), Hosts: groupHosts(glance.Hosts, q.groupBy)}
		c.Now.Power, chartErr = q.power(console)
		c.Decisions, viewErr = console.Recent(ctx, operate.Filter{Shelves: []operate.Shelf{operate.Plans}, Most: listedBeside})
	case "decisions":
		c.Decisions, viewErr = console.Recent(ctx, q.filter)
	case "rules":
		c.Rulebook, viewErr = console.Rulebook(ctx)
	}
	if q.host != "" {
		c.Host, hostErr = describeHost(ctx, console, glance.Hosts, q.host)
	}
	if q.decision != "" {
		c.Decision, decisionErr = console.Sketch(ctx, q.decision)
	}
	return c, errors.Join(viewErr, chartErr, hostErr, decisionErr)
}
