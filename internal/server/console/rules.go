package console

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
	"github.com/mapek-project/mapek/rules"
)

// goals holds, for each kind of rule, the state in which it has fired.
var goals = map[knowledge.Kind]knowledge.State{
	knowledge.KindSymptom: knowledge.Firing, knowledge.KindRequest: knowledge.Raised, knowledge.KindPlan: knowledge.Planned,
}

// Tally counts how often a rule reached each state.
type Tally struct {
	States map[knowledge.State]uint64 `json:"states,omitempty"`
	// Last is when it last fired.
	Last time.Time `json:"last,omitzero"`
}

// Rule is one in force, with what it has done.
type Rule struct {
	Kind        knowledge.Kind `json:"kind"`
	Name        string         `json:"name"`
	Place       string         `json:"place"`
	Description string         `json:"description,omitempty"`
	// On names the event, symptom or request that it looks at.
	On      string             `json:"on"`
	When    string             `json:"when,omitempty"`
	Fired   uint64             `json:"fired"`
	Trouble monitor.RuleCounts `json:"trouble,omitzero"`
	Tally
}

// Rulebook is the rules in force, with counts over all the decisions that are kept.
type Rulebook struct {
	Rules []Rule `json:"rules"`
	// Since is the time of the first decision counted. Reading is as in a [Listing].
	Since   time.Time `json:"since,omitzero"`
	Reading bool      `json:"reading"`
}

// Rulebook returns the symptom, request and plan rules.
func (c *Console) Rulebook(ctx context.Context) (*Rulebook, error) {
	inForce, err := c.rules()
	if err != nil {
		return nil, err
	}
	trouble := map[ruleKey]monitor.RuleCounts{}
	for _, counts := range c.live.Counts().Rules {
		trouble[ruleKey{knowledge.Kind(counts.Kind), counts.Name}] = counts
	}
	book := &Rulebook{Rules: []Rule{}}
	add := func(kind knowledge.Kind, source program.Rule, on string, when *expression.Condition) {
		key := ruleKey{kind, source.Name}
		rule := Rule{Kind: kind, Name: source.Name, Place: source.Place, Description: source.Description, On: on, Trouble: trouble[key]}
		if when != nil {
			rule.When = when.String()
		}
		if tally := c.journal.tallies[key]; tally != nil {
			rule.Fired, rule.Tally = tally.States[goals[kind]], Tally{maps.Clone(tally.States), tally.Last}
			delete(rule.States, goals[kind])
		}
		book.Rules = append(book.Rules, rule)
	}
	return book, c.journal.consult(ctx, c.live, func() {
		book.Since, book.Reading = c.journal.since, !c.journal.whole
		for _, rule := range inForce.Symptoms {
			add(knowledge.KindSymptom, rule.Rule, rule.On.Type, rule.When)
		}
		for _, rule := range inForce.Requests {
			on := rule.On.Name
			if rule.OnClear {
				on = "end of " + on
			}
			add(knowledge.KindRequest, rule.Rule, on, rule.When)
		}
		for _, rule := range inForce.Plans {
			add(knowledge.KindPlan, rule.Rule, rule.On.Name, rule.When)
		}
	})
}

// compiled is the rules that were last asked for.
type compiled struct {
	mu      sync.Mutex
	files   []knowledge.RuleFile
	program *program.Program
}

// rules returns those in force.
func (c *Console) rules() (*program.Program, error) {
	inForce, _, err := c.rulesAndFiles()
	return inForce, err
}

func ruleFiles(view *knowledge.View) (files []knowledge.RuleFile) {
	for file := range view.RuleFiles() {
		files = append(files, *file)
	}
	return files
}

func (c *Console) rulesAndFiles() (inForce *program.Program, files []knowledge.RuleFile, err error) {
	c.live.Inspect(func(view *knowledge.View) { files = ruleFiles(view) })
	c.compiled.mu.Lock()
	defer c.compiled.mu.Unlock()
	if c.compiled.program == nil || !slices.Equal(files, c.compiled.files) {
		set, err := rules.Parse(files...)
		if err != nil {
			return nil, nil, err
		}
		c.compiled.files, c.compiled.program = files, program.Of(set)
	}
	return c.compiled.program, files, nil
}
