package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/rulelang/program"
)

// followEvents checks the rules that events meet before the symptoms, and notes the event types
// that none gets past.
func (l *linter) followEvents() {
	var events []*program.Event
	lastInto := map[*program.Event]int{} // the order of the last normalizer that gives each type
	for _, name := range slices.Sorted(maps.Keys(l.program.Events)) {
		events = append(events, l.program.Events[name])
		for _, rule := range l.program.Events[name].Normalizers {
			lastInto[rule.To] = max(lastInto[rule.To], rule.Order)
		}
	}
	for _, event := range events {
		l.kept[event] = unfiltered(event)
		for _, rule := range event.Normalizers {
			l.stagePasses("normalizer", rule.Stage)
			if rule.When == nil && rule.To != event && rule.Order >= lastInto[event] {
				l.starve(event, fmt.Sprintf("normalizer %q turns every %s event into %s", rule.Name, event.Type, rule.To.Type))
			}
		}
		for _, rule := range event.Filters {
			l.stagePasses("filter", *rule)
			if l.impossible(not(shapeOf(rule.When))) {
				l.starve(event, fmt.Sprintf("filter %q drops every %s event", rule.Name, event.Type))
			}
		}
		for _, rule := range event.Merges {
			l.stagePasses("merge", rule.Stage)
		}
		for _, rule := range event.Groups {
			passes := l.stagePasses("group", rule.Stage)
			if !passes {
				l.starve(rule.To, fmt.Sprintf("group %q can have no members", rule.Name))
			}
		}
	}
}

func (l *linter) stagePasses(kind string, stage program.Stage) bool {
	_, ok := l.passes(l.rule(kind, stage.Rule), stage.On, all(), shapeOf(stage.When))
	return ok
}

// starve notes why no event of a type arrives, and thus no report of its groups.
func (l *linter) starve(event *program.Event, reason string) {
	l.starved[event] = reason
	for _, group := range event.Groups {
		l.starve(group.To, reason)
	}
}

// maxFilterTests bounds what filters add to every question about their event type.
const maxFilterTests = 16

// unfiltered is what is known of an event that has passed its filters.
func unfiltered(event *program.Event) shape {
	kept := all()
	for _, filter := range event.Filters {
		if more := all(kept, not(shapeOf(filter.When))); len(comparisons(more)) <= maxFilterTests {
			kept = more
		}
	}
	return kept
}
