package slurmtext

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxHosts bounds the names in one hostlist.
const MaxHosts = 1 << 18

var errTooManyHosts = fmt.Errorf("it names more than %d nodes", MaxHosts)

// ExpandHosts lists the names in a hostlist, such as "rack[1-2]n[01-03,09],login".
func ExpandHosts(list string) (names []string, err error) {
	for _, item := range SplitList(list) {
		more, err := expandItem(item, MaxHosts-len(names))
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	return names, nil
}

// SplitList cuts at the commas that are outside brackets and parentheses, and drops empty items.
func SplitList(list string) []string {
	var items []string
	depth, start := 0, 0
	for i, r := range list + "," {
		switch {
		case r == '[' || r == '(':
			depth++
		case r == ']' || r == ')':
			depth--
		case r == ',' && depth == 0 || i == len(list):
			if i > start {
				items = append(items, list[start:i])
			}
			start = i + 1
		}
	}
	return items
}

func expandItem(item string, most int) ([]string, error) {
	const maxLength = 255
	names := []string{""}
	for item != "" {
		plain, rest, opened := strings.Cut(item, "[")
		ranges, rest, closed := strings.Cut(rest, "]")
		if opened != closed || strings.ContainsAny(plain, "],") {
			return nil, errors.New("its brackets do not match")
		}
		numbers := []string{""}
		if opened {
			var err error
			numbers, err = expandRanges(ranges)
			if err != nil {
				return nil, err
			}
		}
		if len(names)*len(numbers) > most {
			return nil, errTooManyHosts
		}
		if len(names[0])+len(plain) > maxLength {
			return nil, fmt.Errorf("it has a name of more than %d characters", maxLength)
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+plain+number)
			}
		}
		names, item = longer, rest
	}
	return names, nil
}

// expandRanges pads each number to the width of its range's first.
func expandRanges(ranges string) (numbers []string, err error) {
	for text := range strings.SplitSeq(ranges, ",") {
		first, last, err := ParseRange(text)
		if err != nil {
			return nil, err
		}
		if len(numbers)+last-first >= MaxHosts {
			return nil, errTooManyHosts
		}
		digits, _, _ := strings.Cut(text, "-")
		for number := first; number <= last; number++ {
			written := strconv.Itoa(number)
			numbers = append(numbers, strings.Repeat("0", max(len(digits)-len(written), 0))+written)
		}
	}
	return numbers, nil
}

// ParseRange reads "3" or "3-5".
func ParseRange(text string) (first, last int, err error) {
	const maxDigits = 20
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, errFirst := ParseCount(from)
	last, errLast := ParseCount(to)
	if from == "" || to == "" || len(from) > maxDigits || errFirst != nil || errLast != nil || last < first {
		return 0, 0, fmt.Errorf("%.40q is no range of numbers", text)
	}
	return first, last, nil
}
