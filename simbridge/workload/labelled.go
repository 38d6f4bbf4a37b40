package workload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/grafanacsv"
	"github.com/mapek-project/mapek/internal/base/hostmetrics"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/knowledge"
)

// noise is how far below 0 a load may be, as "1 - idle" often is by a little.
const noise = 0.05

// shortened matches a cell in the unit that Grafana calls short.
var shortened = regexp.MustCompile(`,[\d.]+ (K|Mil)[,\r\n]`)

// readAnswers reads answers of Prometheus.
func (g *gatherer) readAnswers(from hostmetrics.Source, text io.Reader) error {
	if len(g.columns) > 0 && len(g.paths) == 1 {
		return fmt.Errorf("--column is for a CSV, and %s is an answer of Prometheus", from.Path)
	}
	count := 0
	summary, err := promjson.Read(text, func(series promjson.Series) error {
		count++
		return g.metrics.Add(from, series.Labels, series.Points)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", from.Path, err)
	}
	if count == 0 {
		g.load.warn(from.Path, "the answer is empty")
	}
	g.load.Warnings = append(g.load.Warnings, summary.WarningsOf(from.Path)...)
	return g.useClock(from.Path, csvtable.Dated, originIn(time.UTC))
}

func originIn(zone *time.Location) func(time.Duration) csvtable.Origin {
	return func(at time.Duration) csvtable.Origin { return csvtable.Origin{Date: time.Unix(0, int64(at)).In(zone)} }
}

// needsLabels reports whether a file is an export of Grafana that cannot be read as a table of tasks:
// its legends are sets of labels, its numbers are shortened as in "1.5 K", or its series are not of CPU load.
func needsLabels(from hostmetrics.Source, head []byte) bool {
	rows, err := grafanacsv.NewReader(bytes.NewReader(head))
	if err != nil {
		return false
	}
	first, err := rows.Next()
	if err != nil {
		return false
	}
	from.Unit = first.Series.Unit
	if first.Series.Labelled || from.Several && from.Describes() {
		return true
	}
	return shortened.Match(head) && first.Series.Unit == "" && bytes.Contains(head, []byte(`"Time",`))
}

// readExport reads an export of Grafana.
func (g *gatherer) readExport(from hostmetrics.Source, text io.Reader) error {
	rows, err := grafanacsv.NewReader(text)
	var all []*grafanacsv.Series
	points := make(map[*grafanacsv.Series][]promjson.Point)
	for count := 0; err == nil; count++ {
		var sample grafanacsv.Sample
		sample, err = rows.Next()
		if err != nil {
			break
		}
		if count == maxSamples {
			err = fmt.Errorf("more samples than the limit of %d", maxSamples)
		}
		if points[sample.Series] == nil {
			all = append(all, sample.Series)
		}
		point := promjson.Point{At: model.Time(sample.At.UnixMilli()), Value: sample.Value}
		points[sample.Series] = append(points[sample.Series], point)
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s:%d: %w", from.Path, rows.Line(), err)
	}
	for _, warning := range rows.Warnings {
		g.load.warn(from.Path, "%s", warning)
	}
	for _, series := range all {
		from.Unit, from.Rounded = series.Unit, series.Formatted
		if err := g.metrics.Add(from, series.Labels, points[series]); err != nil {
			return fmt.Errorf("%s: %w", from.Path, err)
		}
		delete(points, series)
	}
	return g.useClock(from.Path, csvtable.Dated, originIn(rows.Zone()))
}

// keepLoads makes a task of each CPU load among the labelled series.
func (g *gatherer) keepLoads() error {
	loads, err := g.metrics.Loads()
	if err != nil {
		return err
	}
	overruled := false
	for _, load := range loads {
		u, err := usageOf(load, cmp.Or(csvfile.Symbol(load.Unit), g.unit))
		if err != nil {
			return fmt.Errorf("%s: %w", load.Path, err)
		}
		u.unitIsOption = load.Unit == ""
		overruled = overruled || g.unit != "" && load.Unit != "" && csvfile.Symbol(load.Unit) != g.unit
		if err := g.keep(load.Path, []*usage{u}); err != nil {
			return err
		}
	}
	if overruled {
		g.load.warn(loads[0].Path, "--unit is not used for series whose name or values give another")
	}
	return nil
}

func usageOf(load hostmetrics.Load, symbol string) (*usage, error) {
	if err := csvtable.CheckName(load.Name); err != nil {
		return nil, err
	}
	name := humantext.Quote(load.Name)
	switch {
	case symbol == "":
		return nil, fmt.Errorf("nothing says what the numbers of %s count; give --unit percent if a busy one has 100, "+
			"--unit fraction if it has 1, or --unit cores", name)
	case !demandField.Units.Has(symbol):
		return nil, fmt.Errorf("%s is in %s, which is no unit of CPU load", name, humantext.Quote(load.Unit))
	}
	u := newUsage(load.Name)
	u.scale, u.unitStated, u.mayBeHost = scaleOf(symbol), true, load.IsHost
	u.points = make([]point, len(load.Points))
	for i, p := range load.Points {
		n := p.Value * demandField.Units[symbol]
		if n < u.scale.lowest() || n > u.scale.limit() {
			return nil, fmt.Errorf("%s is %v at %s, which is no CPU load in %s; "+
				"check --unit, and of a counter query the rate()",
				name, p.Value, p.At.Time().UTC().Format(time.RFC3339), u.scale)
		}
		u.points[i] = point{time.Duration(p.At.UnixNano()), knowledge.MIPS(max(n, 0))}
	}
	return u, nil
}
