package promquery

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/promjson"
)

const (
	// maxPageSteps is Prometheus's limit on the points of one series in one answer.
	maxPageSteps = 11_000
	// firstPageSteps is small, as nothing says yet how many series there are.
	firstPageSteps = 250

	defaultPageTimeout = time.Minute
	// maxSilences is how many pages in a row may go unanswered before the server counts as down.
	maxSilences = 3
)

// tooMuch matches how Prometheus, Thanos, Mimir and VictoriaMetrics refuse a query for its size.
var tooMuch = regexp.MustCompile(`(?i)too many (samples|points)|maximum resolution|timed out|timeout|` +
	`deadline exceeded|exceed(s|ed) the .*limit|exceeded the maximum|limit .*(violated|exceeded)|cannot select more`)

var errSilent = errors.New("no answer")

// Range is the times at which a query is evaluated: each multiple of Step, counted from 1970, from
// Since up to but not including Until. Caching proxies move a range to those multiples anyway.
type Range struct {
	Since, Until time.Time
	Step         time.Duration
	// Timeout is for one page. It is a minute unless it is given.
	Timeout time.Duration
}

// Page is the answer for a part of a range. It has all the samples of that part.
type Page struct {
	// Text is the answer as it came, and Series what it holds.
	Text   []byte
	Series []promjson.Series
}

// AskRange evaluates a query over a range, and hands over the pages in order of time. Each time of
// the range is in one page. A page that is too much for the server is asked for again in halves.
func AskRange(ctx context.Context, client *endpoint.Client, query string, r Range, each func(Page) error) error {
	step := model.Time(r.Step.Milliseconds())
	if step < 1 {
		return errors.New("the step of a range must be at least a millisecond")
	}
	roundUp := func(at time.Time) model.Time { return (model.Time(at.UnixMilli()) + step - 1) / step * step }
	p := pager{
		client: client, query: query, timeout: cmp.Or(r.Timeout, defaultPageTimeout),
		step: step, steps: firstPageSteps, ceiling: maxPageSteps,
	}
	for from, end := roundUp(r.Since), roundUp(r.Until); from < end; {
		p.steps = min(p.steps, (end-from)/step)
		page, err := p.ask(ctx, from)
		if err != nil {
			if !p.shrink(err) {
				return err
			}
			continue
		}
		if err := each(page); err != nil {
			return err
		}
		from += p.steps * step
		p.grow(len(page.Text))
	}
	return nil
}

// SaveRange writes the pages of [AskRange] to a new file, one on each line, which package promjson
// reads. It returns how many samples they have. If there are none, or it fails, it leaves no file.
func SaveRange(ctx context.Context, client *endpoint.Client, query string, r Range, path string) (int, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	samples := 0
	err = AskRange(ctx, client, query, r, func(page Page) error {
		if len(page.Series) == 0 {
			return nil
		}
		for _, series := range page.Series {
			samples += len(series.Points)
		}
		_, err := file.Write(append(bytes.TrimSpace(page.Text), '\n'))
		return err
	})
	err = errors.Join(err, file.Close())
	if err != nil || samples == 0 {
		return 0, errors.Join(err, os.Remove(path))
	}
	return samples, nil
}

// pager finds the size of page that a server bears.
type pager struct {
	client  *endpoint.Client
	query   string
	timeout time.Duration
	step    model.Time
	// steps is the length of the next page, and ceiling the longest that is not known to fail.
	steps, ceiling model.Time
	silences       int
}

func (p *pager) ask(ctx context.Context, from model.Time) (Page, error) {
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	to := from + (p.steps-1)*p.step
	form := url.Values{"query": {p.query}, "start": {seconds(from)}, "end": {seconds(to)}, "step": {seconds(p.step)}}
	var page Page
	got, err := call(limited, p.client, rangePath, form, func(series promjson.Series) error {
		for _, point := range series.Points {
			if point.At < from || point.At > to {
				return errors.New("the server answered with samples outside the period that was asked for")
			}
		}
		series.Points = append([]promjson.Point(nil), series.Points...)
		page.Series = append(page.Series, series)
		return nil
	})
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return Page{}, fmt.Errorf("%w within %v", errSilent, p.timeout)
	}
	page.Text = got.text
	return page, err
}

func seconds(milliseconds model.Time) string {
	return strconv.FormatFloat(float64(milliseconds)/1000, 'f', -1, 64)
}

// shrink halves the page, if that may mend a failure.
func (p *pager) shrink(err error) bool {
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case errors.Is(err, errSilent):
		p.silences++
	case errors.Is(err, ErrTooLarge):
	case isRefusal && (refused.status == http.StatusGatewayTimeout || tooMuch.MatchString(refused.reason)):
	default:
		return false
	}
	if p.steps == 1 || p.silences == maxSilences {
		return false
	}
	p.steps /= 2
	p.ceiling = p.steps
	return true
}

// grow doubles the page while its answer would stay well within the limit.
func (p *pager) grow(lastSize int) {
	p.silences = 0
	if lastSize < MaxAnswer/4 {
		p.steps = min(2*p.steps, p.ceiling)
	}
}
