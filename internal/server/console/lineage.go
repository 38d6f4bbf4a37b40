package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/bus/retrace"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// maxMatches bounds the ids that are counted for a prefix which fits several.
const maxMatches = 100

// lineage gathers the chain of one decision. It finds the decisions by their ids, and steps each component only
// where that made one of them.
type lineage struct {
	*keptLog
	prefix string
	// records holds each state of the decision and of all that led to it, and first the first state of each.
	records []knowledge.Record
	first   map[knowledge.ID]knowledge.Record

	// allEvents has the monitor go over all the log before each symptom, and allPlans has the planner go over a
	// plan whose rule has no condition now.
	allEvents, allPlans bool
	// expected are the symptoms for which events should turn up.
	expected map[knowledge.ID]bool
}

// chain returns what [explain.Chain] does, and the first record of each link.
func (k *keptLog) chain(prefix string, whole bool) ([]explain.Link, map[knowledge.ID]knowledge.Record, error) {
	l := &lineage{keptLog: k, prefix: prefix, first: map[knowledge.ID]knowledge.Record{}, allEvents: whole}
	if err := l.findAll(); err != nil {
		return nil, nil, err
	}
	for {
		k.caveats = nil
		chain, rulesChanged, err := l.gather()
		lacksEvents := slices.ContainsFunc(chain, func(link explain.Link) bool {
			return l.expected[link.ID] && len(link.Events) == 0
		})
		switch {
		case lacksEvents && !l.allEvents: // an outage or a mask has put off the end of a silence
			l.allEvents = true
		case rulesChanged && !l.allPlans:
			l.allPlans = true
		default:
			return chain, l.first, err
		}
	}
}

// findAll finds the decisions that the prefix fits and, if that is one, its causes, a generation at a time.
func (l *lineage) findAll() error {
	var generation []knowledge.Record
	matches := map[string]bool{}
	for line, err := range l.past.Find(l.ctx, strings.ToLower(l.prefix)) {
		if err == nil {
			matches[string(line.ID())] = true
			generation, err = appendLine(generation, line)
		}
		if err != nil {
			return err
		}
		if len(matches) > maxMatches {
			return noAnswerError{fmt.Errorf("more than %d ids start with %q; give more of it", maxMatches, l.prefix)}
		}
	}
	if len(matches) != 1 {
		_, _, err := l.ask(telling{decisions: inOrder(generation)}) // which has the words for it
		return err
	}
	for len(generation) > 0 {
		var err error
		generation, err = l.find(l.add(generation))
		if err != nil {
			return err
		}
	}
	return nil
}

// add takes decisions, and returns those of their causes that may be decisions and are not known yet.
func (l *lineage) add(records []knowledge.Record) []knowledge.ID {
	causes := map[knowledge.ID]bool{}
	for record := range inOrder(records) {
		d, _ := record.Entry()
		l.records = append(l.records, record)
		if _, known := l.first[d.ID]; !known {
			l.first[d.ID] = record
		}
		for _, cause := range append([]knowledge.ID{d.Cause}, d.Also...) {
			causes[cause] = true
		}
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(causes)), func(cause knowledge.ID) bool {
		_, known := l.first[cause]
		return known || cause == "" || strings.HasPrefix(string(cause), "event-")
	})
}

func (l *lineage) ask(t telling) (chain []explain.Link, rulesChanged bool, err error) {
	t.onEntry = func(record knowledge.Record, files []knowledge.RuleFile) {
		if request, ok := record.Body.(*knowledge.Request); ok && l.first[request.ID].Body != nil {
			rulesChanged = rulesChanged || len(files) > 0 && !sameFiles(files, l.files)
		}
	}
	err = l.answer(t, func(source explain.Source) (err error) {
		chain, err = explain.Chain(source, l.rules, l.prefix)
		return err
	})
	return chain, rulesChanged, err
}

func sameFiles(a, b []knowledge.RuleFile) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(file knowledge.RuleFile) bool {
		return !slices.Contains(b, file)
	})
}

// gather also reports whether a request of the chain was raised under other rules than those in force.
func (l *lineage) gather() (chain []explain.Link, rulesChanged bool, err error) {
	l.expected = map[knowledge.ID]bool{}
	var spans []retrace.Span
	for record := range inOrder(slices.Collect(maps.Values(l.first))) {
		var needed []retrace.Span
		switch body := record.Body.(type) {
		case *knowledge.Symptom:
			needed, err = l.spansOfSymptom(record, body)
		case *knowledge.Request:
			needed, err = l.spansOfAnswer(retrace.Analyzer, record, body.Cause)
		case *knowledge.Plan:
			if l.allPlans || body.Choice != nil || l.hasCondition(body) {
				needed, err = l.spansOfAnswer(retrace.Planner, record, body.Cause)
			}
		}
		if err != nil {
			return nil, false, err
		}
		spans = append(spans, needed...)
	}
	return l.ask(telling{decisions: inOrder(l.records), spans: spans})
}

func (l *lineage) hasCondition(plan *knowledge.Plan) bool {
	return slices.ContainsFunc(l.rules.Plans, func(rule *program.Plan) bool {
		return rule.Name == plan.Name && rule.When != nil
	})
}

// spansOfAnswer covers a request or a plan. Its condition was judged when its cause came by, or when it was made.
func (l *lineage) spansOfAnswer(component string, made knowledge.Record, cause knowledge.ID) ([]retrace.Span, error) {
	spans, err := l.spanAt(component, made.Input)
	if err != nil {
		return nil, err
	}
	if len(spans) == 0 {
		_, err := l.warnOfTrimming()
		return nil, err
	}
	spans[0].Through = made.Position
	origin, known := l.first[cause]
	if !known || origin.Position > spans[0].From.At.Position {
		return spans, nil
	}
	earlier, err := l.spanAt(component, origin.Position)
	return append(spans, earlier...), err
}

// spansOfSymptom covers a symptom's events: those since it became pending, and those in its windows.
func (l *lineage) spansOfSymptom(record knowledge.Record, symptom *knowledge.Symptom) ([]retrace.Span, error) {
	at := slices.IndexFunc(l.rules.Symptoms, func(rule *program.Symptom) bool { return rule.Name == symptom.Name })
	if at < 0 {
		return l.spansOfAnswer(retrace.Monitor, record, "")
	}
	rule := l.rules.Symptoms[at]
	span := retrace.Span{Through: record.Input}
	lastEvent := record.Time
	hasLastEvent := before(record.Input)
	if silence := silenceBefore(rule, symptom); silence > 0 && !l.allEvents {
		lastEvent = lastEvent.Add(-silence)
		span = retrace.Span{Until: lastEvent}
		hasLastEvent = func(at bus.Cursor) bool { return at.Clock.Before(lastEvent) }
	}
	latest, kept, err := l.past.Checkpoint(l.ctx, retrace.Monitor, hasLastEvent)
	if err == nil && !kept {
		_, err = l.warnOfTrimming()
	}
	if err != nil || !kept {
		return nil, err
	}
	l.expected[symptom.ID] = symptom.Cause != ""
	hasAllEvents, err := l.startOfEvidence(rule, record, lastEvent)
	if err != nil {
		return nil, err
	}
	span.From, err = l.reachBack(latest, hasAllEvents)
	return []retrace.Span{span}, err
}

// silenceBefore returns for how long no event had come, if that is what changed a symptom.
func silenceBefore(rule *program.Symptom, symptom *knowledge.Symptom) time.Duration {
	switch symptom.State {
	case knowledge.Firing:
		return rule.Absent
	case knowledge.Stale:
		return rule.StaleAfter
	default:
		return 0
	}
}

// startOfEvidence returns the test for a place that lies before all of a symptom's events.
func (l *lineage) startOfEvidence(
	rule *program.Symptom, record knowledge.Record, lastEvent time.Time,
) (func(bus.Cursor) bool, error) {
	symptom := record.Body.(*knowledge.Symptom)
	var window time.Duration
	if explain.ReadsWindow(symptom.Values) || symptom.Values == nil && rule.When != nil {
		window = rule.On.Windows.Longest()
	}
	if len(rule.On.Latest) > 0 { // such an event is judged a moment after it came
		window = max(window, time.Second)
	}
	firstInput, firstTime := record.Input, lastEvent
	if rule.For > 0 && symptom.State != knowledge.Pending {
		previous, found, err := l.previousState(record)
		if err != nil || !found {
			return func(bus.Cursor) bool { return false }, err
		}
		l.records = append(l.records, previous)
		if previous.Body.(*knowledge.Symptom).State == knowledge.Pending {
			firstInput, firstTime = previous.Input, previous.Time
		}
	}
	return func(at bus.Cursor) bool {
		return at.Position < firstInput && (window == 0 || at.Clock.Before(firstTime.Add(-window)))
	}, nil
}

// previousState looks for the change of a symptom before a given one.
func (l *lineage) previousState(record knowledge.Record) (previous knowledge.Record, found bool, err error) {
	trigger := record.Body.(*knowledge.Symptom).Trigger()
	subject := bus.MentionOf(trigger.Subject)
	cost := 0
	hasRecord := func(end bus.Cursor) bool { return end.Position >= record.Position }
	for page, err := range l.past.Backward(l.ctx, hasRecord) {
		if err != nil || cost > l.effort.skimmed && !l.allEvents {
			return previous, false, err
		}
		cost += fetchCost
		for i := range slices.Backward(page) {
			line := &page[i]
			cost += line.Size()
			if line.Position >= record.Position || !line.Mentions(subject) {
				continue
			}
			previous, err = line.Record()
			symptom, isSymptom := previous.Body.(*knowledge.Symptom)
			if err != nil || isSymptom && symptom.Trigger() == trigger {
				return previous, err == nil, err
			}
		}
	}
	return previous, false, nil
}

// reachBack returns the last checkpoint, from one on back, that is early enough. It settles for a later one, and says
// so, if the log or the effort ends first.
func (l *lineage) reachBack(from bus.Checkpoint, early func(bus.Cursor) bool) (bus.Checkpoint, error) {
	if early(from.At) && !l.allEvents {
		return from, nil
	}
	cost := 0
	for stretch, err := range l.stretchesBack(from.At.Sequence, time.Time{}, nil) {
		if err != nil {
			return from, err
		}
		from = stretch.from
		cost += stretch.steppingCost()
		switch {
		case l.allEvents:
		case early(from.At) || from.At.Sequence == 0:
			return from, nil
		case cost >= l.effort.stepped:
			l.warnOfLimit("a symptom's events are shown and counted", from.At.Clock)
			return from, nil
		}
	}
	if early(from.At) || l.past.IsWhole() {
		return from, nil
	}
	_, err := l.warnOfTrimming()
	return from, err
}
