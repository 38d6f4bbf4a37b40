package replay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// reading has events typed and checked as the rules declare them, so that one which the monitor
// would drop as malformed is named by its file and line.
func (p *Player) reading(set *rules.Set) events.Options {
	options := events.Options{
		Stdin:        p.files.Stdin,
		Logs:         program.Of(set).Logs,
		Year:         p.files.Year,
		Type:         p.files.Type,
		SubjectLabel: p.files.SubjectLabel,
		Names:        p.files.Names,
		Check:        conformer(program.Of(set)),
		Warn:         p.warn,
		OnBadLine:    p.skip,
		Fields: func(eventType string) map[string]knowledge.Type {
			declared := program.Of(set).Events[eventType]
			if declared == nil {
				return nil
			}
			fields := make(map[string]knowledge.Type)
			for _, field := range declared.Fields {
				fields[field.Name] = field.Type
			}
			return fields
		},
	}
	if p.files.Again {
		options.Spool = &p.spool
	}
	return options
}

// conformer returns what checks an event against its declared type. Only one that fails pays for being retyped.
func conformer(compiled *program.Program) func(*knowledge.Event) error {
	var declared *program.Event // that of the last event, which the next is likely to share
	return func(event *knowledge.Event) error {
		if declared == nil || declared.Type != event.Type {
			declared = compiled.Events[event.Type]
		}
		if declared == nil || declared.Check(event) == nil {
			return nil
		}
		compiled.Retype(event)
		return declared.Check(event)
	}
}

// readAlike reports whether two rule sets agree in all that reading asks of them.
func readAlike(a, b *program.Program) bool {
	return maps.EqualFunc(a.Events, b.Events, func(a, b *program.Event) bool { return slices.Equal(a.Fields, b.Fields) }) &&
		slices.EqualFunc(a.Logs, b.Logs, func(a, b *program.Log) bool {
			return a.Pattern.String() == b.Pattern.String() && a.Event.Type == b.Event.Type &&
				a.Subject == b.Subject && a.Layout == b.Layout && a.Zone.String() == b.Zone.String()
		})
}

func (p *Player) warn(message string) {
	if p.isNews(message) {
		fmt.Fprintln(p.files.Trouble, "warning:", humantext.Printable(message))
	}
}

func (p *Player) skip(bad events.BadLine) {
	if !p.isNews(bad.Error()) {
		return
	}
	p.skipped.Bad++
	if p.files.MaxBadLines == 0 || p.skipped.Bad <= p.files.MaxBadLines {
		fmt.Fprintln(p.files.Trouble, humantext.Printable(bad.Error()))
	} else if p.skipped.Bad == p.files.MaxBadLines+1 {
		fmt.Fprintln(p.files.Trouble, "more bad lines follow; send standard error to a file to see them all")
	}
}

func (p *Player) isNews(message string) bool {
	if p.said[message] {
		return false
	}
	if p.files.Again {
		p.said[message] = true
	}
	return true
}

// Report ends the trouble with some warnings, and the number of lines skipped.
func (p *Player) Report(warnings []string) {
	for _, warning := range warnings {
		p.warn(warning)
	}
	if p.skipped.Unmatched > 0 {
		fmt.Fprintln(p.files.Trouble, "skipped", humantext.Count(p.skipped.Unmatched, "log line"), "that no pattern matches")
	}
	if p.skipped.Bad > 0 {
		fmt.Fprintln(p.files.Trouble, "skipped", humantext.Count(p.skipped.Bad, "bad line"))
	}
}
