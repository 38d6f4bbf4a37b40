package promjson

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// lastSecond ends the year 2199, as far as the loop's clock goes.
const lastSecond = 7_258_118_399

// object is what has been read of an answer, of its data or of a series. Their keys differ, so one
// type serves for all three.
type object struct {
	status    string
	failure   QueryError
	labels    model.Metric
	hasPoints bool
	hasResult bool
}

// value reads an answer, its data, its result, a series, or an array of any of these.
func (r *reader) value(depth int) error {
	kind := r.json.Next()
	switch {
	case depth > maxDepth:
		return problem{errors.New("it is nested too deeply")}
	case kind == jx.Object:
		return r.object(depth)
	case kind == jx.Array:
		return r.array(depth)
	}
	if err := r.json.Skip(); err != nil || kind == jx.Null {
		return err
	}
	return problem{fmt.Errorf("a %s stands where series should", kind)}
}

// array also reads a scalar, which is a bare point and becomes a series without labels.
func (r *reader) array(depth int) error {
	items, err := r.json.ArrIter()
	if err != nil {
		return err
	}
	for items.Next() {
		if r.json.Next() != jx.Number {
			if err := r.value(depth + 1); err != nil {
				return err
			}
			continue
		}
		r.points = r.points[:0]
		if err := r.pointIn(&items); err != nil {
			return err
		}
		return r.deliver(model.Metric{})
	}
	return items.Err()
}

func (r *reader) object(depth int) error {
	var o object
	r.points = r.points[:0]
	err := r.json.Obj(func(_ *jx.Decoder, key string) error { return r.member(&o, key, depth) })
	switch {
	case err != nil:
		return err
	case o.status == "error":
		r.final = &o.failure
		return r.final
	case o.hasResult:
		return nil
	case o.hasPoints && o.labels != nil:
		return r.deliver(o.labels)
	default:
		return problem{errors.New(`it has neither a "result", nor a "metric" with "values"`)}
	}
}

func (r *reader) member(o *object, key string, depth int) (err error) {
	switch key {
	case "status":
		o.status, err = r.json.Str()
	case "errorType":
		o.failure.Type, err = r.json.Str()
	case "error":
		o.failure.Message, err = r.json.Str()
	case "resultType":
		r.summary.ResultType, err = r.json.Str()
	case "warnings":
		err = r.list(r.warning)
	case "data", "result":
		o.hasResult = true
		err = r.value(depth + 1)
	case "metric":
		o.labels, err = r.labels()
	case "values":
		o.hasPoints = true
		err = r.list(r.point)
	case "value":
		o.hasPoints = true
		err = r.point()
	case "histogram", "histograms":
		err = r.histogram()
	default:
		err = r.json.Skip()
	}
	return err
}

// list reads an array, for which some servers write null if it is empty.
func (r *reader) list(item func() error) error {
	if r.json.Next() == jx.Null {
		return r.json.Null()
	}
	return r.json.Arr(func(*jx.Decoder) error { return item() })
}

func (r *reader) histogram() error {
	return r.list(func() error {
		r.final = ErrHistogram
		return r.final
	})
}

func (r *reader) warning() error {
	text, err := r.json.Str()
	if err == nil && len(r.summary.Warnings) < maxWarnings && !slices.Contains(r.summary.Warnings, text) {
		r.summary.Warnings = append(r.summary.Warnings, text)
	}
	return err
}

func (r *reader) labels() (model.Metric, error) {
	labels := model.Metric{}
	err := r.json.Obj(func(d *jx.Decoder, name string) error {
		value, err := d.Str()
		labels[model.LabelName(name)] = model.LabelValue(value)
		return err
	})
	return labels, err
}

var errNotPoint = problem{errors.New(`a sample must be a time and a number, as in [1772442000, "25"]`)}

func (r *reader) point() error {
	if kind := r.json.Next(); kind != jx.Array && kind != jx.Invalid {
		return errNotPoint
	}
	items, err := r.json.ArrIter()
	if err != nil {
		return err
	}
	if !items.Next() {
		return orNotPoint(items.Err())
	}
	return r.pointIn(&items)
}

// pointIn reads the rest of an array that has come to a point's time.
func (r *reader) pointIn(items *jx.ArrIter) error {
	seconds, err := r.number()
	if err != nil {
		return err
	}
	if !(seconds >= 0 && seconds <= lastSecond) {
		return problem{fmt.Errorf("%.0f is not a Unix time in seconds", seconds)}
	}
	if !items.Next() {
		return orNotPoint(items.Err())
	}
	value, err := r.number()
	if err != nil {
		return err
	}
	if items.Next() {
		return errNotPoint
	}
	r.points = append(r.points, Point{At: model.Time(math.Round(seconds * 1000)), Value: value})
	return items.Err()
}

func orNotPoint(err error) error {
	if err != nil {
		return err
	}
	return errNotPoint
}

// number reads a number, or one in quotes, which is how "NaN" and "+Inf" can be written.
func (r *reader) number() (float64, error) {
	switch r.json.Next() {
	case jx.String:
		text, err := r.json.StrBytes()
		if err != nil {
			return 0, err
		}
		return parseNumber(text)
	case jx.Null:
		return math.NaN(), r.json.Null()
	case jx.Number:
		text, err := r.json.Raw()
		if err != nil {
			return 0, err
		}
		return parseNumber(text)
	default:
		return 0, orNotPoint(r.json.Skip())
	}
}

// parseNumber leaves the conversion to strconv, because jx's own may be off in the last digit.
func parseNumber(text []byte) (float64, error) {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, problem{fmt.Errorf("%s is not a number", humantext.Quote(string(text)))}
	}
	return n, nil
}

func (r *reader) deliver(labels model.Metric) error {
	r.final = r.each(Series{Labels: labels, Points: r.points})
	r.series++
	return r.final
}
