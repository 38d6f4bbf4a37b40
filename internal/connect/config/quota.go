package config

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

type quota = yamlfile.At[quotaText]

// quotaText is a number of hosts, a share of them, or the greater of both: 2, 10% or "2 or 10%".
type quotaText knowledge.Quota

var quotaPattern = regexp.MustCompile(`^(?:([-+]?\d+)|(?:(\d+) +or +)?(\d+\.?\d*|\.\d+) *%)$`)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (q *quotaText) UnmarshalText(text []byte) error {
	parts := quotaPattern.FindStringSubmatch(string(text))
	if parts == nil {
		return fmt.Errorf("%.60q is not a whole number of hosts or a share, such as 5 or 10%%", text)
	}
	hosts, hostsErr := strconv.Atoi(cmp.Or(parts[1], parts[2], "0"))
	percent, percentErr := strconv.ParseFloat(cmp.Or(parts[3], "0"), 64)
	if hostsErr != nil || percentErr != nil || percent > math.MaxInt32 {
		return fmt.Errorf("%.60s is too large", text)
	}
	*q = quotaText{Hosts: hosts, Share: percent / 100}
	return nil
}

// quotaRange says what a key allows beside a positive number and a share up to 100%.
type quotaRange struct{ zero, overAll bool }

var (
	mostAtOnce   = quotaRange{}
	mostInPeriod = quotaRange{overAll: true} // a host may go off more than once
	partOfGroup  = quotaRange{zero: true}
)

func setQuota(hosts *int, share *float64, given quota, allowed quotaRange) {
	switch value := given.Value; {
	case !given.OK:
	case !allowed.zero && value.Hosts < 1 && value.Share == 0:
		given.Place.Report("this must be at least 1, or a share above 0%%")
	case value.Hosts < 0:
		given.Place.Report("this must be at least 0")
	case !allowed.overAll && value.Share > 1:
		given.Place.Report("this must be at most 100%%")
	default:
		*hosts, *share = value.Hosts, value.Share
	}
}
