package headroom

import (
	"maps"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// rejectedFor is how long a host is not proposed again after a person has said no.
const rejectedFor = time.Hour

// rejections holds, by host, until when that is.
type rejections map[string]time.Time

func (r *rejections) learn(outcome *knowledge.Outcome, view *knowledge.View, now time.Time) {
	if outcome.State != knowledge.Rejected || view.Host(outcome.Subject) == nil {
		return
	}
	if *r == nil {
		*r = rejections{}
	}
	maps.DeleteFunc(*r, func(_ string, until time.Time) bool { return !until.After(now) })
	(*r)[outcome.Subject] = now.Add(rejectedFor)
}
