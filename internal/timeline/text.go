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

	"github.com/mapek-project/mapek/knowledge"
)

// maxColumnWidth keeps one long name from spreading every later line.
const maxColumnWidth = 32

// Text writes decisions for people: a line for each, and below a priced plan its prediction.
type Text struct {
	out *bufio.Writer
	// The columns of names and subjects widen as longer ones appear.
	nameWidth, subjectWidth int
}

// NewText returns a buffered writer. Call [Text.Flush] at the end.
func NewText(w io.Writer) *Text {
	return &Text{out: bufio.NewWriterSize(w, bufferSize), nameWidth: 16, subjectWidth: 8}
}

// Write adds a decision.
func (t *Text) Write(decision knowledge.Decision) error {
	name, subject := Printable(decision.Name), Printable(decision.Subject)
	widen(&t.nameWidth, name)
	widen(&t.subjectWidth, subject)
	line := fmt.Sprintf("%s  %-*s  %-7s  %-*s  %-10s  %s", decision.Time.Format(time.RFC3339Nano),
		t.subjectWidth, subject, decision.Kind, t.nameWidth, name, decision.State, Printable(details(&decision)))
	_, err := fmt.Fprintln(t.out, strings.TrimRight(line, " "))
	if p := decision.Prediction; p != nil {
		t.price("chosen", p.Chosen, p.Horizon)
		t.price("doing nothing", p.Nothing, p.Horizon)
		for _, other := range p.RunnersUp {
			t.price("runner-up", other, p.Horizon)
		}
	}
	return err
}

// Flush writes what is still buffered.
func (t *Text) Flush() error { return t.out.Flush() }

func (t *Text) price(role string, price knowledge.Price, horizon knowledge.Seconds) {
	line := fmt.Sprintf("    %-13s  %.3f kWh in %s, %.0f MI unserved, cost %.3f kWh  %s",
		role, price.Joules.KWh(), horizon.Duration(), price.Unserved, price.Cost.KWh(), Printable(price.Summary))
	fmt.Fprintln(t.out, strings.TrimRight(line, " "))
}

func widen(width *int, text string) {
	if n := utf8.RuneCountInString(text); n <= maxColumnWidth {
		*width = max(*width, n)
	}
}

func details(decision *knowledge.Decision) string {
	var parts []string
	for _, field := range decision.Values {
		parts = append(parts, field.Name+" = "+show(field.Value))
	}
	if len(decision.With) > 0 {
		parts = append(parts, decision.With.String())
	}
	if decision.Strategy != "" {
		parts = append(parts, "by "+decision.Strategy)
	}
	if decision.Reason != "" {
		parts = append(parts, decision.Reason)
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

// Printable spells out, as Go escapes, whatever in a user's text could move a terminal's cursor,
// start a line or reorder one.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(c rune) bool { return !strconv.IsPrint(c) }) {
		return text
	}
	var safe strings.Builder
	for _, c := range text {
		if strconv.IsPrint(c) {
			safe.WriteRune(c)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return safe.String()
}
