package kubefetch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-faster/jx"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/connect/promquery"
)

const (
	// step is how exactly the end of a pod, and the coming and going of a node, are known.
	step = 5 * time.Minute
	day  = 24 * time.Hour
	// batchSize is how many pods or nodes one query names, and concurrency how many queries run at once.
	batchSize   = 500
	concurrency = 4
)

// matchers matches a list such as cluster="prod",env=~"eu.*".
var matchers = regexp.MustCompile(`^(\s*[a-zA-Z_]\w*\s*(=|!=|=~|!~)\s*("([^"\\]|\\.)*"|'([^'\\]|\\.)*')\s*(,|$))*$`)

// fetcher asks for little: nearly all samples of kube-state-metrics repeat the one before. It follows
// one series of each pod and node through the period, and asks for the others at a single time.
type fetcher struct {
	client *endpoint.Client
	// selector is empty, or ends in a comma.
	selector     string
	since, until time.Time

	// mu guards what follows, and whatever the callers of [fetcher.each] gather.
	mu      sync.Mutex
	to      *bufio.Writer
	written int
	cluster model.LabelValue
}

func fetchSeries(ctx context.Context, to *bufio.Writer, since, until time.Time, options Options) error {
	f := &fetcher{client: options.Prometheus, since: since.Truncate(step), until: until.Truncate(step), to: to}
	f.selector = strings.Trim(options.Selector, "{}, ")
	if !matchers.MatchString(f.selector) {
		return fmt.Errorf(`with --kubernetes, --query picks a cluster by labels, as in cluster="prod", and %s does not`,
			humantext.Quote(options.Selector))
	}
	if f.selector != "" {
		f.selector += ","
	}
	if !f.until.After(f.since) {
		return errors.New("the period is shorter than five minutes")
	}
	fmt.Fprint(to, `{"status":"success","data":{"resultType":"matrix","result":[`)
	if err := f.fetchNodes(ctx); err != nil {
		return err
	}
	if err := f.fetchPods(ctx); err != nil {
		return err
	}
	fmt.Fprint(to, "]}}\n")
	return nil
}

// query is a question, and what to do with each series of its answer.
type query struct {
	text   string
	times  promquery.Range
	handle func(promjson.Series)
}

// at is the range of one time.
func at(t time.Time) promquery.Range {
	return promquery.Range{Since: t, Until: t.Add(step), Step: step}
}

// each runs some queries, a few at once. Their handlers run one at a time.
func (f *fetcher) each(ctx context.Context, queries []query) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, q := range queries {
		group.Go(func() error {
			return promquery.AskRange(ctx, f.client, q.text, q.times, func(page promquery.Page) error {
				return f.handle(page, q.handle)
			})
		})
	}
	return group.Wait()
}

func (f *fetcher) handle(page promquery.Page, handle func(promjson.Series)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, series := range page.Series {
		if cluster := series.Labels["cluster"]; f.cluster == "" {
			f.cluster = cluster
		} else if cluster != "" && cluster != f.cluster {
			return fmt.Errorf(`it has several clusters, such as %s and %s: pick one with --query 'cluster="NAME"'`,
				humantext.Quote(string(f.cluster)), humantext.Quote(string(cluster)))
		}
		if len(series.Points) > 0 {
			handle(series)
		}
	}
	return nil
}

// days returns the ends of the days of the period, which count back from its end.
func (f *fetcher) days() (ends []time.Time) {
	for end := f.until; end.After(f.since); end = end.Add(-day) {
		ends = append(ends, end)
	}
	return ends
}

// dayStart returns the start of the day that has that end. The first may be short.
func (f *fetcher) dayStart(end time.Time) time.Time { return end.Add(-min(day, end.Sub(f.since))) }

// write adds a series to the file.
func (f *fetcher) write(series promjson.Series) {
	e := jx.GetEncoder()
	defer jx.PutEncoder(e)
	e.ObjStart()
	e.FieldStart("metric")
	e.ObjStart()
	for _, name := range slices.Sorted(maps.Keys(series.Labels)) {
		e.FieldStart(string(name))
		e.Str(string(series.Labels[name]))
	}
	e.ObjEnd()
	e.FieldStart("values")
	e.ArrStart()
	for _, point := range series.Points {
		e.ArrStart()
		e.Int64(point.At.Unix())
		e.Str(model.SampleValue(point.Value).String())
		e.ArrEnd()
	}
	e.ArrEnd()
	e.ObjEnd()
	if f.written > 0 {
		fmt.Fprint(f.to, ",")
	}
	f.written++
	fmt.Fprintf(f.to, "\n%s", e.Bytes())
}

// maxBy merges the replicas of the exporter, and drops every label but some. Each of those may have
// been renamed by the scrape.
func maxBy(labels, expression string) string {
	kept := []string{model.MetricNameLabel, "cluster"}
	for label := range strings.FieldsSeq(labels) {
		kept = append(kept, label, model.ExportedLabelPrefix+label)
	}
	return fmt.Sprintf("max by (%s) (%s)", strings.Join(kept, ","), expression)
}

// nameLabel returns the label under which a series has what the exporter called name.
func nameLabel(labels model.Metric, name model.LabelName) model.LabelName {
	if labels[model.ExportedLabelPrefix+name] != "" {
		return model.ExportedLabelPrefix + name
	}
	return name
}

// oneOf returns the matcher of a label that has any of some values.
func oneOf(label model.LabelName, values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = regexp.QuoteMeta(value)
	}
	return fmt.Sprintf("%s=~%q", label, strings.Join(quoted, "|"))
}

func missing(metric string) error {
	return fmt.Errorf("it has no series of %s in the period: check that it scrapes kube-state-metrics, "+
		"and that it keeps samples that old", metric)
}
