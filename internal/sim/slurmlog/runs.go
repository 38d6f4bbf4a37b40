package slurmlog

import (
	"cmp"
	"slices"
	"time"
)

// runawayAfter is how far past its time limit a job with no end is taken to be a stale record.
const runawayAfter = day

// tally counts the records that did not become jobs as they stood.
type tally struct{ skipped, running, runaway int }

// settle turns the records into runs, each of which held its cores once, and drops the rest.
func (d *dump) settle() (counts tally) {
	for i := range d.records {
		if r := &d.records[i]; r.runtime == unknown {
			r.runtime = int32(min(max(d.latest-r.start-int64(r.suspended), 0), maxSeconds))
		}
	}
	if zone := d.clock.summerTime(); zone != nil {
		d.undoSummerTime(zone)
	}
	d.mergeRepeats()
	d.records = slices.DeleteFunc(d.records, func(r record) bool {
		if r.runtime <= 0 || r.cores == 0 && r.nodes == 0 {
			counts.skipped++
			return true
		}
		return false
	})
	for i := range d.records {
		r := &d.records[i]
		switch {
		case r.end != 0:
		case r.limit > 0 && r.runtime-r.limit > runawayAfter:
			r.runtime = r.limit
			counts.runaway++
		default:
			counts.running++
		}
		// A job waits for nodes from when it may run, which a dependency or a begin time puts off.
		r.eligible = cmp.Or(max(r.submit, min(r.eligible, r.start)), r.start)
	}
	return counts
}

// undoSummerTime puts all times on the clock of the first record.
func (d *dump) undoSummerTime(zone *time.Location) {
	first := d.latest
	for i := range d.records {
		first = min(first, cmp.Or(d.records[i].submit, d.records[i].start, first))
	}
	offset := first - instant(first, zone, 0)
	// Clocks change on the hour, so one look-up serves all the times in an hour.
	shifts := map[int64][2]int64{}
	correct := func(at *int64, notBefore int64) {
		if *at == 0 {
			return
		}
		top := *at - *at%hour
		both, known := shifts[top]
		if !known {
			both = [2]int64{instant(top, zone, 0) + offset - top, instant(top, zone, 1<<62) + offset - top}
			shifts[top] = both
		}
		if *at+both[0] < notBefore {
			*at += both[1]
		} else {
			*at += both[0]
		}
	}
	for i := range d.records {
		r := &d.records[i]
		correct(&r.submit, 0)
		correct(&r.eligible, r.submit)
		correct(&r.end, 0)
		correct(&r.start, max(r.eligible, r.submit, r.end-int64(r.runtime)-int64(r.suspended)))
		if r.end != 0 {
			r.end = r.finish()
		}
	}
}

// mergeRepeats leaves one record for each time that a job held cores. Slurm tells the records of
// one job apart by their Submit, which a requeue and a resize both reset.
func (d *dump) mergeRepeats() {
	slices.SortFunc(d.records, func(a, b record) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Or(cmp.Compare(a.submit, b.submit), cmp.Compare(a.start, b.start), cmp.Compare(a.order, b.order))
	})
	kept := d.records[:0]
	for _, next := range d.records {
		if len(kept) == 0 || !kept[len(kept)-1].absorb(&next) {
			kept = append(kept, next)
		}
	}
	d.records = kept
}

// absorb reports whether the next record tells of the same run, as in dumps that overlap, and then
// joins the two. Otherwise it takes from the next whatever this one has counted.
func (r *record) absorb(next *record) bool {
	if r.id != next.id {
		return false
	}
	if r.submit != next.submit {
		// After a resize, sacct counts Start and Elapsed from when the job first started.
		if counted := min(r.finish(), next.submit) - next.start; r.runtime > 0 && next.runtime > 0 && counted > 0 {
			next.start += counted
			next.runtime = int32(max(int64(next.runtime)-counted, 0))
		}
		return false
	}
	order := min(r.order, next.order)
	switch {
	case next.runtime == 0:
	case r.runtime == 0, next.start == r.start && next.runtime >= r.runtime:
		*r = *next
	case next.start > r.finish(), next.start == r.finish() && next.cores != r.cores:
		return false
	case next.finish() > r.finish(): // --truncate has cut it into pieces
		r.runtime = int32(min(int64(r.runtime)+next.finish()-r.finish(), maxSeconds))
		r.end = next.end
	}
	r.order = order
	return true
}

// inUse returns the most of something that some runs held at once. It passes over the highest peaks,
// up to a share of the busy time, since suspended jobs and clocks that go back make false ones.
func inUse(runs []record, amount func(*record) int32, passOver float64) int {
	type change struct{ at, by int64 }
	changes := make([]change, 0, 2*len(runs))
	var widest int64
	for i := range runs {
		r := &runs[i]
		if held := int64(amount(r)); held > 0 {
			changes = append(changes, change{r.start, held}, change{r.start + int64(r.runtime), -held})
			widest = max(widest, held)
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	secondsAt := map[int64]int64{}
	var levels []int64
	var level, busy int64
	for i := 0; i+1 < len(changes); i++ {
		level += changes[i].by
		if length := changes[i+1].at - changes[i].at; length > 0 && level > 0 {
			if secondsAt[level] == 0 {
				levels = append(levels, level)
			}
			secondsAt[level] += length
			busy += length
		}
	}
	slices.Sort(levels)
	spare := int64(passOver * float64(busy))
	for _, level := range slices.Backward(levels) {
		spare -= secondsAt[level]
		if spare < 0 {
			return int(max(level, widest))
		}
	}
	return int(widest)
}

func coresOf(r *record) int32 { return r.cores }
