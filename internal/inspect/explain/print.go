package explain

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// page is text for people. Whatever a line holds, it stays one line.
type page struct{ *bufio.Writer }

func (p page) line(format string, args ...any) {
	fmt.Fprintln(p, humantext.Printable(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
}

// detail writes a labelled line, unless there is nothing to say.
func (p page) detail(indent, label, text string) {
	if text != "" {
		p.line("%s%-9s  %s", indent, label, text)
	}
}

func oneLine(condition string) string {
	return strings.ReplaceAll(strings.TrimSpace(condition), "\n", " ")
}

// WriteChain writes a paragraph for each link.
func WriteChain(w io.Writer, chain []Link) error {
	p := page{bufio.NewWriter(w)}
	for i, link := range chain {
		if i > 0 {
			p.line("")
		}
		if link.Command != nil {
			p.order(&link.Decision)
			continue
		}
		subject := link.Series.Of(link.Subject)
		p.line("%s %s of %s: %s at %s", link.Kind, link.Name, subject, link.State, timeline.Time(link.Time))
		for _, detail := range [...][2]string{
			{"id", string(link.ID)}, {"rule", link.Rule}, {"reason", link.Reason}, {"with", link.With.String()},
			{"condition", oneLine(link.Condition)}, {"values", timeline.Values(link.Values)}, {"strategy", link.Strategy},
			{"output", link.Output.String()}, {"picked by", timeline.Choice(link.Choice)},
		} {
			p.detail("  ", detail[0], detail[1])
		}
		for _, line := range append(timeline.Losers(link.Choice), timeline.Prices(link.Prediction)...) {
			p.line("    %s", line)
		}
		p.events(&link)
	}
	return p.Flush()
}

func (p page) order(order *knowledge.Decision) {
	command := order.Command
	p.line("order %s: given at %s", timeline.OrderName(command.Order), timeline.Time(order.Time))
	p.detail("  ", "id", string(order.ID))
	p.detail("  ", "hosts", strings.Join(command.Hosts, ", "))
	p.detail("  ", "plan", string(command.Plan))
	if command.For > 0 {
		p.detail("  ", "for", duration.Format(command.For.Duration()))
	}
	p.detail("  ", "by", command.By)
	p.detail("  ", "reason", command.Reason)
}

func (p page) events(link *Link) {
	if len(link.Events) == 0 {
		return
	}
	p.detail("  ", "events", link.Events[0].Type)
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for i, e := range link.Events {
		if i == 1 && link.Omitted > 0 {
			fmt.Fprintf(table, "    ...\t%d more\n", link.Omitted)
		}
		where := "(a group's report)"
		if e.Place != (events.Place{}) {
			where = e.Place.String()
		} else if strings.HasPrefix(string(e.ID), "event-") {
			where = string(e.ID) // a live loop's events stand in no file
		}
		cells := []string{timeline.Time(e.Time), where, e.Data.String()}
		if link.Condition != "" || e.Result.Known() {
			cells = append(cells, "-> "+e.Result.String())
		}
		for i := range cells {
			cells[i] = humantext.Printable(cells[i])
		}
		fmt.Fprintln(table, "    "+strings.Join(cells, "\t"))
	}
	_ = table.Flush() // the page keeps the error
}

// WriteAnswers writes a paragraph for each rule.
func WriteAnswers(w io.Writer, answers []Answer) error {
	p := page{bufio.NewWriter(w)}
	for i, answer := range answers {
		if i > 0 {
			p.line("")
		}
		state := ""
		if answer.State != "" {
			state = ": " + string(answer.State)
		}
		p.line("%s %s (%s) of %s%s", answer.Kind, answer.Name, answer.Rule, answer.Series.Of(answer.Subject), state)
		if answer.Period != (Period{}) {
			p.line("  these findings are of its events %s", answer.Period)
		}
		for _, f := range answer.Findings {
			p.line("  %s", f.Text)
			p.detail("    ", "see", f.where())
			if f.Reason != Closest {
				p.detail("    ", "condition", oneLine(f.Condition))
			}
			p.detail("    ", "values", timeline.Values(f.Values))
		}
	}
	return p.Flush()
}

func (f *Finding) where() string {
	switch {
	case f.Time.IsZero():
		return ""
	case f.ID != "":
		return fmt.Sprintf("%s  %s", timeline.Time(f.Time), timeline.ShortID(f.ID))
	case f.Place != events.Place{}:
		return fmt.Sprintf("%s  %s", timeline.Time(f.Time), f.Place)
	default:
		return timeline.Time(f.Time)
	}
}

// WriteJSON writes a line for each link or answer.
func WriteJSON[T Link | Answer](w io.Writer, items []T) error {
	encoder := json.NewEncoder(w)
	for _, item := range items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return nil
}
