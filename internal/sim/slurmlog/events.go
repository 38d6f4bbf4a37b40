package slurmlog

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/site"
)

const maxEvents = 5_000_000

func isEventHeader(t *table) bool {
	return t.has("nodename") && t.has("timestart", "start") && t.has("timeend", "end") && t.has("state", "reason")
}

// readEvents reads sacctmgr show event. Each event of a node is a time in which it took no jobs.
func (f *nodeFiles) readEvents(name string, text io.Reader) error {
	f.hasEvents = true
	var t *table
	events := 0
	return eachLine(name, text, func(line string) error {
		switch {
		case isBlank(line), t != nil && (line == t.header || t.takeRuler(line)):
			return nil
		case t == nil:
			if header := newTable(line); isEventHeader(header) {
				t = header
			}
			return nil
		}
		events++
		if events > maxEvents {
			return fmt.Errorf("more events than the limit of %d", maxEvents)
		}
		cells, err := t.row(line)
		if err != nil {
			if t.has("reason") && len(t.cut(line)) < 3 {
				return nil // the rest of a reason with a line break in it
			}
			if !t.endsInFreeText(line) {
				return err
			}
			cells = append(t.cut(line), make([]string, len(t.names))...)
		}
		return f.addEvent(t, cells)
	})
}

func (f *nodeFiles) addEvent(t *table, cells []string) error {
	text := func(names ...string) string {
		if at := t.column(names...); at >= 0 {
			return strings.TrimSpace(cells[at])
		}
		return ""
	}
	node := text("nodename")
	if node == "" { // an event of the whole cluster
		return nil
	}
	if strings.HasSuffix(node, "+") {
		return fmt.Errorf("the name %s is cut short; add --parsable2 to the sacctmgr command", humantext.Quote(node))
	}
	var times [2]time.Time
	for i, written := range [...]string{text("timestart", "start"), text("timeend", "end")} {
		if isUnset(written) {
			continue
		}
		stamp, err := parseStamp(written)
		if err != nil {
			return err
		}
		times[i] = stamp.At
	}
	if times[0].IsZero() || !times[1].IsZero() && !times[1].After(times[0]) {
		return nil
	}
	f.powersDown = f.powersDown || conditionOf(text("state")) == poweredDown ||
		strings.HasPrefix(text("reason"), "Powered down")
	node = strings.Clone(node)
	f.outages[node] = append(f.outages[node], site.Span{From: times[0], To: times[1]})
	return nil
}
