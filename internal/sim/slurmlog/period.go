package slurmlog

import (
	"cmp"
	"slices"
	"time"
)

const (
	// leastJobsForLeadIn is the number of jobs from which a long time with no end or no arrival stands out.
	leastJobsForLeadIn = 200
	// longLeadIn is too long to be the first days of a cluster.
	longLeadIn = 14 * day
)

// keepPeriod cuts the runs to the period that sacct was asked for, as far as the files show it.
func (d *dump) keepPeriod(h *History) {
	if !d.unbounded {
		d.records = clip(d.records, d.clock.reading(d.since), d.clock.reading(d.until))
		return
	}
	since := d.truncatedAt()
	from, to := leadIn(d.records)
	if since == 0 && to-from > longLeadIn {
		since = to - 1 // which keeps the job that ends first
	}
	switch {
	case since != 0:
		d.records = clip(d.records, since, 0)
		h.assume("The history begins at %s. Of the jobs before that, sacct lists only those that were still there, "+
			"so that time is left out.", d.written(since))
	case from != to:
		h.warn("no job ends in the first %.1f days, up to %s; if those are before sacct's --starttime, the cluster "+
			"seems emptier than it was: add --truncate", float64(to-from)/day, d.written(to))
	}
	d.warnOfTail(h)
}

// truncatedAt returns the --starttime to which sacct --truncate has moved the starts of earlier jobs, or 0.
// That is the first start, if a job had long waited for it, and it is a midnight or starts unrelated jobs.
func (d *dump) truncatedAt() int64 {
	first := slices.MinFunc(d.records, func(a, b record) int { return cmp.Compare(a.start, b.start) }).start
	var came []int64
	for i := range d.records {
		if r := &d.records[i]; r.start == first && r.eligible < first-hour {
			came = append(came, r.eligible)
		}
	}
	slices.Sort(came)
	came = slices.Compact(came)
	local := time.Unix(first, 0).In(d.clock.zone())
	if len(came) > 2 || len(came) > 0 && local.Format(time.TimeOnly) == "00:00:00" {
		return first
	}
	return 0
}

// warnOfTail points out a long time at the end in which jobs run out and none comes.
func (d *dump) warnOfTail(h *History) {
	var first, lastArrival, lastEnd int64
	for i := range d.records {
		r := &d.records[i]
		first = min(cmp.Or(first, r.eligible), r.eligible)
		lastArrival, lastEnd = max(lastArrival, r.eligible), max(lastEnd, r.finish())
	}
	if tail := lastEnd - lastArrival; len(d.records) >= leastJobsForLeadIn && tail > day && tail > (lastEnd-first)/20 {
		h.warn("no job comes in the last %.1f days, from %s; if those are after sacct's --endtime, the cluster "+
			"seems emptier than it was: add --truncate", float64(tail)/day, d.written(lastArrival))
	}
}

func (d *dump) written(at int64) string {
	return time.Unix(at, 0).In(d.clock.zone()).Format("2006-01-02 15:04")
}

// leadIn returns the time from the first job's coming to the first end, if no later pause between ends
// is as long, and otherwise zeros. Of the jobs that came before its --starttime, sacct lists only those
// that were still there. So that time has no end in it, and would seem nearly idle.
func leadIn(runs []record) (from, to int64) {
	if len(runs) < leastJobsForLeadIn {
		return 0, 0
	}
	ends := make([]int64, len(runs))
	first, last := runs[0].eligible, runs[0].eligible
	for i := range runs {
		ends[i] = runs[i].finish()
		first, last = min(first, runs[i].eligible), max(last, runs[i].eligible)
	}
	slices.Sort(ends)
	pause := int64(day / 2)
	for i := 1; i < len(ends) && ends[i] <= last; i++ {
		pause = max(pause, ends[i]-ends[i-1])
	}
	if ends[0]-first <= pause || ends[0] > last {
		return 0, 0
	}
	return first, ends[0]
}

// clip keeps the part of each run that lies in a period. An until of 0 is no bound.
func clip(runs []record, since, until int64) []record {
	kept := runs[:0]
	for _, r := range runs {
		r.eligible = max(r.eligible, since)
		if until != 0 {
			r.runtime = int32(max(min(int64(r.runtime), until-r.start), 0))
		}
		if r.start < since {
			r.runtime = int32(max(min(int64(r.runtime), r.finish()-since), 0))
			r.start, r.suspended = since, 0
			r.order = -1 // it has its cores already
		}
		if r.runtime > 0 {
			kept = append(kept, r)
		}
	}
	return kept
}
