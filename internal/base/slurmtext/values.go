// Package slurmtext reads the notations that Slurm's commands share: lists of hosts, amounts, generic
// resources and records.
package slurmtext

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
)

// UnlessUnset returns "" for the words that stand for no value.
func UnlessUnset(value string) string {
	if value == "(null)" || value == "N/A" || value == "n/a" {
		return ""
	}
	return value
}

// ParseCount reads a number that is small enough for sums and products. None is 0.
func ParseCount(text string) (int, error) {
	count, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 32)
	if err != nil {
		return 0, errors.New("it is no count")
	}
	return int(count), nil
}

// ParseAmount reads a number with one of Slurm's suffixes, which count in powers of 1024.
func ParseAmount(text string) (int, error) {
	digits, power := strings.TrimRight(text, "KMGTP"), 0
	if len(digits) == len(text)-1 {
		power = 1 + strings.Index("KMGTP", text[len(digits):])
		text = digits
	}
	number, err := strconv.ParseFloat(text, 64)
	number = math.Ldexp(number, 10*power)
	if err != nil || !(number >= 0 && number < 1<<60) {
		return 0, errors.New("it is no amount")
	}
	return int(number), nil
}

// ParseMegabytes takes a bare number for megabytes. None is 0.
func ParseMegabytes(text string) (int, error) {
	if count, err := ParseCount(text); err == nil {
		return count, nil
	}
	bytes, err := ParseAmount(text)
	return bytes >> 20, err
}
