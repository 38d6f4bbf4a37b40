package console

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/knowledge"
)

// Filter picks among the latest decisions.
type Filter struct {
	Shelves []Shelf
	// Words must each be in a decision's name, subject, state, id, reason or summary, in any case.
	Words []string
	// Subject and Name must be its own, unless they are empty.
	Subject, Name string
	Most          int

	// words are the Words, once they have been held against the hosts' names.
	words []searchWord
}

// Row is a decision in its latest state, with the time of its first.
type Row struct {
	knowledge.Decision
	// Summary and Predicted, its change in kWh against doing nothing, stand in for a plan's prediction.
	// The Summary of an approval or a rejection names its plan.
	Summary   string   `json:"summary,omitempty"`
	Predicted *float64 `json:"predicted_kwh,omitempty"`
	// MoreHosts counts the hosts of an order that a [Listing] leaves out, since there may be thousands.
	MoreHosts int `json:"more_hosts,omitempty"`
}

// Listing is the latest decisions that a filter picks, newest first.
type Listing struct {
	Rows []Row `json:"rows"`
	// More counts those left out, and Reading says that the end of the log has not been reached yet.
	More    int  `json:"more"`
	Reading bool `json:"reading"`
}

// Recent lists the latest decisions.
func (c *Console) Recent(ctx context.Context, filter Filter) (*Listing, error) {
	if len(filter.Words) > 0 {
		c.live.Inspect(func(view *knowledge.View) { filter.words = searchWords(view, filter.Words) })
	}
	listing := &Listing{Rows: []Row{}}
	return listing, c.journal.consult(ctx, c.live, func() {
		picked := c.journal.pick(filter)
		for _, e := range picked[:min(len(picked), filter.Most)] {
			listing.Rows = append(listing.Rows, e.row().withFewHosts())
		}
		listing.More, listing.Reading = len(picked)-len(listing.Rows), !c.journal.whole
	})
}

// pick returns the newest first.
func (j *journal) pick(filter Filter) (picked []*entry) {
	for _, shelf := range filter.Shelves {
		for _, e := range j.shelves[shelf].byID {
			if filter.picks(e) {
				picked = append(picked, e)
			}
		}
	}
	slices.SortFunc(picked, func(a, b *entry) int { return cmp.Compare(b.position, a.position) })
	return picked
}

func (f Filter) picks(e *entry) bool {
	if d := &e.changes[0]; f.Subject != "" && !d.Concerns(f.Subject) || f.Name != "" && f.Name != d.Name {
		return false
	}
	if len(f.words) == 0 {
		return true
	}
	row := e.row()
	parts := []string{row.Name, row.Series.Of(row.Subject), string(row.State), string(row.ID), row.Reason, row.Summary}
	if order := row.Command; order != nil {
		parts = slices.Concat(parts, []string{order.By, string(order.Plan)}, order.Hosts)
	}
	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(f.words, func(word searchWord) bool { return !word.isIn(text) })
}

func (e *entry) row() Row {
	first, row := e.changes[0], Row{Decision: e.latest()}
	row.Time, row.Prediction, row.Choice = first.Time, nil, nil
	if row.Kind == knowledge.KindPlan {
		row.Reason = cmp.Or(row.Reason, first.Reason) // why it was made, once it has simply ended
	}
	if row.Command != nil && row.Command.Plan != "" && len(e.causes) > 0 {
		answered := e.causes[0].changes[0]
		row.Summary = answered.Name + " of " + answered.Subject
	}
	if e.observed && row.State == knowledge.Planned {
		row.State = knowledge.Observed
	}
	if p := first.Prediction; p != nil && first.State != knowledge.Declined {
		row.Summary = p.Chosen.Summary
		if change, known := p.Energy(); known {
			row.Predicted = new(change.KWh())
		}
	}
	return row
}

func (r Row) withFewHosts() Row {
	const most = 2
	if r.Command != nil && len(r.Command.Hosts) > most {
		command := *r.Command
		r.MoreHosts = len(command.Hosts) - most
		command.Hosts = command.Hosts[:most]
		r.Command = &command
	}
	return r
}

// Sketch is an account that is at hand at once: it lacks the conditions and events, which only
// going over the log again can give.
type Sketch struct {
	Account
	// Steps are those of a plan.
	Steps        []StepState `json:"steps,omitempty"`
	StepsLeftOut int         `json:"steps_left_out,omitempty"`
	// Awaits is the plan, while a person may approve it.
	Awaits *knowledge.Plan `json:"awaits,omitempty"`
	// Partial marks an old plan that is known only as the last to switch a host, without its causes and steps.
	Partial bool `json:"partial,omitempty"`
}

// StepState is a step with how far it has got. State is empty if it has not been reached.
type StepState struct {
	knowledge.Step
	State knowledge.State `json:"state,omitempty"`
}

// Sketch returns nil unless the decision is among the latest, or was the last to switch a host.
func (c *Console) Sketch(ctx context.Context, id knowledge.ID) (sketch *Sketch, err error) {
	err = c.journal.consult(ctx, c.live, func() { sketch = c.journal.sketch(id) })
	if sketch == nil {
		return c.sketchOfSwitch(id), err
	}
	c.live.Inspect(func(view *knowledge.View) {
		if view.Awaits(id) {
			sketch.Awaits = view.Plan(id)
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, link := range sketch.Chain {
		if trial, ok := c.tried.get(link.ID); ok {
			sketch.Trial = &trial
		}
	}
	return sketch, nil
}

func (c *Console) sketchOfSwitch(id knowledge.ID) *Sketch {
	chain := c.switches.chain(func(plan knowledge.ID) bool { return plan == id })
	if chain == nil {
		return nil
	}
	return &Sketch{Account: Account{Who: who(chain), Chain: chain}, Partial: true}
}

func (j *journal) sketch(id knowledge.ID) *Sketch {
	target := j.find(id)
	if target == nil {
		return nil
	}
	sketch := &Sketch{StepsLeftOut: target.stepsLeftOut}
	for queue := []*entry{target}; len(queue) > 0; queue = append(queue[1:], queue[0].causes...) {
		for _, change := range queue[0].changes {
			sketch.Chain = append(sketch.Chain, explain.Link{Decision: change})
		}
	}
	sketch.Who = who(sketch.Chain)
	for _, step := range target.steps {
		progress := StepState{Step: step}
		if action := j.find(step.ID); action != nil {
			progress.State = action.latest().State
		}
		sketch.Steps = append(sketch.Steps, progress)
	}
	return sketch
}

// Host says at once why a host is in its state, from the latest decisions. It is nil for any other name.
func (c *Console) Host(ctx context.Context, name string) (answer *HostAnswer, err error) {
	inForce, err := c.rules()
	if err != nil {
		return nil, err
	}
	past := hostPast{name: name, rules: inForce}
	var logged powerSwitch
	err = c.journal.consult(ctx, c.live, func() {
		for _, e := range slices.Backward(c.journal.pick(Filter{Shelves: []Shelf{Declined, Actions}, Subject: name})) {
			past.hear(e.latest())
		}
		if c.journal.whole { // until then, a later switch may be still to be read
			logged = c.journal.switches.last(name)
		}
	})
	past.switched = c.switches.last(name, logged)
	c.live.Inspect(func(view *knowledge.View) {
		if host := view.Host(name); host != nil {
			answer = past.answer(view, host, c.now())
		}
	})
	return answer, err
}
