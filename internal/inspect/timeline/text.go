package timeline

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// maxColumnWidth keeps one long name from spreading every later line.
const maxColumnWidth = 32

// Text writes decisions for people: a line for each, and below a plan its rivals and prices.
type Text struct {
	out *bufio.Writer
	Columns
}

// NewText returns a buffered writer. Call [Text.Flush] at the end.
func NewText(w io.Writer) *Text {
	return &Text{out: bufio.NewWriterSize(w, bufferSize)}
}

// Write adds a decision.
func (t *Text) Write(decision knowledge.Decision) error {
	_, err := fmt.Fprintln(t.out, t.Line(&decision))
	for _, line := range append(Losers(decision.Choice), Prices(decision.Prediction)...) {
		fmt.Fprintln(t.out, "    "+line)
	}
	return err
}

// Flush writes what is still buffered.
func (t *Text) Flush() error { return t.out.Flush() }

// Columns lays decisions out below one another. Those of names and subjects widen as longer ones appear.
type Columns struct{ nameWidth, subjectWidth int }

// Line returns a decision as one line.
func (c *Columns) Line(decision *knowledge.Decision) string {
	name, subject := humantext.Printable(decision.Name), humantext.Printable(decision.Series.Of(decision.Subject))
	widen(&c.nameWidth, name)
	widen(&c.subjectWidth, subject)
	return strings.TrimRight(fmt.Sprintf("%s  %s  %-*s  %-7s  %-*s  %-10s  %s", Time(decision.Time), ShortID(decision.ID),
		max(c.subjectWidth, 8), subject, decision.Kind, max(c.nameWidth, 16), name, decision.State, humantext.Printable(Details(decision))), " ")
}

// shortID is the length at which an id has one chance in a million to share its start with any
// of a million others.
const shortID = 8

// ShortID returns as much of a decision's id as it takes to ask for it.
func ShortID(id knowledge.ID) string { return humantext.Printable(string(id[:min(len(id), shortID)])) }

// StartsWith reports whether an id starts with what a person has typed, in either letter case.
func StartsWith(id knowledge.ID, typed string) bool {
	return strings.HasPrefix(string(id), strings.ToLower(typed))
}

// Time spells a time as the timeline does.
func Time(at time.Time) string { return at.Format(time.RFC3339Nano) }

// Prices returns a line for each candidate of a plan, if it was priced.
func Prices(p *knowledge.Prediction) (lines []string) {
	if p == nil {
		return nil
	}
	add := func(role string, price knowledge.Price) {
		line := fmt.Sprintf("%-13s  %s  %s", role, amounts(p, price), price.Summary)
		lines = append(lines, strings.TrimRight(humantext.Printable(line), " "))
	}
	chosen := p.Chosen
	if p.ImposedBy != "" {
		chosen.Summary += " (imposed by " + p.ImposedBy + ")"
	}
	add("chosen", chosen)
	add("doing nothing", p.Nothing)
	for _, other := range p.RunnersUp {
		add("runner-up", other)
	}
	return lines
}

func amounts(p *knowledge.Prediction, price knowledge.Price) string {
	switch {
	case p.Unit == "":
		return fmt.Sprintf("%.3f kWh in %s, %s, cost %.3f kWh",
			price.Joules.KWh(), duration.Format(p.Horizon.Duration()), heldUp(price.Unserved), price.Cost.KWh())
	case p.Horizon == 0:
		return fmt.Sprintf("%s %s", show(knowledge.Number(price.Amount())), p.Unit)
	default:
		return fmt.Sprintf("%s %s in %s", show(knowledge.Number(price.Amount())), p.Unit, p.Horizon.Duration())
	}
}

// heldUp words unserved demand, in millions of instructions, as the time that one core would need for it.
func heldUp(instructions float64) string {
	switch seconds := knowledge.Seconds(instructions / float64(knowledge.StandardCoreMIPS)); {
	case instructions < 0.5:
		return "no work held up"
	case seconds < 1:
		return "under 1s of CPU work held up"
	default:
		return duration.Format(seconds.Duration().Round(time.Second)) + " of CPU work held up"
	}
}

// Losers returns a line for each plan that was passed over, if there was a choice.
func Losers(choice *knowledge.Choice) (lines []string) {
	if choice == nil {
		return nil
	}
	for _, loser := range choice.Losers {
		name := loser.Name
		if loser.Utility.Known() {
			name += ", utility " + show(loser.Utility)
		}
		lines = append(lines, humantext.Printable(fmt.Sprintf("%-13s  %s: %s", "passed over", name, loser.Reason)))
	}
	return lines
}

// Choice says how a plan was picked, and is empty if there was no choice.
func Choice(choice *knowledge.Choice) string {
	switch {
	case choice == nil:
		return ""
	case choice.Utility.Known():
		return "choose: " + choice.By + ", utility " + show(choice.Utility)
	default:
		return "choose: " + choice.By
	}
}

func widen(width *int, text string) {
	if n := utf8.RuneCountInString(text); n <= maxColumnWidth {
		*width = max(*width, n)
	}
}

// Details spells what a line says after the state. The result is not yet [humantext.Printable].
func Details(decision *knowledge.Decision) string {
	var parts []string
	if len(decision.Values) > 0 {
		parts = append(parts, Values(decision.Values))
	}
	if len(decision.With) > 0 {
		parts = append(parts, decision.With.String())
	}
	if len(decision.Output) > 0 {
		parts = append(parts, "output "+decision.Output.String())
	}
	if decision.Choice != nil {
		parts = append(parts, Choice(decision.Choice))
	}
	if decision.Strategy != "" {
		parts = append(parts, "by "+decision.Strategy)
	}
	if decision.Reason != "" {
		parts = append(parts, decision.Reason)
	}
	return strings.Join(parts, "; ")
}

// Values spells what a condition read. The result is not yet [humantext.Printable].
func Values(values knowledge.Data) string {
	parts := make([]string, len(values))
	for i, field := range values {
		parts[i] = field.Name + " = " + show(field.Value)
	}
	return strings.Join(parts, "; ")
}

// show spares the reader the last digits of a mean such as 12.333333333333334.
func show(value knowledge.Value) string {
	if n, ok := value.Number(); ok && math.Abs(n) < 1e8 {
		return strconv.FormatFloat(n, 'g', 8, 64)
	}
	if text, ok := value.Text(); ok {
		return strconv.Quote(text)
	}
	return value.String()
}
