package monitor_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
	"github.com/mapek-project/mapek/rules"
)

var start = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

func second(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

// rig steps a monitor and keeps what it says.
type rig struct {
	*monitor.Monitor
	t        require.TestingT
	view     *knowledge.View
	out      *knowledge.Outbox
	symptoms []*knowledge.Symptom
	// story has a line for each symptom: seconds, name, subject and state.
	story []string
}

const declarations = "events: {cpu: {value: number, other: number}}\n"

func ruleSet(t require.TestingT, text string) *rules.Set {
	set, err := rules.Parse(knowledge.RuleFile{Name: "test.yaml", Text: text})
	require.NoError(t, err)
	return set
}

// symptomRules returns a rule file with symptoms on cpu, each given by its other keys.
func symptomRules(symptoms ...string) string {
	return declarations + "symptoms:\n  - {on: cpu, " + strings.Join(symptoms, "}\n  - {on: cpu, ") + "}\n"
}

func newRig(t require.TestingT, text string) *rig {
	view := knowledge.NewView()
	return &rig{Monitor: monitor.New(view, ruleSet(t, text)), t: t, view: view, out: knowledge.NewOutbox(view)}
}

func (r *rig) step(at int, body knowledge.Body) {
	in := knowledge.Record{Time: second(at), Body: body}
	r.out.Begin(in)
	require.NoError(r.t, r.Step(in, r.out))
	for _, record := range r.out.Records() {
		if s, ok := record.Body.(*knowledge.Symptom); ok {
			r.symptoms = append(r.symptoms, s)
			r.story = append(r.story, fmt.Sprint(record.Time.Sub(start).Seconds(), " ", s.Name, " ", s.Subject, " ", s.State))
		}
	}
}

func (r *rig) send(at int, events ...knowledge.Event) { r.step(at, &knowledge.Events{Batch: events}) }

func cpu(subject string, value float64) knowledge.Event {
	return knowledge.Event{Type: "cpu", Subject: subject, Data: knowledge.Data{{Name: "value", Value: knowledge.Number(value)}}}
}

func blank(subject string) knowledge.Event { return knowledge.Event{Type: "cpu", Subject: subject} }
