// Package hostmetrics makes sense of labelled series about machines: which are CPU load, which give
// cores, memory or power, and whose they are. It knows the metrics of node_exporter, of cAdvisor and
// of the common exporters for BMCs.
package hostmetrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/promjson"
)

// Limits on a set.
const (
	maxSeries  = 500_000
	maxSamples = 50_000_000
)

// Source is where a series was read, and what that says of it beside its labels.
type Source struct {
	Path string
	// Several says that other files were given too, so that the name of this one may say what it holds.
	Several bool
	// Unit is that of a formatted export, such as "%", "B" or "W", and Rounded says that it is one.
	Unit    string
	Rounded bool
}

// Set gathers series from any number of files and pages. The zero Set is empty.
type Set struct {
	// Warnings tell the user what was left out, or may be misread.
	Warnings []string

	all     []*series
	byKey   map[key]*series
	samples int
}

type key struct {
	role   role
	labels model.Fingerprint
}

type series struct {
	Source
	role   role
	labels model.Metric
	points []promjson.Point
}

func (s *series) name() string { return string(s.labels[model.MetricNameLabel]) }

func (s *series) refuse(format string, args ...any) error {
	return fmt.Errorf("%s: the series %.200s %s", s.Path, s.labels, fmt.Sprintf(format, args...))
}

// Add takes some samples of a series. It keeps the labels, but not the points.
func (s *Set) Add(from Source, labels model.Metric, points []promjson.Point) error {
	id := key{roleOf(from, labels), labels.Fingerprint()}
	known := s.byKey[id]
	if known == nil {
		if len(s.all) == maxSeries {
			return fmt.Errorf("more series than the limit of %d; add them up by host in the query", maxSeries)
		}
		if s.byKey == nil {
			s.byKey = make(map[key]*series)
		}
		known = &series{Source: from, role: id.role, labels: labels}
		s.byKey[id] = known
		s.all = append(s.all, known)
	}
	s.samples += len(points)
	if s.samples > maxSamples {
		return fmt.Errorf("more samples than the limit of %d; query with a longer step", maxSamples)
	}
	for _, point := range points {
		if !math.IsNaN(point.Value) && !math.IsInf(point.Value, 0) {
			known.points = append(known.points, point)
		}
	}
	return nil
}

func (s *Set) warn(path, format string, args ...any) {
	s.Warnings = append(s.Warnings, path+": "+fmt.Sprintf(format, args...))
}

// settle sorts the samples, drops those that pages repeat, and turns counters into rates.
func (s *Set) settle() error {
	for _, each := range s.all {
		if err := each.dropRepeats(); err != nil {
			return err
		}
		switch {
		case each.role.isCounter() && each.Rounded:
			return each.refuse(`is a counter, which rounding spoils; export without "Formatted data"`)
		case each.role.isCounter():
			each.points = rates(each.points)
		}
	}
	s.all = slices.DeleteFunc(s.all, func(each *series) bool { return len(each.points) == 0 })
	return nil
}

func byTime(a, b promjson.Point) int { return cmp.Compare(a.At, b.At) }

func (s *series) dropRepeats() error {
	slices.SortStableFunc(s.points, byTime)
	differing := 0
	for i := 1; i < len(s.points); i++ {
		if s.points[i].At == s.points[i-1].At && s.points[i].Value != s.points[i-1].Value {
			differing++
		}
	}
	s.points = slices.CompactFunc(s.points, func(a, b promjson.Point) bool { return a.At == b.At })
	if differing > 1 && 2*differing > len(s.points) {
		return s.refuse("has different samples for the same times, so it is of several queries; " + nameAdvice)
	}
	return nil
}

// rates returns a counter's increase per second from each sample to the next, in the storage of its
// points. Over a reset, as at a boot, it is unknown.
func rates(points []promjson.Point) []promjson.Point {
	result := points[:0]
	for i := 1; i < len(points); i++ {
		before, after := points[i-1], points[i]
		if after.Value >= before.Value {
			rate := (after.Value - before.Value) / after.At.Sub(before.At).Seconds()
			result = append(result, promjson.Point{At: before.At, Value: rate})
		}
	}
	return result
}

// withRole returns the series that have a role.
func (s *Set) withRole(wanted role) (found []*series) {
	for _, each := range s.all {
		if each.role == wanted {
			found = append(found, each)
		}
	}
	return found
}

// combine merges series into one, with a function of two values where they have the same time.
func combine(all []*series, merge func(a, b float64) float64) []promjson.Point {
	if len(all) == 1 {
		return all[0].points
	}
	values := make(map[model.Time]float64)
	for _, each := range all {
		for _, point := range each.points {
			if before, ok := values[point.At]; ok {
				point.Value = merge(before, point.Value)
			}
			values[point.At] = point.Value
		}
	}
	points := make([]promjson.Point, 0, len(values))
	for at, value := range values {
		points = append(points, promjson.Point{At: at, Value: value})
	}
	slices.SortFunc(points, byTime)
	return points
}

func sum(a, b float64) float64 { return a + b }
