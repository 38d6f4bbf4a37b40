package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/timetext"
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

// timeOrAgo reads a time, or a length of time before now. An empty text is now.
func timeOrAgo(flag, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return now, nil
	}
	at, err := timetext.ParseOrAgo(text, now, time.UTC)
	if err != nil {
		return at, fmt.Errorf("%s: %w", flag, err)
	}
	return at, nil
}
