package expression

import "slices"

type sample struct {
	at    int64 // microseconds since 1970
	value float64
}

// trail is one subject's samples of one expression, oldest first. Windows of all lengths share it,
// so an event costs the same however many there are. Samples are numbered from 0 as they come.
type trail struct {
	samples []sample
	// dropped counts the samples that have been removed from the front.
	dropped int
	// now is the time of the latest event.
	now int64
	// current says that the latest event gave a sample, and err why it failed to.
	current bool
	err     error
	// lows and highs are made when a window first asks for its minimum or maximum.
	lows, highs *leaders
}

// end returns the number that the next sample will have.
func (t *trail) end() int { return t.dropped + len(t.samples) }

// between returns the samples from one number up to another.
func (t *trail) between(from, to int) []sample { return t.samples[from-t.dropped : to-t.dropped] }

func (t *trail) isFull() bool { return len(t.samples) == cap(t.samples) }

// dropBefore removes the samples before a number, and leaves room for half as many again as remain.
func (t *trail) dropBefore(number int) {
	kept := t.between(number, t.end())
	t.samples = slices.Grow(t.samples[:0], len(kept)+len(kept)/2+2)
	t.samples = append(t.samples, kept...)
	t.dropped = number
}

// stretch is the samples that something has taken in: those numbered from start up to end.
type stretch struct{ start, end int }

// moveTo makes it the samples of a series, and returns those that have left and those that are new.
// If it is better to start afresh, it says so, and all the samples of the series are new.
func (r *stretch) moveTo(s *series) (left, added []sample, afresh bool) {
	old := *r
	*r = stretch{s.start, s.end}
	changes := s.start - old.start + s.end - old.end
	if changes >= s.size() || old.start < s.trail.dropped {
		return nil, s.samples(), true
	}
	return s.trail.between(old.start, s.start), s.trail.between(old.end, s.end), false
}
