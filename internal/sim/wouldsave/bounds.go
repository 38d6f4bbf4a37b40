package wouldsave

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	shortestPeriod, longestPeriod = time.Hour, 24 * time.Hour
	longestSilence                = 30 * time.Minute
	trimEvery                     = 10 * time.Minute

	// The simulated sensors report at the pace of the real ones, within these bounds.
	shortestPace, longestPace = time.Minute, 15 * time.Minute
	// leastSecondsApart thins samples to about that shortest pace.
	leastSecondsApart = 45

	// maxPresent bounds the hosts and tasks of one moment. The period is cut to keep within
	// maxSamples, and within maxEnded tasks and jobs that are over.
	maxPresent = 30_000
	maxSamples = 2_000_000
	maxEnded   = 50_000
)

// pace returns the usual time between two load samples of a host.
func (h *history) pace() time.Duration {
	var paces []time.Duration
	for _, known := range h.hosts {
		if known.pace > 0 {
			paces = append(paces, known.pace)
		}
	}
	slices.Sort(paces)
	if len(paces) == 0 {
		return shortestPace
	}
	return min(max(paces[len(paces)/2].Round(shortestPace), shortestPace), longestPace)
}

// trim shortens the period to what can be simulated cheaply, and forgets what lies before it.
func (h *history) trim() {
	present := max(len(h.hosts)+len(h.taskByName), 1)
	starts := []time.Time{h.from, h.to.Add(-min(longestPeriod, h.pace()*time.Duration(maxSamples/present)))}
	if ends := h.ends(); len(ends) > maxEnded {
		slices.SortFunc(ends, time.Time.Compare)
		starts = append(starts, ends[len(ends)-maxEnded-1])
	}
	h.from = slices.MaxFunc(starts, time.Time.Compare)
	h.forgetPast()
}

// forgetPast drops what lies before the period.
func (h *history) forgetPast() {
	h.trimmed = h.to
	over := func(ended time.Time) bool { return !ended.IsZero() && !ended.After(h.from) }
	h.jobs = slices.DeleteFunc(h.jobs, func(j *job) bool { return over(j.ended) })
	h.tasks = slices.DeleteFunc(h.tasks, func(t *task) bool { return over(t.ended) })
	for _, t := range h.tasks {
		t.revisions = t.revisions.since(h.from)
		for len(t.samples) > 1 && int64(t.samples[0].unix) < h.from.Unix() {
			t.samples = t.samples[1:]
		}
	}
	for _, known := range h.hosts {
		known.revisions = known.revisions.since(h.from)
		known.sampling = known.sampling.since(h.from)
	}
	h.forgetRemovedHosts(h.from)
}

// forgetRemovedHosts drops the hosts that had left the cluster by a time, at which the period then starts.
func (h *history) forgetRemovedHosts(by time.Time) {
	h.hosts = slices.DeleteFunc(h.hosts, func(known *host) bool {
		last := known.revisions.last()
		if last.state != knowledge.HostRemoved || last.from.After(by) {
			return false
		}
		delete(h.hostByName, known.name)
		if last.from.After(h.from) {
			h.from = last.from
		}
		return true
	})
}

func (h *history) ends() (ends []time.Time) {
	for _, t := range h.tasks {
		ends = append(ends, t.ended)
	}
	for _, j := range h.jobs {
		ends = append(ends, j.ended)
	}
	return slices.DeleteFunc(ends, time.Time.IsZero)
}
