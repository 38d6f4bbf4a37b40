package main

import (
	"errors"
	"time"
)

// defaultPeriod is how far back a fetch goes without --since.
const defaultPeriod = 30 * 24 * time.Hour

// parsePeriod reads the flags --since and --until. Either may be empty.
func parsePeriod(sinceText, untilText string, now time.Time) (since, until time.Time, err error) {
	until, err = timeOrAgo("--until", untilText, now)
	if err != nil {
		return since, until, err
	}
	if until.After(now) {
		until = now // Prometheus would repeat its last samples for some minutes of the future
	}
	since = until.Add(-defaultPeriod)
	if sinceText != "" {
		since, err = timeOrAgo("--since", sinceText, now)
	}
	if err == nil && !since.Before(until) {
		err = errors.New("--since must be before --until, and in the past")
	}
	return since, until, err
}
