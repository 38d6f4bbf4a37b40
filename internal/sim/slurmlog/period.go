package slurmlog

import (
	"cmp"
	"slices"
	"time"
)

const (
	// longLeadIn is too long to be the first days of a cluster.
	longLeadIn = 14 * day
	// In a dump of manyJobs, an hour with no end or no arrival stands out. In a smaller one it takes half a day.
	manyJobs = 50
	// leastShortfall is the share of a dump's work that a margin must lack for that to matter.
	leastShortfall = 0.001
)

// period is a stretch of time, in Unix seconds.
type period struct{ from, to int64 }

func (p period) seconds() int64 { return p.to - p.from }

func (p period) days() float64 { return float64(p.seconds()) / day }

// keepPeriod cuts the runs to the period that sacct was asked for, as far as the files show it.
func (d *dump) keepPeriod(h *History, cutMargins bool) {
	if !d.unbounded {
		d.records = clip(d.records, d.clock.reading(d.since), d.clock.reading(d.until))
		return
	}
	since := d.truncatedAt()
	leadIn, tail := thinMargins(d.records)
	if since == 0 && leadIn.seconds() > 0 && (cutMargins || leadIn.seconds() > longLeadIn) {
		since = leadIn.to - 1 // which keeps the job that ends first
	}
	switch {
	case since != 0:
		h.assume("The history begins at %s. Of the jobs before that, sacct lists only those that were still there, "+
			"so that time is left out.", d.written(since))
	case leadIn.seconds() > 0:
		h.warn("no job ends in the first %.1f days, up to %s; if those are before sacct's --starttime, the cluster "+
			"seems emptier than it was: add --truncate", leadIn.days(), d.written(leadIn.to))
	}
	var until int64
	switch {
	case tail.seconds() == 0:
	case cutMargins:
		until = tail.from
		h.assume("The history ends at %s, when its last job came. After that, sacct may only have followed "+
			"earlier jobs past its --endtime, so that time is left out.", d.written(until))
	default:
		h.warn("no job comes in the last %.1f days, from %s; if those are after sacct's --endtime, the cluster "+
			"seems emptier than it was: add --truncate", tail.days(), d.written(tail.from))
	}
	d.records = clip(d.records, since, until)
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

func (d *dump) written(at int64) string {
	return time.Unix(at, 0).In(d.clock.zone()).Format("2006-01-02 15:04")
}

// thinMargins returns the time before the first end and the time after the last arrival, each only if
// the cluster seems emptier then than in between. sacct lists every job that ends after its --starttime
// and comes before its --endtime, so only the time in between is sure to have all its jobs.
func thinMargins(runs []record) (leadIn, tail period) {
	whole := period{runs[0].eligible, runs[0].finish()}
	covered := period{runs[0].finish(), runs[0].eligible}
	for i := range runs {
		r := &runs[i]
		whole = period{min(whole.from, r.eligible), max(whole.to, r.finish())}
		covered = period{min(covered.from, r.finish()), max(covered.to, r.eligible)}
	}
	if covered.seconds() <= 0 {
		return period{}, period{}
	}
	shortest := int64(day / 2)
	if len(runs) >= manyJobs {
		shortest = hour
	}
	usualCores := coreSeconds(runs, covered) / float64(covered.seconds())
	ifThin := func(margin period) period {
		shortfall := usualCores*float64(margin.seconds()) - coreSeconds(runs, margin)
		if margin.seconds() > shortest && shortfall > leastShortfall*usualCores*float64(whole.seconds()) {
			return margin
		}
		return period{}
	}
	return ifThin(period{whole.from, covered.from}), ifThin(period{covered.to, whole.to})
}

// coreSeconds returns the work that was done in a period. A run whose cores are not known counts its nodes.
func coreSeconds(runs []record, in period) (sum float64) {
	for i := range runs {
		r := &runs[i]
		seconds := min(r.start+int64(r.runtime), in.to) - max(r.start, in.from)
		sum += float64(max(seconds, 0)) * float64(cmp.Or(r.cores, r.nodes))
	}
	return sum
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
