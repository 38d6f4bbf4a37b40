// Package promjson reads the JSON in which Prometheus answers a query, one series at a time.
//
// It takes an answer of query_range or query, several answers one after another or in an array, and
// the bare result that jq or promtool prints.
package promjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-faster/jx"
	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

const (
	bufferSize = 64 << 10
	// maxDepth allows for an array of answers, an answer, its data, its result and a series.
	maxDepth = 5
	// maxWarnings bounds the different warnings that are kept.
	maxWarnings = 20
)

var (
	// ErrNotAnswer marks a text that is not an answer of Prometheus, or is a damaged one.
	ErrNotAnswer = errors.New("the answer is not that of Prometheus's API")
	// ErrHistogram marks a native histogram, which has no single value and must not pass for 0.
	ErrHistogram = errors.New("the query gives histograms, and must give one number for each series")
)

// QueryError is an answer that says that its query failed. Its fields are the server's own words.
type QueryError struct{ Type, Message string }

func (e *QueryError) Error() string { return fmt.Sprintf("the query failed: %.300q", e.Message) }

// Point is one sample. Its value may be NaN or infinite, which says that it is unknown.
type Point struct {
	At    model.Time
	Value float64
}

// Series is what one answer has of one series. Other answers may have more of it.
type Series struct {
	Labels model.Metric
	Points []Point
}

// Summary is what the answers say beside their series.
type Summary struct {
	// ResultType is that of the last answer, such as "matrix". A bare result has none.
	ResultType string
	// Warnings are the server's own words, each once.
	Warnings []string
}

// Tools reorder keys, so an answer is told by any of its keys coming first, and by a telling one soon after.
var (
	opening = regexp.MustCompile(`\A[\s\[]*\{\s*"(status|data|result|resultType|metric|values?|histograms?|` +
		`warnings|infos|error|errorType|isPartial|stats)"`)
	telling = regexp.MustCompile(`"resultType"\s*:\s*"(matrix|vector|scalar|string)"|` +
		`"(values?|histograms?)"\s*:\s*\[[\s\[]*\d{9,10}[\d.]*\s*,\s*["{]|` +
		`"errorType"\s*:\s*"(bad_data|execution|timeout|canceled|internal|unavailable|not_found|\d{3})"`)
)

// Starts reports whether the first few kilobytes of a text are those of an answer, and not of events
// that carry one as their data.
func Starts(head []byte) bool {
	hasEventKeys := bytes.Contains(head, []byte(`"subject"`)) && bytes.Contains(head, []byte(`"time"`))
	return opening.Match(head) && telling.Match(head) && !hasEventKeys
}

// Read calls each for every series of UTF-8 text. The labels are the callee's to keep, but the next
// call reuses the points. An error of each ends the reading, and is returned as it is.
func Read(text io.Reader, each func(Series) error) (Summary, error) {
	r := reader{json: jx.Decode(text, bufferSize), each: each}
	for r.json.Next() != jx.Invalid {
		r.answers++
		r.series = 0
		if err := r.value(1); err != nil {
			return r.summary, r.explain(err)
		}
	}
	err := r.json.Skip()
	if err != io.EOF || r.answers == 0 { //nolint:errorlint // a wrapped EOF is a value that is cut short
		r.answers++
		r.series = 0
		return r.summary, r.explain(err)
	}
	return r.summary, nil
}

type reader struct {
	json    *jx.Decoder
	each    func(Series) error
	summary Summary
	points  []Point
	// answers counts the values at the top of the text, and series the whole series in the last of them.
	answers, series int
	// final is an error that needs no explaining.
	final error
}

// problem is a fault of the text in words for its user. Those of the JSON decoder are not.
type problem struct{ error }

func (r *reader) explain(err error) error {
	if r.final != nil {
		return r.final
	}
	place := fmt.Sprintf("answer %d, series %d", r.answers, r.series+1)
	if known, ok := errors.AsType[problem](err); ok {
		return fmt.Errorf("%w: %s: %w", ErrNotAnswer, place, known.error)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %s: the text is cut short", ErrNotAnswer, place)
	}
	return fmt.Errorf("%w: %s: %s", ErrNotAnswer, place, humantext.Quote(innermost(err).Error()))
}

func innermost(err error) error {
	if err == nil {
		return errors.New("not JSON")
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
