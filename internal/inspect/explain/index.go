package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// index holds the little of every decision that it takes to find a chain.
type index map[knowledge.ID]entry

// entry is kept small, since a replay may make millions.
type entry struct {
	about unique.Handle[about]
	cause knowledge.ID
	// also is nil unless it has further causes.
	also *[]knowledge.ID
	// last is the time of its last change of state, in Unix seconds rounded up.
	last int64
}

// about is what many decisions share.
type about struct {
	ruleKey
	subject string
	series  knowledge.Series
}

func (x index) add(d knowledge.Decision) {
	e := entry{
		about: unique.Make(about{ruleKey{d.Kind, d.Name}, d.Subject, d.Series}),
		cause: d.Cause,
		last:  d.Time.Add(time.Second - time.Nanosecond).Unix(),
	}
	if len(d.Also) > 0 {
		e.also = new(d.Also)
	}
	x[d.ID] = e
}

func (e entry) causes() []knowledge.ID {
	if e.also == nil {
		return []knowledge.ID{e.cause}
	}
	return append([]knowledge.ID{e.cause}, *e.also...)
}

// find returns the one id that starts with a prefix.
func (x index) find(prefix string) (knowledge.ID, error) {
	var found []knowledge.ID
	for id := range x {
		if timeline.StartsWith(id, prefix) {
			found = append(found, id)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("no decision has an id that starts with %.40q; ids come from a replay of the same rules and events, or from the log that a loop still keeps (for a host or task, give --subject)", prefix)
	case 1:
		return found[0], nil
	}
	const shown = 5
	slices.Sort(found)
	lines := []string{fmt.Sprintf("%d ids start with %q; give more of it", len(found), prefix)}
	for _, id := range found[:min(len(found), shown)] {
		a := x[id].about.Value()
		lines = append(lines, fmt.Sprintf("  %s  %s %q of %q", id, a.kind, a.name, a.series.Of(a.subject)))
	}
	return "", errors.New(strings.Join(lines, "\n"))
}

// ancestry returns a decision and those that led to it, nearest first.
func (x index) ancestry(id knowledge.ID) []knowledge.ID {
	ids := []knowledge.ID{id}
	seen := map[knowledge.ID]bool{id: true}
	for i := 0; i < len(ids); i++ { // the list grows meanwhile
		for _, cause := range x[ids[i]].causes() {
			if _, isDecision := x[cause]; isDecision && !seen[cause] {
				ids = append(ids, cause)
				seen[cause] = true
			}
		}
	}
	return ids
}
