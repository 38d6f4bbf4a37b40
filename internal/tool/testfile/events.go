package testfile

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

// events adds what one item of `events` stands for.
func (b *builder) events(format *eventFormat, place yamlfile.Place) {
	at, every := b.time("at", format.At), b.time("every", format.Every)
	subjects := names(&format.Subject, "subject")
	declared := b.eventType(format.Type)
	if declared == nil || len(subjects) == 0 {
		return
	}
	before := len(b.Mismatches)
	fixed := b.data(declared, format.Data)
	columns := b.columns(declared, format)
	if len(b.Mismatches) > before || len(columns) < len(format.Series) {
		return
	}
	times := timesOf(format, columns)
	if times == 0 {
		return
	}
	hasRoom := b.reserve(place, times*len(subjects)*max(len(columns), 1))
	if !hasRoom {
		return
	}
	if every > 0 && time.Duration(times-1) > (maxLength-at)/every {
		place.Report("these events run past the limit of %s", duration.Format(maxLength))
		return
	}
	var batch *knowledge.Events
	for i := range times {
		if batch == nil || len(columns) > 0 {
			varied := row(columns, i)
			if len(columns) > 0 && len(varied) == 0 {
				continue
			}
			event := knowledge.Event{ID: format.ID, Source: format.Source, Type: declared.Type, Data: slices.Concat(fixed, varied)}
			if err := monitor.Check(b.Rules, event); err != nil {
				b.mismatch(place, "%v", err)
				return
			}
			batch = forEach(subjects, event)
		}
		b.add(at+time.Duration(i)*every, batch)
	}
}

func forEach(subjects []string, event knowledge.Event) *knowledge.Events {
	events := &knowledge.Events{Batch: make([]knowledge.Event, len(subjects))}
	for i, subject := range subjects {
		event.Subject = subject
		events.Batch[i] = event
	}
	return events
}

// columns returns the series that can be read.
func (b *builder) columns(declared *program.Event, format *eventFormat) (columns []series) {
	for _, entry := range format.Series {
		if has(format.Data, entry.Key) {
			entry.Place.Report("%.60q is in both data and series", entry.Key)
		}
		if field := b.field(declared, entry); field.Name != "" {
			if column, ok := b.series(field, &entry.Value); ok {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// row returns the fields that have a value at one step.
func row(columns []series, step int) (data knowledge.Data) {
	for i := range columns {
		if value := columns[i].at(step); value.Known() {
			data = append(data, knowledge.Field{Name: columns[i].name, Value: value})
		}
	}
	return data
}

// timesOf returns how many steps an item has, or 0 if its keys disagree.
func timesOf(format *eventFormat, columns []series) int {
	times := 1
	if format.Times.Given {
		times = format.Times.Value
	} else if len(columns) > 0 {
		times = columns[0].length
	}
	for i, column := range columns {
		if column.length != times {
			format.Series[i].Place.Report("the series of %s has %s, but the events need %d",
				column.name, humantext.Count(column.length, "value"), times)
			return 0
		}
	}
	switch {
	case format.Times.Given && !format.Times.OK:
	case times < 1 || times > maxInputs:
		format.Times.Place.Report("times must be from 1 to the limit of %d", maxInputs)
	case times > 1 && !format.Every.Given:
		format.Every.Place.Report(`%d events need "every", the time between them (0s for all at once)`, times)
	case format.Every.Given && !format.Times.Given && len(columns) == 0:
		format.Every.Place.Report(`"every" needs "times" or "series", to say how many events there are`)
	default:
		return times
	}
	return 0
}
