package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/expiring"
	"github.com/mapek-project/mapek/internal/base/multimap"
	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// grouping is a group rule at work.
type grouping struct {
	*program.Group
	trouble *trouble
	// reports is the monitor's queue.
	reports *timers.Queue[*group]
	groups  map[string]*group
	members expiring.Map[member]
	// keys lists, by subject, those keys of members that have a series.
	keys    multimap.Map[string, string]
	samples []float64
}

type group struct {
	rule    *grouping
	name    string
	members []*member
	// latest is the last event to change it, and reported when it last said so.
	latest   cause
	reported time.Time
	timer    timers.Timer[*group]
}

// member is a series' latest values, one for each of the rule's fields.
type member struct {
	subject, key string
	group        *group
	index        int // in the group
	values       []float64
}

// join makes the event in hand the latest of its series, and has the group report once the other
// events with this stamp are in.
func (m *Monitor) join(rule *grouping) {
	if !m.takes(&rule.Stage, rule.trouble) {
		return
	}
	name := m.text(rule.By, rule.trouble)
	if name == "" {
		return
	}
	rule.expire(m.now)
	joining := rule.enrol(m.env.Subject, m.identity.key, m.now)
	if joining.group == nil || joining.group.name != name {
		leave(joining)
		if rule.groups[name] == nil {
			rule.groups[name] = &group{rule: rule, name: name}
		}
		joining.group = rule.groups[name]
		joining.index, joining.group.members = len(joining.group.members), append(joining.group.members, joining)
	}
	joining.values = joining.values[:0]
	for _, field := range rule.Fields {
		value, err := field.Value.Sample(&m.env)
		rule.trouble.note(knowledge.Number(value), err)
		joining.values = append(joining.values, value)
	}
	g := joining.group
	g.latest = m.cause
	if _, waiting := g.timer.At(); !waiting {
		due := g.reported.Add(rule.Every)
		if due.Before(m.now) {
			due = m.now
		}
		m.reports.Set(&g.timer, due, g)
	}
}

func (rule *grouping) enrol(subject, key string, now time.Time) *member {
	each := rule.members.Touch(key, now)
	each.subject, each.key = subject, key
	if key != subject {
		rule.keys.Set(subject, key, true)
	}
	return each
}

func (rule *grouping) drop(each *member) {
	rule.keys.Set(each.subject, each.key, false)
	leave(each)
}

// dismiss takes every series of a subject out of its group.
func (rule *grouping) dismiss(subject string) {
	for _, key := range append([]string{subject}, slices.Sorted(maps.Keys(rule.keys[subject]))...) {
		if entry := rule.members.Get(key); entry != nil {
			rule.drop(&entry.Value)
			rule.members.Delete(key)
		}
	}
}

func (rule *grouping) expire(now time.Time) {
	if rule.StaleAfter > 0 {
		rule.members.Expire(now, rule.StaleAfter, rule.drop)
	}
}

func leave(leaving *member) {
	g := leaving.group
	if g == nil {
		return
	}
	last := g.members[len(g.members)-1]
	g.members[leaving.index] = last
	last.index = leaving.index
	g.members = g.members[:len(g.members)-1]
	if len(g.members) == 0 {
		delete(g.rule.groups, g.name)
		g.rule.reports.Cancel(&g.timer)
	}
}

// report passes on a group's figures as an event of its own.
func (m *Monitor) report(g *group) {
	rule := g.rule
	rule.expire(m.now)
	if len(g.members) == 0 {
		return
	}
	data := make(knowledge.Data, 0, len(rule.Fields)+1)
	for i, field := range rule.Fields {
		rule.samples = rule.samples[:0]
		for _, each := range g.members {
			rule.samples = append(rule.samples, each.values[i])
		}
		data = append(data, knowledge.Field{Name: field.Name, Value: field.Value.Of(rule.samples)})
	}
	data = append(data, knowledge.Field{Name: program.MembersField, Value: knowledge.Number(float64(len(g.members)))})
	g.reported = m.now
	m.cause = cause{name: knowledge.DeriveID(knowledge.KindEvents, g.latest.id(), rule.Name, g.name, m.now, 0)}
	m.identity = identity{}
	m.pass(m.streams[rule.To.Type], &knowledge.Event{Type: rule.To.Type, Subject: g.name, Time: m.now, Data: data})
}
