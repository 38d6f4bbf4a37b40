package slurmlog

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

const (
	// maxSeconds is the longest time that a job may take or ask for: about thirty years.
	maxSeconds = 1e9
	maxCount   = 1e9
	hour       = 3600
	day        = 24 * hour
)

var (
	errNoLength = errors.New("it is no length of time, such as 1-02:30:00")
	errNoCount  = errors.New("it is no count")
)

// isUnset reports whether a cell is one of the words that Slurm writes for no value.
func isUnset(text string) bool {
	if text != "" && text[0] >= '0' && text[0] <= '9' {
		return false
	}
	switch strings.ToLower(text) {
	case "", "unknown", "none", "none assigned", "n/a", "(null)", "invalid",
		"unlimited", "partition_limit", "partition+":
		return true
	default:
		return false
	}
}

// parseLength reads "[[days-]hours:]minutes:seconds" as seconds, and drops any fraction of one.
func parseLength(text string) (int64, error) {
	days, clock, hasDays := strings.Cut(text, "-")
	if !hasDays {
		days, clock = "0", text
	}
	clock, _, _ = strings.Cut(clock, ".")
	colons := strings.Count(clock, ":")
	wholeDays, err := strconv.ParseUint(days, 10, 32)
	if err != nil || colons < 1 || colons > 2 || hasDays && colons != 2 {
		return 0, errNoLength
	}
	var seconds uint64
	for part := range strings.SplitSeq(clock, ":") {
		count, err := strconv.ParseUint(part, 10, 32)
		if err != nil {
			return 0, errNoLength
		}
		seconds = 60*seconds + count
	}
	return int64(min(wholeDays*day+seconds, math.MaxInt64/2)), nil
}

// parseCount also reads "1.50K", which sacct writes for 1536.
func parseCount(text string) (int64, error) {
	count, err := strconv.Atoi(text)
	if err != nil {
		count, err = slurmtext.ParseAmount(strings.ToUpper(text))
	}
	if err != nil || count < 0 {
		return 0, errNoCount
	}
	return int64(count), nil
}

func parseMinutes(text string) (int64, error) {
	minutes, err := parseCount(text)
	return 60 * min(minutes, maxSeconds), err
}

// parseJoules reads an amount of energy, whose suffixes count in powers of 1000.
func parseJoules(text string) (int64, error) {
	digits, scale := strings.TrimRight(text, "KMGTP"), 1.0
	if len(digits) == len(text)-1 {
		scale = math.Pow(1000, float64(1+strings.Index("KMGTP", text[len(digits):])))
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(number >= 0) {
		return 0, errors.New("it is no amount of energy")
	}
	if number*scale > 1<<60 { // a counter that has failed
		return 0, nil
	}
	return int64(number * scale), nil
}

// trackable are the trackable resources (TRES) of a job. One that is not listed is 0.
type trackable struct{ cores, nodes, megabytes, gpus, joules int64 }

// parseTrackable reads a list such as "billing=8,cpu=8,gres/gpu=1,mem=64G,node=1".
func parseTrackable(text string) (trackable, error) {
	var all trackable
	var typedGPUs int64
	for item := range strings.SplitSeq(text, ",") {
		name, amount, found := strings.Cut(item, "=")
		var err error
		switch {
		case !found:
			err = errors.New("it is no list such as cpu=8,mem=64G")
		case name == "cpu":
			all.cores, err = parseCount(amount)
		case name == "node":
			all.nodes, err = parseCount(amount)
		case name == "mem":
			var megabytes int
			megabytes, err = slurmtext.ParseMegabytes(amount)
			all.megabytes = int64(megabytes)
		case name == "energy":
			all.joules, _ = parseJoules(amount) // a reading is not needed
		case name == "gres/gpu":
			all.gpus, err = parseCount(amount)
		case strings.HasPrefix(name, "gres/gpu:"):
			var count int64
			count, err = parseCount(amount)
			typedGPUs += min(count, maxCount)
		}
		if err != nil {
			return trackable{}, err
		}
	}
	all.gpus = max(all.gpus, typedGPUs)
	return all, nil
}

// isOneTrackableList tells one list from two that commas have run together.
func isOneTrackableList(text string) bool {
	seen := map[string]bool{}
	for item := range strings.SplitSeq(text, ",") {
		name, _, found := strings.Cut(item, "=")
		if !found || seen[name] {
			return text == ""
		}
		seen[name] = true
	}
	return true
}
