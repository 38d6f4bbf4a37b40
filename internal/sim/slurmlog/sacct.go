package slurmlog

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

const (
	maxRecords = 20_000_000
	// maxBreaks is the number of line breaks that one row's free text may hold.
	maxBreaks = 100
	// periodMark begins the comment that says which period was asked for.
	periodMark = "# period: "
)

// PeriodComment returns the line that tells the reader of a dump which period it covers.
func PeriodComment(since, until time.Time) string {
	return periodMark + since.Format(time.RFC3339) + " " + until.Format(time.RFC3339) + "\n"
}

// dump is what has been read of sacct's output, from one or more files.
type dump struct {
	records []record
	clock   clock
	// places and nodes are what the records point to.
	places numbered[place]
	nodes  nodeUse
	// since and until are the period that the files name, and unbounded says that one names none.
	since, until time.Time
	unbounded    bool
	// latest is the last time at which anything is known to have happened.
	latest int64
	// users holds the first two.
	users []string
	// sizeless counts the rows of jobs that ran, and whose CPUs are missing.
	sizeless int
	// lacksIDs says that nothing told the steps of a file from its jobs.
	lacksIDs bool
}

// place is where a job ran. Either name may be empty.
type place struct{ cluster, partition string }

// numbered gives each value a small number, for a record to hold.
type numbered[T comparable] struct {
	values  []T
	numbers map[T]int32
}

func (n *numbered[T]) add(value T) int32 {
	if n.numbers == nil {
		n.numbers = map[T]int32{}
	}
	n.numbers[value] = int32(len(n.values))
	n.values = append(n.values, value)
	return n.numbers[value]
}

func newDump() *dump { return &dump{clock: clock{offsets: map[int]time.Time{}}} }

// fileReader reads one file into a dump.
type fileReader struct {
	*dump
	layout *layout
	titles int
	// unfinished is the start of a row that a line break has cut.
	unfinished string
	hasPeriod  bool
}

func (d *dump) read(name string, text io.Reader) error {
	r := fileReader{dump: d}
	if err := eachLine(name, text, r.line); err != nil {
		return err
	}
	d.unbounded = d.unbounded || !r.hasPeriod
	switch {
	case r.layout == nil:
		return fmt.Errorf("%s: no header of sacct; %s", name, advice)
	case r.unfinished != "":
		return fmt.Errorf("%s: the last row is cut short: %s", name, humantext.Quote(r.unfinished))
	default:
		return nil
	}
}

func (r *fileReader) line(text string) error {
	if r.unfinished != "" && r.layout.isWholeRow(text) {
		return fmt.Errorf("the row before this one is cut short: %s", humantext.Quote(r.unfinished))
	}
	if r.unfinished != "" {
		text, r.unfinished = r.unfinished+"\n"+text, ""
		return r.row(text)
	}
	switch {
	case r.layout != nil && text != "" && text[0] >= '0' && text[0] <= '9': // nearly every line
	case isBlank(text), strings.HasPrefix(text, "```"):
		return nil
	case strings.HasPrefix(text, periodMark):
		return r.period(text[len(periodMark):])
	case complaint.MatchString(text):
		return fmt.Errorf("sacct failed, so the history is not whole: %s", humantext.Quote(text))
	case strings.HasPrefix(text, "sacct: "), text[0] == '#' && (r.layout == nil || !isFreeText(r.layout.names[0])):
		return nil
	case r.layout == nil:
		return r.title(text)
	case r.layout.takeRuler(text):
		return nil
	case text == r.layout.header, r.layout.isSum(text):
		return nil
	case !strings.ContainsAny(text, "0123456789"):
		if another := newLayout(text); another != nil {
			return r.use(another)
		}
	}
	return r.row(text)
}

func (r *fileReader) period(text string) error {
	first, last, _ := strings.Cut(strings.TrimRight(text, " ,;\t"), " ")
	since, errSince := time.Parse(time.RFC3339, first)
	until, errUntil := time.Parse(time.RFC3339, last)
	if errSince != nil || errUntil != nil || !since.Before(until) {
		return errors.New("a period is two times in order, such as 2026-01-01T00:00:00Z 2026-02-01T00:00:00Z")
	}
	r.hasPeriod = true
	if r.since.IsZero() || since.Before(r.since) {
		r.since = since
	}
	if until.After(r.until) {
		r.until = until
	}
	return nil
}

// title reads a line that comes before any header.
func (r *fileReader) title(text string) error {
	if found := newLayout(text); found != nil {
		return r.use(found)
	}
	r.titles++
	if r.titles > maxTitles || bareRow.MatchString(text) {
		return fmt.Errorf("no header says what the columns are; leave out --noheader, or %s", advice)
	}
	return nil
}

func (r *fileReader) use(l *layout) error {
	r.layout = l
	r.lacksIDs = r.lacksIDs || !l.any(jobID, partition, user, timeLimit)
	return l.check()
}

func (r *fileReader) row(text string) error {
	cells, err := r.layout.row(text)
	if err == nil {
		err = r.add(row{layout: r.layout, cells: cells})
	}
	switch {
	case err == nil:
		return nil
	case r.layout.endsInFreeText(text) && strings.Count(text, "\n") < maxBreaks:
		r.unfinished = text
		return nil
	case r.continuesLastCell(text):
		return nil
	case cells == nil && r.layout.delimiter != "|":
		return fmt.Errorf("%w; %s", err, advice)
	default:
		return err
	}
}

// continuesLastCell reports whether a line is the rest of the free text that ended the row before.
func (r *fileReader) continuesLastCell(text string) bool {
	names := r.layout.names
	if names[len(names)-1] == "" {
		return false // a row of sacct -p ends in a delimiter
	}
	return isFreeText(names[len(names)-1]) && len(r.records) > 0 && len(r.layout.cut(text)) <= len(names)/2 &&
		!idPattern.MatchString(strings.TrimSpace(r.layout.cut(text)[0]))
}

// isWholeRow reports whether a line has every cell, with a job's id in its place.
func (l *layout) isWholeRow(line string) bool {
	cells, id := l.cut(line), l.places[jobID]
	return len(cells) >= len(l.names) && (id < 0 || idPattern.MatchString(strings.TrimSpace(cells[id])))
}

// isSum reports whether a line is a spreadsheet's row of totals. A job or a user may have such a name too.
func (l *layout) isSum(line string) bool {
	cells := l.cut(line)
	if len(cells) == 0 || !csvtable.IsSum(strings.Trim(cells[0], `" `)) {
		return false
	}
	id := l.places[jobID]
	return id >= 0 && (id >= len(cells) || !idPattern.MatchString(strings.TrimSpace(cells[id])))
}
