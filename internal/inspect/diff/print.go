package diff

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// Printer writes differences as they come: as lines of JSON, or as lines of a timeline and then their
// number for each rule.
type Printer struct {
	out *bufio.Writer
	// json is nil for text.
	json    *json.Encoder
	columns timeline.Columns
	count   uint64
	byRule  map[What]map[Change]int
}

// NewPrinter returns a printer, which must be flushed.
func NewPrinter(w io.Writer, asJSON bool) *Printer {
	p := &Printer{out: bufio.NewWriter(w), byRule: map[What]map[Change]int{}}
	if asJSON {
		p.json = json.NewEncoder(p.out)
	}
	return p
}

// Describe returns a decision's JSON, or the end of its line.
func (p *Printer) Describe(decision *knowledge.Decision) (string, error) {
	if p.json == nil {
		return timeline.Details(decision), nil
	}
	text, err := json.Marshal(decision)
	return string(text), err
}

func (p *Printer) line(d *Decision) string {
	header := knowledge.Header{Name: d.Name, Subject: d.Subject, Series: d.Series, State: d.State, ID: d.ID}
	header.Reason = d.Text // a line ends with the reason, word for word
	return p.columns.Line(&knowledge.Decision{Time: d.Time, Kind: d.Kind, Header: header})
}

// Print writes one difference.
func (p *Printer) Print(d Difference) (err error) {
	p.count++
	if p.json != nil {
		return p.json.Encode(d)
	}
	rule := What{Kind: d.Kind, Name: d.Name, State: d.State}
	if p.byRule[rule] == nil {
		p.byRule[rule] = map[Change]int{}
	}
	p.byRule[rule][d.Change]++

	label := string(d.Change)
	if d.Old != nil {
		_, err = fmt.Fprintf(p.out, "%-7s - %s\n", label, p.line(d.Old))
		label = ""
	}
	if d.New != nil {
		_, err = fmt.Fprintf(p.out, "%-7s + %s%s\n", label, p.line(d.New), d.shift())
	}
	return err
}

// Count returns how many differences there have been.
func (p *Printer) Count() uint64 { return p.count }

// Summarize ends the text, given how many decisions both sides made.
func (p *Printer) Summarize(shared uint64) {
	if p.json != nil {
		return
	}
	if p.count > 0 {
		writeSummary(p.out, p.byRule)
	}
	fmt.Fprintf(p.out, "%s, %s unchanged\n", humantext.Count(p.count, "difference"), humantext.Count(shared, "decision"))
}

// Flush writes what is still held back, and returns the first error of all writing.
func (p *Printer) Flush() error { return p.out.Flush() }

func (d *Difference) shift() string {
	if d.Change != Moved {
		return ""
	}
	later := d.New.Time.Sub(d.Old.Time)
	if later < 0 {
		return "  (" + duration.Format(-later) + " earlier)"
	}
	return "  (" + duration.Format(later) + " later)"
}

var kinds = []knowledge.Kind{knowledge.KindSymptom, knowledge.KindRequest, knowledge.KindPlan, knowledge.KindAction}

func writeSummary(out *bufio.Writer, rows map[What]map[Change]int) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nRules")
	for _, row := range slices.SortedFunc(maps.Keys(rows), func(a, b What) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.State, b.State))
	}) {
		var counts []string
		for _, change := range slices.Sorted(maps.Keys(rows[row])) {
			counts = append(counts, fmt.Sprintf("%d %s", rows[row][change], change))
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", row.Kind, humantext.Printable(row.Name), row.State, strings.Join(counts, ", "))
	}
	fmt.Fprintln(table)
	_ = table.Flush() // out keeps the error
}
