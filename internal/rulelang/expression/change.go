package expression

import (
	"hash/fnv"
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// This file has the window functions that measure a change. A change lies between two samples, so
// they may start from the last sample before the window. Without it, a window that is as long as
// the sampling period would hold one sample and never show any. NaN stands for unknown.

// startOfSpan returns the sample to measure from: the window's first if that is at least some
// seconds older than its last, and otherwise the one before the window, if there is one.
func (s *series) startOfSpan(least float64) (start sample, isBefore bool) {
	if s.hasBefore && seconds(s.last().at-s.first().at) < least {
		return s.before, true
	}
	return s.first(), false
}

// rate is the change of a gauge each second. With no time between the samples it is not finite.
func (s *series) rate(p parameters) float64 {
	start, _ := s.startOfSpan(p.length.Seconds() / 2)
	return (s.last().value - start.value) / seconds(s.last().at-start.at)
}

// counterRate is the rise of a counter each second, through any restarts.
func (s *series) counterRate(p parameters) float64 {
	total := made(&s.growth).over(s).total
	start, isBefore := s.startOfSpan(p.length.Seconds() / 2)
	if isBefore {
		total += rise(start.value, s.first().value)
	}
	return total / seconds(s.last().at-start.at)
}

// increase is how much a counter rose in the window. One sample alone does not say that it stood still.
func (s *series) increase(p parameters) float64 {
	total := made(&s.growth).over(s).total
	switch {
	case s.hasBefore:
		return total + s.riseIntoWindow(p.length)
	case s.size() > 1:
		return total
	default:
		return math.NaN()
	}
}

// riseIntoWindow is the window's share, by time, of the rise between the sample before it and its
// first. A whole rise is rounded up, so that one fault does not count as 0.98 of a fault.
func (s *series) riseIntoWindow(length time.Duration) float64 {
	step := rise(s.before.value, s.first().value)
	inside := s.first().at - (s.trail.now - length.Microseconds())
	between := s.first().at - s.before.at
	share := min(step*float64(inside)/float64(between), step)
	if step == math.Trunc(step) {
		return math.Ceil(share)
	}
	return share
}

// rise is how much a counter grew from one sample to the next. A drop means that it started again from 0.
func rise(from, to float64) float64 {
	if to < from {
		return to
	}
	return to - from
}

// changeCount counts the window's samples that differ from the one before. One alone has nothing to differ from.
func (s *series) changeCount(parameters) float64 {
	count := made(&s.changes).over(s).count
	switch {
	case !s.hasBefore && s.size() == 1:
		return math.NaN()
	case s.hasBefore && s.before.value != s.first().value:
		return count + 1
	default:
		return count
	}
}

// asNumber stands for text by its hash, so that a window can tell whether it has changed.
func asNumber(value knowledge.Value) knowledge.Value {
	if value.Type() == knowledge.TypeNumber || value.Type() == knowledge.TypeBool {
		return value
	}
	const spareBits = 64 - 53 // a float64 holds 53 bits exactly
	hash := fnv.New64a()
	hash.Write([]byte(value.String()))
	return knowledge.Number(float64(hash.Sum64() << spareBits >> spareBits))
}

// forecastSpan is the seconds that a forecast's samples must span: half the window, or half the way
// ahead. Over a shorter span, the slope is mostly noise.
func forecastSpan(p parameters) float64 {
	return min(p.length.Seconds(), p.extra) / 2
}

// counterForecast is unknown while its samples hold a restart, since no line fits them.
func (s *series) counterForecast(p parameters) float64 {
	start, _ := s.startOfSpan(forecastSpan(p))
	if made(&s.growth).over(s).restarted || s.first().value < start.value {
		return math.NaN()
	}
	return s.forecast(p)
}

// forecast extends the least-squares line through the samples some seconds past the window's end.
func (s *series) forecast(p parameters) float64 {
	least := forecastSpan(p)
	start, isBefore := s.startOfSpan(least)
	if seconds(s.last().at-start.at) < least {
		return math.NaN()
	}
	line := made(&s.trend).over(s)
	if isBefore {
		line = line.of(start).then(line)
	}
	sinceMean := seconds(s.trail.now-line.origin) - line.time
	return line.value + line.covariance/line.variance*(sinceMean+p.extra)
}
