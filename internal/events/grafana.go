package events

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/grafanacsv"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// isGrafanaExport reports whether a text starts with a header of series. Unless a type is given,
// one that has a column type or subject is meant to be events, and is told what it lacks.
func (r *Recording) isGrafanaExport(start []byte) bool {
	if r.options.Type == "" && len(r.options.Logs) > 0 {
		return false
	}
	for _, column := range []string{"type", "subject"} {
		if r.options.Type == "" && csvfile.NewReader(bytes.NewReader(start)).ReadHeader("time", column) == nil {
			return false
		}
	}
	_, err := grafanacsv.NewReader(bytes.NewReader(start))
	return err == nil
}

// export reads the series of a Grafana export.
type export struct {
	rows   *grafanacsv.Reader
	shaper *shaper
	// events has the event of each series so far, or nil for one that gives none.
	events map[*grafanacsv.Series]*knowledge.Event
	warn   func(message string)
	warned bool
}

func (r *Recording) newGrafanaFormat(name string, text io.Reader) (format, error) {
	shaper, err := r.newShaper(name, "no columns type and subject, and so series as Grafana exports them")
	if err != nil {
		return nil, err
	}
	rows, err := grafanacsv.NewReader(text)
	if err != nil {
		return nil, BadLine{Place{name, rows.Line()}, err}
	}
	e := &export{
		rows: rows, shaper: shaper, events: make(map[*grafanacsv.Series]*knowledge.Event),
		warn: func(message string) { r.options.Warn(name + ": " + message) },
	}
	for _, warning := range rows.Warnings {
		e.warn(warning)
	}
	return &seriesFormat{next: e.next}, nil
}

func (e *export) next() (sample, int, error) {
	for {
		read, err := e.rows.Next()
		if errors.Is(err, csvfile.ErrBadRow) {
			return sample{err: err}, e.rows.Line(), nil
		}
		if err != nil {
			return sample{}, e.rows.Line(), err
		}
		e.warnOfUnit(read.Series.Unit)
		event, seen := e.events[read.Series]
		if !seen {
			event, err = e.shaper.eventOf(read.Series.Labels)
			if err != nil {
				event = nil
			}
			e.events[read.Series] = event
		}
		if event != nil || err != nil {
			next := sample{series: event, at: read.At, value: read.Value, err: err}
			return next, e.rows.Line(), nil //nolint:nilerr // it spoils only this sample
		}
	}
}

// warnOfUnit points out that a panel may show other numbers than its query gives, as 25% for 0.25.
func (e *export) warnOfUnit(unit string) {
	if unit == "" || e.warned {
		return
	}
	e.warned = true
	e.warn(fmt.Sprintf(`its values are read in %s, as the panel shows them; `+
		`for the query's own numbers, export without "Formatted data"`, humantext.Quote(unit)))
}
