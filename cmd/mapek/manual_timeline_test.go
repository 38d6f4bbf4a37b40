package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/manual"
)

// statesOfKind says which kind of rule a word in a timeline is a state of.
var statesOfKind = map[string][]string{
	"symptom": {"pending", "firing", "stale", "inactive"},
	"request": {"raised", "suppressed", "overruled"},
}

// timelineRow is a line of a timeline, below the line of minutes.
type timelineRow struct {
	// name is that of a rule, or TYPE.FIELD for events. The subject is n1 unless the row gives another in brackets.
	name, subject string
	cells         []timelineCell
}

// timelineCell is the text that starts right below a minute. It may be empty.
type timelineCell struct {
	minute, text string
}

// timelineTest holds the items of a rule test, in YAML.
type timelineTest struct {
	events, symptoms, expect []string
}

// checkTimeline runs a timeline as a rule test of the YAML block before it. Rows of events and bars of symptoms are
// given, and the rule of every other row must make exactly the decisions that the row shows.
func (r *reader) checkTimeline(block manual.Block) {
	var test timelineTest
	for _, row := range readTimeline(block.Text) {
		switch {
		case strings.Contains(row.name, "."):
			test.giveEvents(row)
		case slices.ContainsFunc(row.cells, timelineCell.isBar):
			test.giveSymptom(row)
		default:
			require.True(r.t, test.expectDecisions(row), "%s: the row %s shows no state", r.place, row.name)
		}
	}
	r.save("timeline.yaml", strings.Join(r.set, "---\n"))
	r.save("timeline_test.yaml", fmt.Sprintf(
		"rules: timeline.yaml\ntests: [{name: timeline, events: [%s], symptoms: [%s], expect: [%s]}]\n",
		strings.Join(test.events, ", "), strings.Join(test.symptoms, ", "), strings.Join(test.expect, ", ")))
	out, status := r.run("mapek test --strict timeline_test.yaml")
	assert.Zero(r.t, status, "%s: %s", r.place, out)
}

func readTimeline(text string) []timelineRow {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	header := lines[0]
	columns := regexp.MustCompile(`\d+`).FindAllStringIndex(header, -1)
	var rows []timelineRow
	for _, line := range lines[1:] {
		label, _, _ := strings.Cut(line, " ")
		name, subject, hasSubject := strings.Cut(strings.TrimSuffix(label, ")"), "(")
		if !hasSubject {
			subject = "n1"
		}
		row := timelineRow{name: name, subject: subject}
		for _, column := range columns {
			word, _, _ := strings.Cut(line[min(column[0], len(line)):], " ")
			row.cells = append(row.cells, timelineCell{minute: header[column[0]:column[1]], text: word})
		}
		rows = append(rows, row)
	}
	return rows
}

// isBar says whether the cell shows a firing symptom: === for one that lasts, and x for a one-off.
func (c timelineCell) isBar() bool { return c.text == "x" || strings.HasPrefix(c.text, "=") }

func (t *timelineTest) giveEvents(row timelineRow) {
	eventType, field, _ := strings.Cut(row.name, ".")
	for _, cell := range row.cells {
		if cell.text != "" {
			t.events = append(t.events, fmt.Sprintf("{at: %sm, type: %s, subject: %s, data: {%s: %s}}",
				cell.minute, eventType, row.subject, field, cell.text))
		}
	}
}

func (t *timelineTest) giveSymptom(row timelineRow) {
	wasFiring := false
	for _, cell := range row.cells {
		if cell.isBar() != wasFiring {
			state := "firing"
			if wasFiring {
				state = "inactive"
			}
			t.symptoms = append(t.symptoms, fmt.Sprintf("{at: %sm, symptom: %s, subject: %s, state: %s}",
				cell.minute, row.name, row.subject, state))
		}
		wasFiring = cell.isBar() && cell.text != "x"
	}
}

// expectDecisions expects each state in the row at its minute, and no others. It says whether the row has any.
func (t *timelineTest) expectDecisions(row timelineRow) (found bool) {
	end := row.cells[len(row.cells)-1].minute
	for kind, states := range statesOfKind {
		isState := func(cell timelineCell) bool { return slices.Contains(states, cell.text) }
		if !slices.ContainsFunc(row.cells, isState) {
			continue
		}
		found = true
		for _, state := range states {
			decision := fmt.Sprintf("%s: %s, state: %s", kind, row.name, state)
			count := 0
			for _, cell := range row.cells {
				if cell.text == state {
					count++
					t.expect = append(t.expect, fmt.Sprintf("{from: %[1]sm, at: %[1]sm, %s, subject: %s, count: 1}",
						cell.minute, decision, row.subject))
				}
			}
			t.expect = append(t.expect, fmt.Sprintf("{at: %sm, %s, count: %d}", end, decision, count))
		}
	}
	return found
}
