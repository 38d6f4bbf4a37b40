package rules

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

type symptomFormat struct {
	ruleFormat `yaml:",inline"`
	Let        yamlfile.Map[text] `yaml:"let" doc:"Named values, in order. Its conditions, requests and plans read them as vars.NAME."`
	For        span               `yaml:"for" values:"duration" doc:"How long when must hold before it fires."`
	Clear      text               `yaml:"clear" doc:"The condition that ends it. The default is that when is false."`
	StaleAfter span               `yaml:"stale_after" values:"duration,never" doc:"With no evidence for longer, it is stale. The default is 15m, or never for an alert."`
	Absent     span               `yaml:"absent" values:"duration" doc:"Instead of when: fire after this much silence."`
	Expect     names              `yaml:"expect" doc:"With absent: the subjects to miss even if they are never heard. A list, a param that holds one, topology or cluster."`
	OneOff     bool               `yaml:"one_off" doc:"Fire at each event that meets when, and keep no state."`
}

const defaultStaleAfter = 15 * time.Minute

func (c *compiler) symptom(from origin, format *symptomFormat) {
	r := c.begin(c.symptoms.kind, from, &format.ruleFormat)
	symptom := &program.Symptom{On: c.events.find(r, format.On)}
	scope := r.scope(symptom.On)
	if symptom.On != nil {
		scope.Windows = symptom.On.Windows
		symptom.On.Symptoms = append(symptom.On.Symptoms, symptom)
		scope.Latest = r.latestScope(symptom.On, format.StaleAfter)
		r.lets(format.Let, scope)
		symptom.Vars = scope.Vars
	}

	switch {
	case format.OneOff:
		r.means("one_off", true)
		symptom.OneOff = true
		symptom.When = r.condition("when", format.When, scope)
		r.refuse("one_off, which fires at each event and keeps no state", map[string]text{
			"absent": format.Absent, "for": format.For, "clear": format.Clear, "stale_after": format.StaleAfter,
		})
	case format.Absent.Given:
		symptom.Absent = r.duration("absent", format.Absent, time.Nanosecond)
		symptom.Expect = r.expected(&format.Expect)
		r.refuse("absent, which fires on silence and clears at the next event", map[string]text{
			"when": format.When, "for": format.For, "clear": format.Clear, "stale_after": format.StaleAfter,
		})
	default:
		if !format.When.Given {
			r.report(from.place, "it needs when (a condition), absent (a length of silence) or one_off")
		}
		symptom.When = r.condition("when", format.When, scope)
		symptom.Clear = r.condition("clear", format.Clear, scope)
		symptom.For = r.duration("for", format.For, 0)
		symptom.StaleAfter = r.staleAfter(format.StaleAfter, symptom.On)
	}

	if format.Expect.Kind != yamlfile.Empty && !format.Absent.Given {
		r.report(format.Expect.Place, "expect goes with absent: it names the subjects whose silence counts from the start")
	}

	if symptom.On != nil {
		symptom.On.Guards.Add(symptom.When)
	}
	symptom.Rule = r.finish()
	c.symptoms.add(format.Name, symptom)
	c.program.Symptoms = append(c.program.Symptoms, symptom)
}

// latestScope lets a symptom read other event types. Their values go stale as its own evidence does.
func (r *ruleCompiler) latestScope(on *program.Event, staleAfter span) *expression.LatestScope {
	life := func(eventType string) time.Duration {
		apart := *r // stale_after has its own place in the digest
		return apart.staleAfter(staleAfter, r.events.items[eventType])
	}
	return &expression.LatestScope{Own: on.Type, Types: r.fieldsOf, Life: life, Read: &on.Latest}
}

var valueName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// maxVars bounds the values of one symptom, which each of its records holds.
const maxVars = 100

// lets adds a symptom's named values to its scope, so that each can read those before it.
func (r *ruleCompiler) lets(let yamlfile.Map[text], scope *expression.Scope) {
	for i, entry := range let {
		source := entry.Value
		switch {
		case i == maxVars:
			r.report(entry.Place, "let is limited to %d values", maxVars)
			return
		case !valueName.MatchString(entry.Key) || len(entry.Key) > maxName:
			r.report(entry.Place, "%.60q cannot name a value: use letters, digits and _, and no digit first", entry.Key)
		case !source.Given:
			r.report(entry.Place, "the value %q needs an expression", entry.Key)
		}
		usable := source.OK && r.fits(len(source.Value), source.Place)
		if !usable {
			source.Value = ""
		}
		compiled, err := expression.CompileVar(entry.Key, source.Value, *scope)
		if err != nil && usable {
			r.reportInside(source.Place, err)
		}
		r.meansSource("let."+entry.Key, canonical(source.Value))
		scope.Vars = append(scope.Vars, compiled)
	}
}

// isAlert reports a type that an Alertmanager sensor sends. An alert stands until it is resolved,
// and is repeated only every few hours, so silence is no news of it.
func isAlert(event *program.Event) bool {
	firing := expression.Field{Name: "firing", Type: knowledge.TypeBool}
	return event != nil && strings.HasPrefix(event.Type, "alert.") && slices.Contains(event.Fields, firing)
}

// staleAfter returns 0 for never.
func (r *ruleCompiler) staleAfter(given span, on *program.Event) time.Duration {
	const key = "stale_after"
	if !given.Given {
		length := defaultStaleAfter
		if isAlert(on) {
			length = 0
		}
		r.means(key, length)
		return length
	}
	given = r.fixedText(given)
	if given.Value == "never" {
		r.means(key, time.Duration(0))
		return 0
	}
	return r.fixedDuration(key, given, time.Nanosecond)
}
