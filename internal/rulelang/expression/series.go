package expression

import (
	"fmt"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// maxSamples bounds one subject's window: eleven days at a sample a second.
const maxSamples = 1_000_000

var errFull = fmt.Errorf("a window holds at most %d samples for one subject", maxSamples)

// summaries is a set of running summaries.
type summaries uint8

const (
	needsSum summaries = 1 << iota
	needsRange
	needsGrowth
	needsTrend
	needsOrder
	// needsBefore keeps the last sample that left the window, from which a change is measured.
	needsBefore
	needsChanges
	// needsLastTwo keeps the last two values, of any type, and no samples.
	needsLastTwo

	needsRarer = needsRange | needsGrowth | needsTrend | needsOrder | needsChanges
)

type sample struct {
	at    int64 // microseconds since 1970
	value float64
}

// series is the samples of one window for one subject, oldest first.
type series struct {
	// samples is the end of storage, which is reused as the window slides, or of a longer series' samples.
	samples, storage []sample
	sum              fold[total]
	more             *rarerSummaries
	// before is the last sample that left the window. It is nil if none is needed, or none is recent.
	before *sample
	// now is the time of the latest event, at which the window ends.
	now int64
	// current says that the latest event gave a sample, and err why it failed to.
	current bool
	err     error
	// incompleteUntil is when the last sample that found no room would have left the window.
	incompleteUntil *int64
}

// rarerSummaries are kept apart so that a plain average stays small.
type rarerSummaries struct {
	extremes fold[extremes]
	growth   fold[growth]
	trend    fold[trend]
	order    order
	changes  fold[changes]
	lastTwo  lastTwo
}

// advance moves the window's end to an event, and makes room for its value if that is known.
func (s *series) advance(spec *seriesSpec, now int64, value knowledge.Value, err error) {
	length := max(spec.length.Microseconds(), 1)
	s.now = now
	s.current, s.err = value.Known(), err
	for len(s.samples) > 0 && s.samples[0].at <= now-length {
		if spec.needs&needsBefore != 0 {
			s.keepBefore(s.samples[0])
		}
		s.pop(spec.needs)
	}
	if s.before != nil && now-s.before.at > spec.memory().Microseconds() {
		s.before = nil
	}
	if s.current && len(s.samples) == maxSamples {
		s.incompleteUntil = new(s.samples[0].at + length)
		s.pop(spec.needs)
	}
	if s.incompleteUntil != nil && now < *s.incompleteUntil {
		s.err = errFull
	}
}

// take adds the event's value, which the longest series over the same expression has taken first.
// The samples are the last of that one's, and are not kept twice, unless a change of rules has only
// just begun it.
func (s *series) take(needs summaries, value knowledge.Value, longest *series) {
	next := sample{s.now, number(value)}
	switch spare := len(longest.samples) - len(s.samples) - 1; {
	case needs&needsLastTwo != 0:
		s.rarer().lastTwo.observe(s.now, value)
	case spare >= 0:
		s.samples, s.storage = longest.samples[spare:], nil
		s.summarize(needs, next)
	default:
		s.push(needs, next)
	}
}

func (s *series) rarer() *rarerSummaries {
	if s.more == nil {
		s.more = new(rarerSummaries)
	}
	return s.more
}

func (s *series) keepBefore(left sample) {
	if s.before == nil {
		s.before = new(sample)
	}
	*s.before = left
}

func (s *series) push(needs summaries, next sample) {
	if n := len(s.samples); n == cap(s.samples) {
		s.storage = slices.Grow(s.storage[:0], n+n/2+2)
		s.samples = append(s.storage, s.samples...)
	}
	s.samples = append(s.samples, next)
	s.summarize(needs, next)
}

func (s *series) summarize(needs summaries, next sample) {
	if needs&needsSum != 0 {
		s.sum.push(next)
	}
	if needs&needsRarer == 0 {
		return
	}
	more := s.rarer()
	if needs&needsRange != 0 {
		more.extremes.push(next)
	}
	if needs&needsGrowth != 0 {
		more.growth.push(next)
	}
	if needs&needsTrend != 0 {
		more.trend.push(next)
	}
	if needs&needsOrder != 0 {
		more.order.add(next.value)
	}
	if needs&needsChanges != 0 {
		more.changes.push(next)
	}
}

func (s *series) pop(needs summaries) {
	if needs&needsSum != 0 {
		s.sum.pop(s.samples)
	}
	if needs&needsRange != 0 {
		s.more.extremes.pop(s.samples)
	}
	if needs&needsGrowth != 0 {
		s.more.growth.pop(s.samples)
	}
	if needs&needsTrend != 0 {
		s.more.trend.pop(s.samples)
	}
	if needs&needsOrder != 0 {
		s.more.order.remove(s.samples[0].value)
	}
	if needs&needsChanges != 0 {
		s.more.changes.pop(s.samples)
	}
	s.samples = s.samples[1:]
}

func (s *series) count(parameters) float64       { return float64(len(s.samples)) }
func (s *series) total(parameters) float64       { return float64(s.sum.value()) }
func (s *series) lowest(parameters) float64      { return s.more.extremes.value().low }
func (s *series) highest(parameters) float64     { return s.more.extremes.value().high }
func (s *series) mean(p parameters) float64      { return s.total(p) / s.count(p) }
func (s *series) eventRate(p parameters) float64 { return s.total(p) / p.length.Seconds() }

// deviation is the standard deviation of the samples themselves, and not an estimate for a population.
func (s *series) deviation(p parameters) float64 {
	return math.Sqrt(s.more.trend.value().squares / s.count(p))
}

// full is 1 if the samples go back to the window's start, with no silence longer than the window.
func (s *series) full(p parameters) float64 {
	if s.before != nil && s.first().at-s.before.at <= p.length.Microseconds() {
		return 1
	}
	return 0
}

func (s *series) quantile(p parameters) float64 {
	return interpolate(len(s.samples), p.extra, s.more.order.at)
}

// interpolate returns a quantile of n values, linear between the two nearest ranks.
func interpolate(n int, share float64, ranked func(int) float64) float64 {
	rank := share * float64(n-1)
	below, above := ranked(int(rank)), ranked(int(math.Ceil(rank)))
	return below + (above-below)*(rank-math.Floor(rank))
}

func seconds(microseconds int64) float64 { return float64(microseconds) / 1e6 }
