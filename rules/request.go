package rules

import (
	"slices"
	"strconv"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
)

type requestFormat struct {
	Name            text              `yaml:"name,required" doc:"Unique among requests."`
	Description     string            `yaml:"description" doc:"A note for the reader."`
	On              text              `yaml:"on" or:"on_clear" doc:"The symptom whose firing it answers."`
	OnClear         text              `yaml:"on_clear" doc:"Instead of on: the symptom whose change from firing to inactive it answers."`
	When            text              `yaml:"when" doc:"The condition under which it is raised."`
	Cooldown        span              `yaml:"cooldown" values:"duration" doc:"The least time between two for one subject."`
	Repeat          span              `yaml:"repeat" values:"duration" doc:"While the symptom fires, try again this often."`
	RepeatUnchanged span              `yaml:"repeat_unchanged" values:"duration" doc:"While nothing changes, repeat only this often."`
	Together        names             `yaml:"together" doc:"Symptoms that must be firing too."`
	After           names             `yaml:"after" doc:"Symptoms that must have fired before, in this order."`
	Without         names             `yaml:"without" doc:"Symptoms that must not be firing."`
	Within          span              `yaml:"within" values:"duration" doc:"How far back after looks, and how long a one-off symptom counts."`
	Wait            span              `yaml:"wait" values:"duration" doc:"How long all must hold before it is raised."`
	By              text              `yaml:"by" doc:"The group in which symptoms are correlated, such as ${labels.rack}."`
	AtLeast         text              `yaml:"at_least" doc:"For how many subjects of the group the symptom must be firing."`
	Choose          text              `yaml:"choose" values:"all,first,best" doc:"Which of its plans that apply are run. The default is all."`
	Fallback        yamlfile.At[bool] `yaml:"fallback" doc:"When the chosen plan fails, choose again among the others."`
	Priority        int               `yaml:"priority" doc:"Of two requests in conflict, the higher wins. The default is 0."`
	Conflicts       names             `yaml:"conflicts" doc:"Requests that cannot be in force with it for one subject."`
}

// rule returns the keys that every rule has, with on_clear in the place of on.
func (f *requestFormat) rule() *ruleFormat {
	on := f.On
	if !on.Given {
		on = f.OnClear
	}
	return &ruleFormat{Name: f.Name, Description: f.Description, On: on, When: f.When}
}

// minRepeat keeps a slip such as 5ms for 5m from flooding the log.
const minRepeat = time.Second

func (c *compiler) request(from origin, format *requestFormat) {
	r := c.begin(c.requests.kind, from, format.rule())
	request := &program.Request{On: c.symptoms.find(r, r.format.On)}
	if request.On != nil {
		request.Event = request.On.On
	}
	request.When = r.condition("when", format.When, r.symptomScope(request.On))
	request.Cooldown = r.duration("cooldown", format.Cooldown, 0)
	request.Repeat = r.duration("repeat", format.Repeat, minRepeat)
	request.RepeatUnchanged = r.duration("repeat_unchanged", format.RepeatUnchanged, minRepeat)
	request.Priority = format.Priority
	request.Choose = r.choice(format.Choose)
	request.Fallback = format.Fallback.Value
	if request.Fallback && request.Choose == program.ChooseAll {
		r.report(format.Fallback.Place, "fallback needs choose: first or best, or else all its plans have run already")
	}
	request.OnClear = format.OnClear.Given
	r.correlate(format, request)
	r.checkOn(format, request)

	request.Rule = r.finish()
	c.requests.add(format.Name, request)
	c.program.Requests = append(c.program.Requests, request)
	for _, symptom := range request.Symptoms() {
		c.program.RequestsOn[symptom.Name] = append(c.program.RequestsOn[symptom.Name], request)
	}
}

// checkOn sees that a request has one of on and on_clear, and no key that the latter rules out.
func (r *ruleCompiler) checkOn(format *requestFormat, request *program.Request) {
	if !request.OnClear {
		if !format.On.Given {
			r.report(r.place, "it needs on (a symptom that fires) or on_clear (one that ends)")
		}
		return
	}
	r.means("on_clear", true)
	r.refuse("on_clear, which answers the end of a symptom", map[string]text{"on": format.On, "repeat": format.Repeat})
	switch {
	case request.On == nil:
	case request.On.OneOff:
		r.report(format.OnClear.Place, "on_clear needs a symptom that lasts, and %q is one-off", request.On.Name)
	case slices.Contains(request.After, request.On):
		r.report(format.After.Place, "%q has always fired before it clears: leave it out of after", request.On.Name)
	}
}

var choices = map[string]program.Choice{
	"all": program.ChooseAll, "first": program.ChooseFirst, "best": program.ChooseBest,
}

// choice leaves the digest alone: how plans are picked does not change when a request is raised.
func (r *ruleCompiler) choice(given text) program.Choice {
	given = r.fixedText(given)
	choice, known := choices[given.Value]
	if given.OK && !known {
		r.report(given.Place, "choose is all, first or best, not %.60q", given.Value)
	}
	return choice
}

// maxCorrelated bounds each list of symptoms in a request.
const maxCorrelated = 100

func (r *ruleCompiler) correlate(format *requestFormat, request *program.Request) {
	taken := map[*program.Symptom]bool{request.On: true}
	request.Together = r.symptomList("together", &format.Together, taken)
	request.Without = r.symptomList("without", &format.Without, taken)
	request.After = r.symptomList("after", &format.After, nil)
	request.Within = r.duration("within", format.Within, time.Nanosecond)
	request.Wait = r.duration("wait", format.Wait, 0)
	request.AtLeast = r.atLeast(format.AtLeast)

	oneOff := func(s *program.Symptom) bool { return s.OneOff }
	hasOneOff := request.OnClear || slices.ContainsFunc(request.Symptoms(), oneOff)
	switch {
	case len(request.After) > 0 && !format.Within.Given:
		r.report(format.After.Place, "after needs within: how far back to look")
	case !format.Within.Given && (slices.ContainsFunc(request.Together, oneOff) || request.AtLeast > 1 && request.IsOneOff()):
		r.report(r.place, "it needs within: how long a one-off symptom counts")
	case format.Within.OK && len(request.After) == 0 && !hasOneOff && format.After.Kind == yamlfile.Empty:
		r.report(format.Within.Place, "within is for after and for one-off symptoms; to hold a request back for a while, use wait")
	case format.RepeatUnchanged.OK && !format.Repeat.OK:
		r.report(format.RepeatUnchanged.Place, "repeat_unchanged slows a repeat, and there is none")
	case format.Repeat.OK && request.On != nil && request.On.OneOff:
		r.report(format.Repeat.Place, "repeat needs a symptom that lasts, and %q is one-off", request.On.Name)
	}
	if format.AtLeast.Given && !format.By.Given {
		r.report(format.AtLeast.Place, `at_least needs by: the group, such as "${labels.rack}", or one name for all subjects`)
	}
	if format.By.OK {
		request.By = map[*program.Symptom]*expression.Template{}
		for _, symptom := range request.Symptoms() {
			request.By[symptom] = r.groupName(format.By, r.symptomScope(symptom))
		}
	}
}

// symptomList resolves a list of symptoms, none of which may be among those taken.
func (r *ruleCompiler) symptomList(key string, node *names, taken map[*program.Symptom]bool) (symptoms []*program.Symptom) {
	list := listed(node)
	if len(list) > maxCorrelated {
		r.report(node.Place, "%s is limited to %d symptoms", key, maxCorrelated)
		return nil
	}
	for _, name := range list {
		switch symptom := r.symptoms.find(r, name); {
		case symptom == nil:
		case taken[symptom]:
			r.report(name.Place, "%q is named twice among on, together and without", name.Value)
		default:
			r.means(key, name.Value)
			symptoms = append(symptoms, symptom)
			if taken != nil {
				taken[symptom] = true
			}
		}
	}
	return symptoms
}

func (r *ruleCompiler) atLeast(given text) int {
	given = r.fixedText(given)
	if !given.OK {
		return 1
	}
	n, err := strconv.Atoi(given.Value)
	if err != nil || n < 1 {
		r.report(given.Place, "at_least must be a whole number, 1 or more")
	}
	r.means("at_least", n)
	return n
}

// conflicts runs once every request has a name, since one may conflict with a later one.
func (c *compiler) conflicts(from origin, format *requestFormat) {
	r, request := &ruleCompiler{compiler: c, origin: from, kind: c.requests.kind, format: format.rule()}, c.requests.items[format.Name.Value]
	for _, name := range listed(&format.Conflicts) {
		switch other := c.requests.items[name.Value]; {
		case other == nil && !c.partial:
			r.report(name.Place, "no request %q is declared%s", name.Value, c.requests.hint(name.Value))
		case other == nil || request == nil:
		case other == request:
			r.report(name.Place, "it cannot conflict with itself")
		case !slices.Contains(request.Conflicts, other):
			request.Conflicts = append(request.Conflicts, other)
			other.Conflicts = append(other.Conflicts, request)
		}
	}
}
