package expression

import (
	"fmt"
	"math"
)

// maxSamples bounds one subject's window: eleven days at a sample a second.
const maxSamples = 1_000_000

var errFull = fmt.Errorf("a window holds at most %d samples for one subject", maxSamples)

// needs says what the functions of a window ask of its series, beside its samples.
type needs uint8

const (
	// needsFold is for a function that reads a [fold].
	needsFold needs = 1 << iota
	// needsBefore keeps the last sample that left the window, from which a change is measured.
	needsBefore
	// needsSequence is for a function that compares each sample with the one before.
	needsSequence
	// needsLastTwo keeps the last two values, of any type, and no samples.
	needsLastTwo
)

// series is one window for one subject: a stretch of a [trail]. It slides only when it is read, and
// then by the steps that it would have taken at each event. So no result depends on when it was read.
type series struct {
	spec  *seriesSpec
	trail *trail
	// The window has the samples numbered from start up to end. A [fold] sums up those before split
	// apart from the rest.
	start, split, end int
	// before is the last sample that left the window. It counts only with hasBefore.
	before    sample
	hasBefore bool
	// incompleteUntil is when the last sample that found no room would have left the window.
	incompleteUntil *int64

	// These are made when a function first asks for them.
	sum     *fold[total]
	growth  *fold[growth]
	trend   *fold[trend]
	changes *fold[changes]
	order   *order
	lastTwo *lastTwo
	tallies []tally
}

// made returns what a pointer points to, after making it if the pointer is nil.
func made[T any](pointer **T) *T {
	if *pointer == nil {
		*pointer = new(T)
	}
	return *pointer
}

// catchUp slides the window to the latest event.
func (s *series) catchUp() {
	for _, next := range s.trail.between(s.end, s.trail.end()) {
		s.expire(next.at)
		if s.size() == maxSamples {
			s.incompleteUntil = new(s.first().at + s.spec.microseconds)
			s.pop()
		}
		s.end++
	}
	if !s.trail.current {
		s.expire(s.trail.now)
	}
	if s.hasBefore && s.trail.now-s.before.at > s.spec.memory().Microseconds() {
		s.hasBefore = false
	}
}

// expire lets the samples go that are too old at some time.
func (s *series) expire(now int64) {
	for s.start < s.end && s.first().at <= now-s.spec.microseconds {
		if s.spec.needs&needsBefore != 0 {
			s.before, s.hasBefore = s.first(), true
		}
		s.pop()
	}
}

func (s *series) pop() {
	if s.start == s.split {
		s.split = s.end
	}
	s.start++
}

// failure returns why the window cannot be read, or nil.
func (s *series) failure() error {
	if s.incompleteUntil != nil && s.trail.now < *s.incompleteUntil {
		return errFull
	}
	return s.trail.err
}

func (s *series) size() int         { return s.end - s.start }
func (s *series) samples() []sample { return s.trail.between(s.start, s.end) }
func (s *series) first() sample     { return s.trail.samples[s.start-s.trail.dropped] }
func (s *series) last() sample      { return s.trail.samples[s.end-1-s.trail.dropped] }

func (s *series) count(parameters) float64       { return float64(s.size()) }
func (s *series) total(parameters) float64       { return float64(made(&s.sum).over(s)) }
func (s *series) mean(p parameters) float64      { return s.total(p) / s.count(p) }
func (s *series) eventRate(p parameters) float64 { return s.total(p) / p.length.Seconds() }

// deviation is the standard deviation of the samples themselves, and not an estimate for a population.
func (s *series) deviation(p parameters) float64 {
	return math.Sqrt(made(&s.trend).over(s).squares / s.count(p))
}

// full is 1 if the samples go back to the window's start, with no silence longer than the window.
func (s *series) full(p parameters) float64 {
	if s.hasBefore && s.first().at-s.before.at <= p.length.Microseconds() {
		return 1
	}
	return 0
}

func (s *series) quantile(p parameters) float64 {
	sorted := made(&s.order)
	sorted.follow(s)
	return interpolate(s.size(), p.extra, sorted.at)
}

// interpolate returns a quantile of n values, linear between the two nearest ranks.
func interpolate(n int, share float64, ranked func(int) float64) float64 {
	rank := share * float64(n-1)
	below, above := ranked(int(rank)), ranked(int(math.Ceil(rank)))
	return below + (above-below)*(rank-math.Floor(rank))
}

func seconds(microseconds int64) float64 { return float64(microseconds) / 1e6 }
