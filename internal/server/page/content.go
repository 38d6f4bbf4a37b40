package page

import (
	"context"
	"errors"
	"time"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/sim/wouldsave"
	"github.com/mapek-project/mapek/knowledge"
)

// How many are sent: of decisions in their own view, of those beside something else, and of any other list.
const listedDecisions, listedBeside, listed = 200, 8, 20

// Content is the answer to a [Question]. static/types.js declares it for the script.
type Content struct {
	// MayOrder and Simulated are for the server to set.
	MayOrder  bool `json:"may_order"`
	Simulated bool `json:"simulated"`

	Time   time.Time          `json:"time"`
	Mode   knowledge.Mode     `json:"mode"`
	Paused *knowledge.Command `json:"paused,omitempty"`
	// Halted says that the pause stops every step, and not only shrinking.
	Halted   bool                  `json:"halted"`
	Asleep   int                   `json:"asleep"`
	Awaiting some[*knowledge.Plan] `json:"awaiting"`

	Now       *now              `json:"now,omitempty"`
	Decisions *console.Listing  `json:"decisions,omitempty"`
	Rulebook  *console.Rulebook `json:"rulebook,omitempty"`

	// These are nil if there is no such host, or the decision is not among the latest.
	Host     *hostDetail     `json:"host,omitempty"`
	Decision *console.Sketch `json:"decision,omitempty"`
}

type now struct {
	Power     power               `json:"power"`
	Saved     savings.Summary     `json:"saved"`
	WouldSave *wouldsave.Estimate `json:"would_save,omitempty"`
	Trouble   some[string]        `json:"trouble"`
	Hosts     hosts               `json:"hosts"`
	KeptOn    []keptOn            `json:"kept_on"`
	Budgets   some[budget]        `json:"budgets"`
}

// budget is one of those in force, in the words of "mapek status".
type budget struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

// keptOn is a cause that keeps hosts on, in the words of "mapek status".
type keptOn struct {
	Cause knowledge.Cause `json:"cause"`
	Lines []string        `json:"lines"`
}

func nowOf(glance *console.Glance, groupBy string) *now {
	status := glance.Status
	var budgets []budget
	for _, b := range status.Budgets {
		budgets = append(budgets, budget{b.Title(), b.Lines()})
	}
	causes := []keptOn{}
	for _, entry := range status.KeptOn {
		causes = append(causes, keptOn{entry.Cause, append([]string{entry.Summary()}, entry.Details()...)})
	}
	return &now{
		Saved: status.Saved, WouldSave: status.WouldSave, Trouble: someOf(status.Trouble()),
		Hosts: groupHosts(glance.Hosts, groupBy), KeptOn: causes, Budgets: someOf(budgets),
	}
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
func (q Question) Answer(ctx context.Context, operator *console.Console) (Content, error) {
	glance := operator.Glance()
	status := glance.Status
	c := Content{Time: status.Time, Mode: status.Mode, Paused: status.Paused, Asleep: len(status.Asleep), Awaiting: someOf(status.Awaiting)}
	c.Halted = glance.Halted
	var viewErr, chartErr, hostErr, decisionErr error
	switch q.view {
	case "now":
		c.Now = nowOf(glance, q.groupBy)
		c.Now.Power, chartErr = q.power(operator)
		c.Decisions, viewErr = operator.Recent(ctx, console.Filter{Shelves: plansAndOrders(), Most: listedBeside})
	case "decisions":
		c.Decisions, viewErr = operator.Recent(ctx, q.filter)
	case "rules":
		c.Rulebook, viewErr = operator.Rulebook(ctx)
	}
	if q.host != "" {
		c.Host, hostErr = describeHost(ctx, operator, glance.Hosts, q.host)
	}
	if q.decision != "" {
		c.Decision, decisionErr = operator.Sketch(ctx, q.decision)
	}
	return c, errors.Join(viewErr, chartErr, hostErr, decisionErr)
}
