package testfile

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// cluster gives the hosts and tasks twice: as facts, so that no rule meets half a cluster, and
// then as the events that a sensor would send, for the rules that watch those.
func (b *builder) cluster(hosts, tasks yamlfile.Map[fields]) {
	facts, reports := new(knowledge.Facts), new(knowledge.Events)
	report := func(eventType string, entry yamlfile.Entry[fields], state string) {
		before := len(b.Mismatches)
		event := knowledge.Event{Type: eventType, Subject: entry.Key, Data: b.data(b.program.Events[eventType], entry.Value)}
		if !has(entry.Value, "state") {
			event.Data = append(event.Data, knowledge.Field{Name: "state", Value: knowledge.String(state)})
		}
		if _, err := facts.Add(event); err != nil && len(b.Mismatches) == before {
			entry.Place.Report("%s: %v", entry.Key, err)
		}
		reports.Batch = append(reports.Batch, event)
	}
	all := slices.Concat(hosts, tasks)
	if len(all) == 0 {
		return
	}
	hasRoom := b.reserve(all[0].Place, len(all))
	if !hasRoom {
		return
	}
	for _, host := range hosts {
		report(knowledge.EventHost, host, string(knowledge.HostOn))
	}
	for _, task := range tasks {
		state := knowledge.TaskWaiting
		for _, field := range task.Value {
			if field.Key == "host" {
				state = knowledge.TaskRunning
				checkHost(&field.Value, hosts)
			}
		}
		report(knowledge.EventTask, task, string(state))
	}
	b.add(0, facts)
	b.add(0, reports)
}

func checkHost(name *yamlfile.Node, hosts yamlfile.Map[fields]) {
	if len(hosts) > 0 && !has(hosts, name.Text) {
		known := namesOf(hosts, func(host yamlfile.Entry[fields]) string { return host.Key })
		name.Place.Report("%.60q is not among the hosts%s", name.Text, suggest.For(name.Text, known))
	}
}

// symptoms adds changes of state. The monitor never says one twice, so neither may a test.
func (b *builder) symptoms(written []yamlfile.At[symptomFormat]) {
	slices.SortStableFunc(written, func(x, y yamlfile.At[symptomFormat]) int { return cmp.Compare(x.Value.At.Value, y.Value.At.Value) })
	last := map[[2]string]knowledge.State{}
	each(written, func(format *symptomFormat, place yamlfile.Place) {
		state := b.stateOf(knowledge.KindSymptom, format.State)
		rule := b.symptomRule(format.Symptom)
		if rule == nil {
			return
		}
		vars := b.vars(rule, format.Vars)
		b.decisions(&format.inputFormat, &rule.Rule, rule.On, func(header knowledge.Header, data knowledge.Data) knowledge.Body {
			key := [2]string{rule.Name, header.Series.Key(header.Subject)}
			if last[key] == state && !rule.OneOff {
				b.mismatch(place, "%s is %s for %.60q already: give another state in between",
					rule.Name, state, header.Series.Of(header.Subject))
			}
			cleared := last[key] == knowledge.Firing && state == knowledge.Inactive
			header.State = state
			last[key] = state
			return &knowledge.Symptom{Header: header, Data: data, Vars: vars, OneOff: rule.OneOff, Cleared: cleared}
		})
	})
}

func (b *builder) request(format *requestFormat, _ yamlfile.Place) {
	if rule := b.requestRule(format.Request); rule != nil {
		vars := b.vars(rule.On, format.Vars)
		b.decisions(&format.inputFormat, &rule.Rule, rule.Event, func(header knowledge.Header, data knowledge.Data) knowledge.Body {
			header.State = knowledge.Raised
			return &knowledge.Request{Header: header, Data: data, Vars: vars}
		})
	}
}

// decisions adds, for each subject, a decision as if the rule had taken it.
func (b *builder) decisions(
	format *inputFormat, rule *program.Rule, event *program.Event, decide func(knowledge.Header, knowledge.Data) knowledge.Body,
) {
	at := b.time("at", format.At)
	data := b.data(event, format.Data)
	subjects := names(&format.Subject, "subject")
	hasRoom := b.reserve(format.Subject.Place, len(subjects))
	if !hasRoom {
		return
	}
	var series knowledge.Series
	if event != nil {
		series = program.SeriesOf(data, event.Keys)
	}
	for _, subject := range subjects {
		id := knowledge.DeriveID("given", "", rule.Name, subject, Start.Add(at), len(b.Inputs))
		header := knowledge.Header{Name: rule.Name, Subject: subject, Series: series, ID: id, Rule: rule.Place}
		b.add(at, decide(header, data))
	}
}
