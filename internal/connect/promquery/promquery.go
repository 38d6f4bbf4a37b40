// Package promquery asks Prometheus, or a server with its API, for the present or for a period.
package promquery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/base/secret"
)

const (
	queryPath = "/api/v1/query"
	rangePath = "/api/v1/query_range"
)

// MaxAnswer bounds an answer, in bytes.
const MaxAnswer = 32 << 20

// ErrTooLarge says that an answer is longer than [MaxAnswer].
var ErrTooLarge = fmt.Errorf("the answer is larger than the limit of %d bytes", MaxAnswer)

// Sample is the value of one series. It is NaN if that is unknown.
type Sample struct {
	Labels model.Metric
	Value  float64
	// At is the series' own stamp, if it has one.
	At time.Time
}

// Ask returns each series of an instant query. It leaves the stamps out, since they are only the
// time of the query.
func Ask(ctx context.Context, client *endpoint.Client, query string) ([]Sample, error) {
	var samples []Sample
	got, err := call(ctx, client, queryPath, url.Values{"query": {query}}, func(series promjson.Series) error {
		for _, point := range series.Points {
			samples = append(samples, Sample{Labels: series.Labels, Value: point.Value})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if got.resultType != model.ValVector.String() && got.resultType != model.ValScalar.String() {
		return nil, fmt.Errorf("the query gives a %.20s, and must give one number for each series", got.resultType)
	}
	return samples, nil
}

// answer is a whole and successful answer.
type answer struct {
	text       []byte
	resultType string
}

// refusal is an answer that has no result. Its words hold no secret.
type refusal struct {
	status int
	// reason is empty unless the server gave one.
	reason string
}

func (r refusal) Error() string {
	if r.reason == "" {
		return "the server answered " + endpoint.Status(r.status)
	}
	return "the query failed: " + r.reason
}

// call sends one query, and hands over the series of its answer. They count only if it succeeds.
func call(
	ctx context.Context, client *endpoint.Client, path string, form url.Values, each func(promjson.Series) error,
) (answer, error) {
	var secrets secret.Keeper
	request, err := client.Request(ctx, &secrets, http.MethodPost, []byte(form.Encode()))
	if err != nil {
		return answer{}, err
	}
	request.URL.Path = basePath(request.URL.Path) + path
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	status, text, err := Fetch(client, request)
	if err != nil {
		return answer{}, err
	}
	summary, err := promjson.Read(bytes.NewReader(text), each)
	failure, failed := errors.AsType[*promjson.QueryError](err)
	switch {
	case failed:
		return answer{}, refusal{status, secrets.Excerpt(failure.Message)}
	case status != http.StatusOK:
		return answer{}, refusal{status: status}
	case errors.Is(err, promjson.ErrNotAnswer), err == nil && summary.ResultType == "":
		return answer{}, promjson.ErrNotAnswer // the details quote the text, which could repeat a secret
	case err != nil:
		return answer{}, err
	}
	for _, warning := range summary.Warnings {
		// Remarks on the query itself begin so. Any other may say that a store was out of reach.
		if !strings.HasPrefix(warning, "PromQL ") {
			return answer{}, errors.New("the answer may be partial: " + secrets.Excerpt(warning))
		}
	}
	return answer{text, secrets.Excerpt(summary.ResultType)}, nil
}

// basePath returns the path under which the API lies, from an address that may name a part of the API.
func basePath(path string) string {
	path = strings.TrimSuffix(path, "/")
	return strings.TrimSuffix(strings.TrimSuffix(path, rangePath), queryPath)
}

// Fetch returns the status and the body of an answer.
func Fetch(client *endpoint.Client, request *http.Request) (status int, text []byte, err error) {
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	text, err = io.ReadAll(io.LimitReader(response.Body, MaxAnswer+1))
	if len(text) > MaxAnswer {
		return 0, nil, ErrTooLarge
	}
	return response.StatusCode, text, err
}
