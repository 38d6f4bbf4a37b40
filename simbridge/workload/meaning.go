package workload

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

const (
	// Series that only grow may be counters from minRise samples on. Where their values could be
	// loads, it takes longRise samples for a warning.
	minRise  = 3
	longRise = 12

	// The highest samples that are not suspect: a task may want twice its reservation.
	likelyPercent = 200
	likelyCores   = 1024
)

// checkMeaning looks for samples that are not what their unit says: counters instead of their rates,
// and fractions instead of percentages or the reverse.
func (g *gatherer) checkMeaning(path string, tasks []*usage) error {
	top := tasks[0]
	highest := top.highest()
	for _, u := range tasks {
		u.sort()
		if u.highest() > highest {
			top = u
			highest = u.highest()
		}
	}
	name := humantext.Quote(top.Name)
	isSuspect := top.scale == inPercent && highest > likelyPercent || top.scale == inCores && highest > likelyCores
	onlyGrow := len(top.points) >= minRise && top.grows() &&
		!slices.ContainsFunc(tasks, func(u *usage) bool { return len(u.points) >= minRise && !u.grows() })
	const counter = "the samples only grow, as those of a counter do; for CPU load, query its rate()"
	switch {
	case onlyGrow && isSuspect:
		return fmt.Errorf("%s: %s", path, counter)
	case onlyGrow && len(top.points) >= longRise:
		g.load.warn(path, counter)
	}
	switch {
	case !top.unitIsOption:
	case g.unit == "fraction" && highest > likelyPercent:
		return fmt.Errorf("%s: %s reaches %v, so its samples are no fractions; give --unit percent or cores",
			path, name, float64(highest)/100)
	case g.unit == "%" && highest > 0 && highest <= 1:
		g.load.warn(path, "no sample is above 1 %%; if a busy one would have 1, give --unit fraction")
	}
	return nil
}

// grows reports whether a sorted series rises at nine steps in ten, and falls only to start again.
func (u *usage) grows() bool {
	rises := 0
	for i, p := range u.points[1:] {
		switch before := u.points[i].demand; {
		case p.demand > before:
			rises++
		case p.demand < before && p.demand > before/2:
			return false
		}
	}
	return 10*rises >= 9*(len(u.points)-1)
}
