package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mapek-project/mapek/internal/base/largejson"
	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// ledger is what the log says, with no component's opinion in it. Every process keeps one.
type ledger struct {
	saver *saver
	// given is this process's rule set, which spares compiling the same one from the log.
	given *rules.Set
	rules atomic.Pointer[rules.Set]

	mu   sync.Mutex
	view *knowledge.View
	// unanswered holds the actions that have started, and have neither a result nor an end.
	unanswered map[knowledge.ID]knowledge.Record
	// questions holds those that have no answer.
	questions map[knowledge.ID]knowledge.Record
	// duties is empty unless this process has the lease.
	duties []duty
}

// duty is something that the holder of the lease does about the records that come by.
type duty interface {
	// note is called under the ledger's lock, and must not wait.
	note(records []knowledge.Record)
}

type savedLedger struct {
	View       json.RawMessage    `json:"view,omitempty"`
	Rules      *knowledge.RuleSet `json:"rules,omitempty"`
	Unanswered []placedRecord     `json:"unanswered,omitempty"`
	Questions  []placedRecord     `json:"questions,omitempty"`
}

// placedRecord is a record with its position, which the record's own JSON leaves out.
type placedRecord struct {
	Position uint64           `json:"position"`
	Record   knowledge.Record `json:"record"`
}

func (p placedRecord) record() knowledge.Record {
	p.Record.Position = p.Position
	return p.Record
}

func emptyLedger(given *rules.Set, view *knowledge.View) *ledger {
	return &ledger{
		given: given, view: view,
		unanswered: map[knowledge.ID]knowledge.Record{}, questions: map[knowledge.ID]knowledge.Record{},
	}
}

func (l *Live) newLedger(ctx context.Context) (*ledger, error) {
	g := emptyLedger(l.options.Rules, l.tasks.NewView())
	var err error
	g.saver, err = l.newSaver(ctx, bus.Ledger, g.restore)
	if err != nil {
		return nil, err
	}
	l.intake.raiseFloor(g.saver.at.Clock)
	if !g.view.NeedsMigration() {
		return g, nil
	}
	planner, err := l.log.Latest(ctx, "planner")
	if err != nil {
		return nil, fmt.Errorf("restore the planner: %w", err)
	}
	return g, g.migrate(planner.State)
}

// rulesInForce returns nil while the log has none.
func (g *ledger) rulesInForce() *rules.Set { return g.rules.Load() }

func (g *ledger) adopt(record *knowledge.RuleSet) error {
	set, err := g.given.Update(record)
	if err != nil {
		return fmt.Errorf("the rules in the log: %w", err)
	}
	g.rules.Store(set)
	return nil
}

// note applies records to the view, and keeps track of the rules, the unanswered actions and the questions.
func (g *ledger) note(records []knowledge.Record) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, record := range records {
		g.view.Apply(record)
		switch body := record.Body.(type) {
		case *knowledge.RuleSet:
			if err := g.adopt(body); err != nil {
				return err
			}
		case *knowledge.Question:
			g.questions[body.ID] = record
		case *knowledge.Answer:
			delete(g.questions, body.Question)
		}
		started, ended := actionChange(record)
		if started != nil {
			g.unanswered[started.ID] = record
		} else {
			delete(g.unanswered, ended)
		}
	}
	for _, duty := range g.duties {
		duty.note(records)
	}
	return nil
}

// assign hands over the unanswered actions and questions, and from then on every record.
func (g *ledger) assign(duties ...duty) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.duties = duties
	for _, duty := range duties {
		duty.note(g.open())
		duty.note(inLogOrder(g.questions))
	}
}

// open returns the unanswered actions in log order. The caller is the follower, or holds the lock.
func (g *ledger) open() []knowledge.Record { return inLogOrder(g.unanswered) }

func inLogOrder(records map[knowledge.ID]knowledge.Record) []knowledge.Record {
	return slices.SortedFunc(
		maps.Values(records),
		func(a, b knowledge.Record) int { return cmp.Compare(a.Position, b.Position) },
	)
}

func (g *ledger) viewSnapshot() ([]byte, error) { return largejson.From(g.writeView).Bytes() }

func (g *ledger) writeView(to io.Writer) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.view.WriteSnapshot(to)
}

// write writes a [savedLedger].
func (g *ledger) write(to io.Writer) error {
	var saved savedLedger
	if set := g.rulesInForce(); set != nil {
		saved.Rules = set.Record()
	}
	for _, record := range g.open() {
		saved.Unanswered = append(saved.Unanswered, placedRecord{record.Position, record})
	}
	for _, record := range inLogOrder(g.questions) {
		saved.Questions = append(saved.Questions, placedRecord{record.Position, record})
	}
	return largejson.Object(largejson.Members{"view": largejson.From(g.writeView)}, saved).Write(to)
}

func (g *ledger) restore(snapshot []byte) error {
	var saved savedLedger
	if err := json.Unmarshal(snapshot, &saved); err != nil {
		return err
	}
	for _, kept := range saved.Unanswered {
		if started, _ := actionChange(kept.Record); started != nil {
			g.unanswered[started.ID] = kept.record()
		}
	}
	for _, kept := range saved.Questions {
		if question, ok := kept.Record.Body.(*knowledge.Question); ok {
			g.questions[question.ID] = kept.record()
		}
	}
	if err := g.view.Restore(saved.View); err != nil || saved.Rules == nil {
		return err
	}
	return g.adopt(saved.Rules)
}
