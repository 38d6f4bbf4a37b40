package config

import (
	"regexp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
)

func timeoutIn(written yamlfile.At[time.Duration], fallback time.Duration) time.Duration {
	if !written.OK {
		return fallback
	}
	if written.Value <= 0 {
		written.Place.Report("timeout must be longer than 0")
	}
	return written.Value
}

// choice is one of several keys, of which exactly one must be given.
type choice struct {
	key   string
	given bool
}

func exactlyOne(at yamlfile.Place, owner string, choices ...choice) {
	var keys, given []string
	for _, c := range choices {
		keys = append(keys, c.key)
		if c.given {
			given = append(given, c.key)
		}
	}
	if len(given) == 0 {
		at.Report("%s needs one of the keys %s", owner, strings.Join(keys, ", "))
	} else if len(given) > 1 {
		at.Report("%s has %s, and can have only one", owner, strings.Join(given, " and "))
	}
}

// uniqueName checks a name against those taken, and adds it.
func uniqueName(kind string, name setting.Text, taken map[string]bool) string {
	if name.OK && (name.Value == "" || taken[name.Value]) {
		name.Place.Report("%s %q: each needs a name of its own", kind, name.Value)
	}
	taken[name.Value] = true
	return name.Value
}

// natsSubject matches tokens with dots between them.
var natsSubject = regexp.MustCompile(`^[^.\s]+(\.[^.\s]+)*$`)
