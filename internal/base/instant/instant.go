// Package instant has min and max for times.
package instant

import "time"

// Earlier returns the earlier of two times. The zero time is the earliest of all.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// FirstDue returns the earlier of two deadlines. A zero deadline is never due.
func FirstDue(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
