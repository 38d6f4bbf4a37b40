package console

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// Account is the story of one decision.
type Account struct {
	// Who says on whose word its plan went ahead or not. It is empty for a symptom or a request.
	Who string `json:"who,omitempty"`
	// Chain is the decision, in each state that it went through, and then all that led to it.
	Chain []explain.Link `json:"chain"`
	// Trial is nil unless its plan has a prediction.
	Trial *savings.Trial `json:"trial,omitempty"`
	// Caveat says which part of the log was not read or is no longer kept, if any.
	Caveat string `json:"caveat,omitempty"`
}

const (
	// shortestKeptPrefix is as much of an id as a [Reason] shows, which is too much to fit two plans.
	shortestKeptPrefix = 8
	trimmedPlan        = "the log no longer keeps this plan's causes and steps; it is known as the last to switch a host"
)

// Decision explains the decision whose id starts with a prefix.
func (c *Console) Decision(ctx context.Context, prefix string) (*Account, error) {
	return c.decision(ctx, prefix, false)
}

// DecisionWithAllEvents is like [Console.Decision], but counts a symptom's events however long that takes.
func (c *Console) DecisionWithAllEvents(ctx context.Context, prefix string) (*Account, error) {
	return c.decision(ctx, prefix, true)
}

func (c *Console) decision(ctx context.Context, prefix string, allEvents bool) (account *Account, err error) {
	account = &Account{}
	account.Caveat, err = c.consult(ctx, func(log *keptLog) error {
		chain, records, err := log.chain(prefix, allEvents)
		if err != nil {
			return err
		}
		account.Chain, account.Who = chain, who(chain)
		if i := slices.IndexFunc(chain, func(link explain.Link) bool { return link.Prediction != nil }); i >= 0 {
			account.Trial, err = log.trial(records[chain[i].ID])
		}
		return err
	})
	if errors.Is(err, ErrNotFound) && len(prefix) >= shortestKeptPrefix {
		fits := func(plan knowledge.ID) bool { return timeline.StartsWith(plan, prefix) }
		if chain := c.switches.chain(fits); chain != nil {
			return &Account{Who: who(chain), Chain: chain, Caveat: trimmedPlan}, nil
		}
	}
	return account, err
}

func who(chain []explain.Link) (answer string) {
	for _, link := range chain {
		switch first := answer == ""; {
		case link.Kind == knowledge.KindOrder && link.Command.Plan == "":
			answer = "the order " + timeline.OrderText(&link.Decision)
		case link.Kind != knowledge.KindPlan:
		case link.State == knowledge.Approved, link.State == knowledge.Rejected, first && link.Strategy == string(knowledge.OrderWakeAll):
			answer = link.Reason
		case link.State == knowledge.Awaiting:
			answer = "nobody has approved it"
		case first && link.Strategy == planner.ReservePlan:
			answer = "the planner itself, as " + link.Reason
		case first && link.Rule == "":
			answer = "the executor itself, as " + link.Reason
		case first:
			answer = fmt.Sprintf("the rule %s (%s), with no person asked", link.Name, link.Rule)
		}
	}
	return answer
}
