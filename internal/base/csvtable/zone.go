package csvtable

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/internal/base/timezone"
)

// commonZones are the clocks that headers name by an abbreviation. Markets write CET all year, for
// a clock that has summer time.
var commonZones = []struct{ place, abbreviations string }{
	{"UTC", "UTC GMT Z"},
	{"Europe/Berlin", "CET CEST CET/CEST MEZ MEZ/MESZ"},
	{"Europe/Helsinki", "EET EEST EET/EEST"},
	{"Europe/London", "WET WEST WET/WEST BST GMT/BST"},
	{"America/New_York", "ET EPT EDT EST/EDT"},
	{"America/Chicago", "CT CPT CDT CST/CDT"},
	{"America/Denver", "MT MPT MDT MST/MDT"},
	{"America/Los_Angeles", "PT PPT PDT PST/PDT"},
	{"Asia/Tokyo", "JST"},
	{"Australia/Brisbane", "AEST"},
}

var (
	// zoneLike matches what can only be meant as a zone: an abbreviation, or a name from the tz database.
	zoneLike  = regexp.MustCompile(`^([A-Z]{1,4}T(/[A-Z]{1,4}T)?|[A-Z][a-z]{3,}(/[A-Z][\w+-]+)+)$`)
	fixedZone = regexp.MustCompile(`^(?i:UTC|GMT) ?([+-][\d:]+)$`)
)

var (
	summerTimes = strings.Fields("CEST EEST WEST BST EDT CDT MDT PDT")
	// standardTimes mean one offset after a time, though over a column they often stand for the whole year's clock.
	standardTimes = map[string]string{"EST": "UTC-5", "MST": "UTC-7", "PST": "UTC-8", "AEDT": "UTC+11"}
)

// parseZone returns the zone that the brackets of a header name, or nil if they hold a remark.
func parseZone(text string) (*time.Location, error) {
	if parts := fixedZone.FindStringSubmatch(text); parts != nil {
		if seconds, ok := timetext.ParseOffset(parts[1]); ok {
			return time.FixedZone(text, seconds), nil
		}
	}
	for _, common := range commonZones {
		if slices.Contains(strings.Fields(common.abbreviations), strings.ToUpper(strings.ReplaceAll(text, " ", ""))) {
			return timezone.Load(common.place)
		}
	}
	if !zoneLike.MatchString(text) && !fixedZone.MatchString(text) || strings.EqualFold(text, "Date/Time") {
		return nil, nil
	}
	if zone, err := timezone.Load(text); err == nil && strings.Contains(text, "/") {
		return zone, nil
	}
	return nil, fmt.Errorf("the time zone %s is unknown or has several meanings; write it as UTC-5 or America/New_York",
		humantext.Quote(text))
}

// ParseZone returns the zone that a user names, as a header would.
func ParseZone(text string) (*time.Location, error) {
	zone, err := parseZone(text)
	if zone == nil && err == nil {
		return nil, fmt.Errorf("%s is no time zone; write it as UTC-5 or America/New_York", humantext.Quote(text))
	}
	return zone, err
}

// ZoneIn returns the zone that a header names, in its brackets, as its last word or in the row of
// units below it. It is nil if there is none.
func ZoneIn(header, below string) (*time.Location, error) {
	_, inside := csvfile.CutBrackets(header)
	if text := cmp.Or(inside, below); text != "" {
		return parseZone(text)
	}
	words := csvfile.Words(header)
	if len(words) < 2 || len(words[len(words)-1]) < len("UTC") {
		return nil, nil
	}
	zone, _ := parseZone(strings.ToUpper(words[len(words)-1])) // any other word is just a word
	return zone, nil
}

// cutZoneLabel splits a cell such as "26/10/2025 02:00 (CEST)" into the reading and the clock that it
// is on. Summer says that the label is one for summer time.
func cutZoneLabel(cell string) (reading string, zone *time.Location, summer bool) {
	if !strings.HasSuffix(cell, "T") && !strings.HasSuffix(cell, ")") {
		return cell, nil, false
	}
	space := strings.LastIndex(cell, " ")
	label := strings.Trim(cell[space+1:], "()")
	zone, _ = parseZone(cmp.Or(standardTimes[label], label)) // reading the whole cell says what is wrong
	if zone == nil || space < 0 {
		return cell, nil, false
	}
	return cell[:space], zone, slices.Contains(summerTimes, label)
}

// sequence follows the times of successive rows, to tell the two passes of a repeated hour apart.
type sequence struct {
	last    time.Time
	falling bool
}

// next picks the instant that keeps the rows in order. Distinct says that no two share a time.
func (s *sequence) next(earlier, later time.Time, distinct bool) time.Time {
	at := earlier
	switch {
	case s.last.IsZero():
	case s.last.After(later):
		at = later
	case s.falling:
		if s.last.Equal(later) && !distinct {
			at = later
		}
	case s.last.After(earlier), s.last.Equal(earlier) && distinct:
		at = later
	}
	if !s.last.IsZero() && !at.Equal(s.last) {
		s.falling = at.Before(s.last)
	}
	s.last = at
	return at
}

// offsetUse is an offset from UTC, and the earliest and latest time that a column writes with it.
type offsetUse struct {
	seconds     int
	first, last time.Time
}

// offsetUses tell on which clock a column is written.
type offsetUses []offsetUse

func (uses *offsetUses) add(seconds int, at time.Time) {
	i := slices.IndexFunc(*uses, func(use offsetUse) bool { return use.seconds == seconds })
	switch {
	case i < 0:
		*uses = append(*uses, offsetUse{seconds, at, at})
	case at.Before((*uses)[i].first):
		(*uses)[i].first = at
	case at.After((*uses)[i].last):
		(*uses)[i].last = at
	}
}

// zone returns a common zone that explains a change of offset, or else the offset of the earliest time.
func (uses offsetUses) zone() *time.Location {
	if len(uses) == 0 {
		return time.UTC
	}
	for _, common := range commonZones {
		zone, err := timezone.Load(common.place)
		if err == nil && len(uses) > 1 && uses.agreeWith(zone) {
			return zone
		}
	}
	earliest := slices.MinFunc(uses, func(a, b offsetUse) int { return a.first.Compare(b.first) })
	if earliest.seconds == 0 {
		return time.UTC
	}
	return time.FixedZone("", earliest.seconds)
}

func (uses offsetUses) agreeWith(zone *time.Location) bool {
	return !slices.ContainsFunc(uses, func(use offsetUse) bool {
		_, atFirst := use.first.In(zone).Zone()
		_, atLast := use.last.In(zone).Zone()
		return atFirst != use.seconds || atLast != use.seconds
	})
}
