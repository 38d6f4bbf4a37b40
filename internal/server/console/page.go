package console

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// observing is how every answer says that the loop sends nothing.
const observing = "a dry run: it decides and shows, and nothing is changed"

// maxListed bounds a list for people. JSON has all of it.
const maxListed = 10

// page is text for people. Whatever a line holds, it stays one line.
type page struct{ *bufio.Writer }

func (p page) line(format string, args ...any) {
	fmt.Fprintln(p, humantext.Printable(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
}

func (p page) field(label, format string, args ...any) {
	p.line("%-10s %s", label, fmt.Sprintf(format, args...))
}

// section writes the first few items under a title, or nothing if there are none.
func section[T any](p page, title string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	p.line("")
	p.line("%s", title)
	for _, item := range items[:min(len(items), maxListed)] {
		write(item)
	}
	if len(items) > maxListed {
		p.line("  and %d more, which --json lists", len(items)-maxListed)
	}
}

func names(all []string) string {
	if len(all) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:maxListed], ", "), len(all)-maxListed)
	}
	return strings.Join(all, ", ")
}

func clock(at time.Time) string { return timeline.Time(at.Truncate(time.Second)) }

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}

// signature says who gave an order and why, if there is one.
func signature(command *knowledge.Command) string {
	if command == nil {
		return ""
	}
	return command.Signature()
}

// WriteText writes the chain of causes, and then who answers for it and how it turned out.
func (a *Account) WriteText(w io.Writer) error {
	if err := explain.WriteChain(w, a.Chain); err != nil {
		return err
	}
	p := page{bufio.NewWriter(w)}
	if a.Who != "" {
		p.line("")
		p.field("who", "%s", a.Who)
	}
	if t := a.Trial; t != nil {
		p.field("predicted", "%+.3f kWh in %s against doing nothing (modelled)", t.Predicted, duration.Format(t.Horizon.Duration()))
		if t.Measured == nil {
			p.field("measured", "nothing: %s", t.Lacking)
		} else {
			p.field("measured", "%+.3f kWh against what %s drew before", *t.Measured, names(t.Hosts))
		}
	}
	p.caveat(a.Caveat)
	return p.Flush()
}

func (p page) caveat(text string) {
	if text != "" {
		p.line("")
		p.line("note: %s", text)
	}
}

// WriteText writes why a host is as it is, its last orders, and then a paragraph for each rule.
func (i *Inquiry) WriteText(w io.Writer) error {
	p := page{bufio.NewWriter(w)}
	if host := i.Host; host != nil {
		p.line("host %s: %s since %s", host.Name, host.State, clock(host.Since))
		for _, reason := range host.Reasons {
			p.line("  %s", reason)
		}
		p.line("")
		p.model(host.Model)
	}
	if len(i.Orders) > 0 {
		p.line("orders")
		for _, order := range i.Orders {
			p.line("  %s", orderLine(&order))
		}
		p.line("")
	}
	if err := p.Flush(); err != nil {
		return err
	}
	if err := explain.WriteAnswers(w, i.Rules); err != nil {
		return err
	}
	p.caveat(i.Caveat)
	return p.Flush()
}
