package console

import (
	"iter"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/bus/retrace"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// decodingCost is how many times longer it takes to decode a decision than to skim it.
	decodingCost = 8
	// longestLag is how much later than its time a decision is looked for in the log.
	longestLag = time.Minute
)

// Coverage says from when on an answer counts a subject's events and decisions. A zero time means from the first.
type Coverage struct {
	EventsSince    time.Time `json:"events_since,omitzero"`
	DecisionsSince time.Time `json:"decisions_since,omitzero"`
}

// lookBack answers for one subject from the latest part of the log.
type lookBack struct {
	*keptLog
	Coverage
	question explain.Question
	subject  bus.Mention
	// window is the span in which the subject's events are counted. It has no reader if none of the log is kept.
	window retrace.Span
	// types are those of the subject's events in the window.
	types []string
	// decisions may concern the subject.
	decisions []knowledge.Record
}

// subject returns what [explain.Subject] does. It shows hear each decision and order that may concern the subject.
func (k *keptLog) subject(question explain.Question, hear func(knowledge.Record)) ([]explain.Answer, Coverage, error) {
	l := &lookBack{keptLog: k, question: question, subject: bus.MentionOf(question.Subject)}
	prepare := l.latestPart
	if question.All {
		prepare = l.allThatIsKept
	}
	t, err := prepare()
	if err != nil {
		return nil, Coverage{}, err
	}
	t.onEntry = func(record knowledge.Record, _ []knowledge.RuleFile) { hear(record) }
	answers, err := l.ask(t)
	if err == nil && !question.All && l.window.From.At.Sequence > 0 {
		answers, err = l.withQuietRules(answers)
	}
	if l.window.From.Reader == "" && !l.DecisionsSince.IsZero() {
		l.forgetUnknownStates(answers)
	}
	return answers, l.Coverage, err
}

func (l *lookBack) ask(t telling) (answers []explain.Answer, err error) {
	question := l.question
	question.EventsSince = l.EventsSince
	err = l.answer(t, func(source explain.Source) (err error) {
		answers, err = explain.Subject(source, l.rules, question)
		return err
	})
	return answers, err
}

func (l *lookBack) allThatIsKept() (t telling, err error) {
	t.decisions = l.loop.Log.Timeline(l.ctx, 0)
	for _, component := range [...]string{retrace.Monitor, retrace.Analyzer, retrace.Planner} {
		from, err := l.past.Earliest(l.ctx, component)
		if err != nil {
			return t, err
		}
		t.spans = append(t.spans, retrace.Span{From: from, Through: retrace.End})
	}
	if !l.past.IsWhole() {
		l.EventsSince, err = l.warnOfTrimming()
	}
	return t, err
}

func (l *lookBack) latestPart() (t telling, err error) {
	if err := l.chooseWindow(); err != nil {
		return t, err
	}
	lines, err := l.latestLines()
	if err != nil {
		return t, err
	}
	if err := l.selectDecisions(lines); err != nil {
		return t, err
	}
	if !l.DecisionsSince.IsZero() {
		l.warnOfLimit("decisions are counted", l.DecisionsSince)
		if err := l.addLastingSymptoms(); err != nil {
			return t, err
		}
	}
	t.decisions = inOrder(l.decisions)
	t.spans, err = l.spans(t.decisions)
	return t, err
}

// chooseWindow goes back a stretch at a time, until the effort is spent.
func (l *lookBack) chooseWindow() (err error) {
	cost := 0
	for stretch, err := range l.stretchesBack(l.past.End()+1, l.question.At, l.subject) {
		if err != nil {
			return err
		}
		if cost >= l.effort.stepped {
			l.EventsSince = l.window.From.At.Clock
			l.warnOfLimit("events are counted", l.EventsSince)
			return nil
		}
		l.window = retrace.Span{From: stretch.from, Through: max(l.window.Through, stretch.end.Position)}
		l.types = append(l.types, stretch.types...)
		cost += stretch.steppingCost()
	}
	if !l.past.IsWhole() {
		l.EventsSince, err = l.warnOfTrimming()
	}
	return err
}

// latestLines returns the decisions and orders of the window, and earlier ones until the effort is spent, oldest first.
func (l *lookBack) latestLines() (lines []*bus.Line, err error) {
	at := l.question.At
	tooLate := func(end bus.Cursor) bool { return !at.IsZero() && end.Clock.After(at.Add(longestLag)) }
	cost := 0
	defer func() { slices.Reverse(lines) }()
	for page, err := range l.past.Backward(l.ctx, tooLate) {
		if err != nil {
			return nil, err
		}
		cost += fetchCost
		for i := range slices.Backward(page) {
			line := &page[i]
			if !at.IsZero() && line.Time().After(at) {
				continue
			}
			inWindow := l.window.From.Reader != "" && line.Position > l.window.From.At.Position
			if cost > l.effort.skimmed && !inWindow && len(lines) > 0 {
				l.DecisionsSince = lines[len(lines)-1].Time()
				return lines, nil
			}
			lines = append(lines, line)
			cost += line.Size()
			if line.Mentions(l.subject) {
				cost += decodingCost * line.Size()
			}
		}
	}
	return lines, nil
}

// selectDecisions decodes the orders, the decisions that mention the subject, and all that may follow from those.
func (l *lookBack) selectDecisions(lines []*bus.Line) (err error) {
	selected := map[string]bool{}
	for _, line := range lines {
		follows := selected[string(line.Cause())] || selected[string(line.ID())] || line.HasSeveralCauses()
		if !follows && !line.IsOrder() && !line.Mentions(l.subject) {
			continue
		}
		selected[string(line.ID())] = true
		l.decisions, err = appendLine(l.decisions, line)
		if err != nil {
			return err
		}
	}
	return nil
}

// addLastingSymptoms adds the last change of each symptom that has stood since before the decisions that were read.
func (l *lookBack) addLastingSymptoms() error {
	snapshot, err := l.past.State(l.ctx, l.window.From)
	if err != nil || snapshot.State == nil {
		return err
	}
	view, err := l.loop.ViewIn(snapshot)
	if err != nil {
		return err
	}
	known := map[knowledge.ID]bool{}
	for _, record := range l.decisions {
		d, _ := record.Entry()
		known[d.ID] = true
	}
	var lasting []knowledge.ID
	for symptom := range view.Symptoms() {
		if symptom.Subject == l.question.Subject && !known[symptom.ID] {
			lasting = append(lasting, symptom.ID)
		}
	}
	found, err := l.find(lasting)
	l.decisions = append(l.decisions, found...)
	return err
}

// forgetUnknownStates is for a time that has no snapshot left, which would show the symptoms that have long stood.
func (l *lookBack) forgetUnknownStates(answers []explain.Answer) {
	changed := map[knowledge.Trigger]bool{}
	for _, record := range l.decisions {
		if symptom, ok := record.Body.(*knowledge.Symptom); ok {
			changed[symptom.Trigger()] = true
		}
	}
	for i, answer := range answers {
		if !changed[knowledge.Trigger{Symptom: answer.Name, Subject: answer.Subject, Series: answer.Series}] {
			answers[i].State = ""
		}
	}
}

// spans covers the window, and each rule's last look at the subject. Of a request or a plan, only that is shown.
func (l *lookBack) spans(decisions iter.Seq2[knowledge.Record, error]) ([]retrace.Span, error) {
	if l.window.From.Reader == "" {
		return nil, nil
	}
	type change struct {
		knowledge.Kind
		knowledge.Trigger
		knowledge.State
	}
	last := map[change]knowledge.Record{}
	through := l.window.Through
	for record := range decisions {
		d, _ := record.Entry()
		last[change{d.Kind, knowledge.Trigger{Symptom: d.Name, Subject: d.Subject, Series: d.Series}, d.State}] = record
		through = max(through, record.Position)
	}
	spans := []retrace.Span{l.window}
	if slices.ContainsFunc(l.rules.Requests, weighsSymptoms) {
		from, kept, err := l.past.Checkpoint(l.ctx, retrace.Analyzer, before(l.window.From.At.Position+1))
		if err == nil && !kept {
			from, err = l.past.Earliest(l.ctx, retrace.Analyzer)
		}
		if err != nil {
			return nil, err
		}
		spans = append(spans, retrace.Span{From: from, Through: through})
	}
	for _, record := range last {
		looks, err := l.looksAt(record)
		if err != nil {
			return nil, err
		}
		spans = append(spans, looks...)
	}
	return spans, nil
}

// weighsSymptoms reports whether a request rule may leave a verdict that no decision shows.
func weighsSymptoms(rule *program.Request) bool {
	return rule.When != nil || rule.By != nil || rule.AtLeast > 1 ||
		len(rule.Together)+len(rule.After)+len(rule.Without) > 0
}

// looksAt returns the spans in which rules look at a decision, if any may leave a verdict that no decision shows.
func (l *lookBack) looksAt(record knowledge.Record) (spans []retrace.Span, err error) {
	switch body := record.Body.(type) {
	case *knowledge.Symptom:
		for _, rule := range l.rules.RequestsOn[body.Name] {
			if !weighsSymptoms(rule) || body.State != knowledge.Firing && !body.Cleared {
				continue
			}
			looks, err := l.spansOfTry(record, rule.Wait)
			if err != nil {
				return nil, err
			}
			spans = append(spans, looks...)
		}
	case *knowledge.Request:
		plans := l.rules.PlansOn[body.Name]
		if body.State == knowledge.Raised && (len(plans) > 1 || len(plans) == 1 && plans[0].When != nil) {
			return l.spanAt(retrace.Planner, record.Position)
		}
	case *knowledge.Plan:
		if body.Choice != nil { // it may be a fallback, which is chosen later than its request came
			return l.spanAt(retrace.Planner, record.Input)
		}
	}
	return spans, nil
}

// spansOfTry covers a symptom, and the tick after a wait, at which the analyzer tries to raise its request.
func (l *lookBack) spansOfTry(symptom knowledge.Record, wait time.Duration) ([]retrace.Span, error) {
	spans, err := l.spanAt(retrace.Analyzer, symptom.Position)
	if len(spans) == 0 {
		return nil, err
	}
	due := symptom.Time.Add(wait)
	beforeDue := func(at bus.Cursor) bool { return at.Clock.Before(due) }
	from, kept, err := l.past.Checkpoint(l.ctx, retrace.Analyzer, beforeDue)
	if kept {
		spans = append(spans, retrace.Span{From: from, Until: due.Add(time.Second)})
	}
	return spans, err
}

// withQuietRules answers again for the rules that saw no event in the window, from the last stretch that has one.
func (l *lookBack) withQuietRules(answers []explain.Answer) ([]explain.Answer, error) {
	cost, stepped := 0, 0
	if !slices.ContainsFunc(answers, explain.Answer.SawNoEvents) {
		return answers, nil
	}
	for stretch, err := range l.stretchesBack(l.window.From.At.Sequence, l.question.At, l.subject) {
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(stretch.types, func(name string) bool { return !slices.Contains(l.types, name) }) {
			span := retrace.Span{From: stretch.from, Through: stretch.end.Position}
			earlier, err := l.ask(telling{decisions: inOrder(l.decisions), spans: []retrace.Span{span}})
			if err != nil {
				return nil, err
			}
			period := explain.Period{From: stretch.from.At.Clock, To: stretch.end.Clock}
			answers = explain.FillIn(answers, earlier, period)
			l.types = append(l.types, stretch.types...)
			stepped++
		}
		cost += stretch.searchingCost()
		if cost >= l.effort.searched || stepped == l.effort.revisited ||
			!slices.ContainsFunc(answers, explain.Answer.SawNoEvents) {
			break
		}
	}
	return answers, nil
}
