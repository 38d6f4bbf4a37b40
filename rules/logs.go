package rules

import (
	"cmp"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/timezone"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

type logFormat struct {
	Name        text   `yaml:"name,required" doc:"The pattern's name, for messages."`
	Description string `yaml:"description" doc:"What it is for."`
	Pattern     text   `yaml:"pattern,required" doc:"A regular expression with the named groups time, subject and any fields of the event."`
	Type        text   `yaml:"type,required" doc:"The declared type of the event that a matching line becomes."`
	Subject     text   `yaml:"subject" doc:"A fixed subject, for lines that name none."`
	TimeLayout  text   `yaml:"time_layout" doc:"unix, syslog, or a Go layout such as 2006-01-02 15:04:05."`
	TimeZone    text   `yaml:"time_zone" doc:"The zone of times with no offset, such as Europe/Paris. The default is the local zone in a live loop, and UTC in a replay."`
}

func (c *compiler) log(from origin, format *logFormat) {
	r := c.begin("log", from, &ruleFormat{Name: format.Name})
	log := &program.Log{
		Name: format.Name.Value, Event: c.events.items[format.Type.Value], Pattern: r.logPattern(format.Pattern),
		Subject: r.name("subject", format.Subject), Layout: r.timeLayout(format.TimeLayout), Zone: r.timeZone(format.TimeZone),
	}
	if log.Event == nil && format.Type.OK && !c.partial {
		r.report(format.Type.Place, "no event type %q is declared%s", format.Type.Value, c.events.hint(format.Type.Value))
	}
	if log.Pattern != nil {
		r.checkGroups(log, format)
	}
	c.logs.add(format.Name, log)
	c.program.Logs = append(c.program.Logs, log)
}

func (r *ruleCompiler) logPattern(given text) *regexp.Regexp {
	if !given.OK {
		return nil
	}
	source := strings.TrimRight(given.Value, "\n") // as a block scalar ends
	pattern, err := expression.CompilePattern(source)
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		advice := ""
		if slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!"}, func(s string) bool { return strings.HasPrefix(failure.Expr, s) }) {
			advice = " (patterns are RE2, which does not look ahead or behind)"
		}
		r.report(given.Place.Inside(strings.Index(source, failure.Expr)), "pattern: %s: %.40q%s", failure.Code, failure.Expr, advice)
		return nil
	}
	if err != nil {
		r.report(given.Place, "%v", err)
		return nil
	}
	return pattern.Regexp
}

func (r *ruleCompiler) checkGroups(log *program.Log, format *logFormat) {
	place := format.Pattern.Place
	if log.Pattern.SubexpIndex(program.TimeGroup) < 0 {
		r.report(place, "the pattern needs a group (?P<time>...)")
	}
	if log.Pattern.SubexpIndex(program.SubjectGroup) < 0 && !format.Subject.Given {
		r.report(place, "the pattern needs a group (?P<subject>...), or give a fixed subject")
	}
	if log.Event == nil {
		return
	}
	known, types := []string{program.TimeGroup, program.SubjectGroup}, map[string]knowledge.Type{}
	for _, field := range log.Event.Fields {
		known = append(known, field.Name)
		types[field.Name] = field.Type
	}
	for _, group := range log.Pattern.SubexpNames() {
		at := place.Inside(strings.Index(format.Pattern.Value, "<"+group+">") + 1)
		if group != "" && !slices.Contains(known, group) {
			r.report(at, "the group %q is not a field of %q%s", group, log.Event.Type, suggest.For(group, known))
		} else if types[group] == knowledge.TypeJSON {
			r.report(at, "the field %q is json, but a group gives a number, a string or a bool", group)
		}
	}
}

func (r *ruleCompiler) timeLayout(given text) string {
	switch layout := given.Value; {
	case !given.OK:
		return ""
	case strings.EqualFold(layout, program.UnixLayout):
		return program.UnixLayout
	case strings.EqualFold(layout, "syslog"):
		return time.Stamp
	}
	// A layout must give back the day and the minute that it was given.
	sample := time.Date(2031, time.November, 28, 19, 47, 0, 0, time.UTC)
	read, err := time.Parse(given.Value, sample.Format(given.Value))
	if err != nil || read.Format("01-02 15:04") != sample.Format("01-02 15:04") {
		r.report(given.Place, "time_layout is unix, syslog, or the way that the log would write 2006-01-02 15:04:05, "+
			"with at least the month, day, hour and minute")
	}
	return given.Value
}

// timeZone returns nil if the pattern names none.
func (r *ruleCompiler) timeZone(given text) *time.Location {
	if !given.OK {
		return nil
	}
	zone, err := timezone.Load(cmp.Or(given.Value, "UTC")) // stored rule files may have an empty name
	if err != nil {
		r.report(given.Place, "no time zone %.60q: name one such as Europe/Paris", given.Value)
		return nil
	}
	return zone
}
