package estimate

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/site"
)

// Verdict sums an estimate up.
type Verdict string

// The verdicts.
const (
	Saves   Verdict = "saves"
	Little  Verdict = "little"
	Nothing Verdict = "nothing"
	// Unclaimed is for a run that left work undone. Its saving is given as 0.
	Unclaimed Verdict = "unclaimed"
)

const (
	// Below these percentages of the baseline, a saving is nothing or little.
	nothingPercent, littlePercent = 0.5, 5
	// maxUndonePercent is how much more of the work than the baseline a run may leave undone, and still save.
	maxUndonePercent = 5
	// A run with unlikePercent of the work undone is no picture of the real cluster, whatever the baseline did.
	unlikePercent = 25
	// soundDays of history have each day of the week twice.
	soundDays = 14
	// A range is wide if its ends differ by this factor.
	wideRange = 3
	// A rival that saves this share of what the loop does is as good.
	asGoodShare = 0.98
)

// undonePercent returns the share of the work that a run did not do. A job that is unfinished when the
// baseline ends too is only still running.
func (b *baseline) undonePercent(run *simulation.Result) float64 {
	f := run.Figures
	lostJobs := f["rejected"]
	if run.Length > b.length() {
		lostJobs += f["unfinished"]
	}
	allJobs := f["jobs"] + f["unfinished"] + f["rejected"]
	return max(f[keyUnserved], percent(f["never_bound"], f["pods"]), percent(lostJobs, allJobs))
}

// leftUndone reports whether a run owes its saving to work that it did not do.
func (b *baseline) leftUndone(run *simulation.Result) bool {
	return isUndone(b.undonePercent(run), b.undonePercent(b.alwaysOn))
}

func isUndone(percent, percentAnyway float64) bool {
	return percent-percentAnyway > maxUndonePercent || percent > unlikePercent
}

func (e *Estimate) judge(studies []*study) {
	var undone, undoneByRival, undoneAnyway float64
	for _, s := range studies {
		share := float64(s.length()) / float64(day) / e.Days
		undone += share * s.undonePercent(s.ours.result)
		undoneByRival += share * s.undonePercent(s.rival.result)
		undoneAnyway += share * s.undonePercent(s.alwaysOn)
		e.caution(s.scenario.Warnings...)
		e.caution(s.ours.result.Warnings...)
	}
	switch {
	case isUndone(undone, undoneAnyway):
		e.claimNothing()
		e.caution(fmt.Sprintf("In the simulation %.0f %% of the work was not done, against %.0f %% with every "+
			"host on. Check that the hosts are those that ran it.", undone, undoneAnyway))
	case e.SavedPercent < nothingPercent:
		e.Verdict = Nothing
	case e.SavedPercent < littlePercent:
		e.Verdict = Little
	default:
		e.Verdict = Saves
	}
	if e.Verdict != Unclaimed && undoneAnyway >= 1 {
		e.caution(fmt.Sprintf("Even with every host on, %.0f %% of the work does not fit the simulated cluster. "+
			"Check that the hosts are those that ran it.", undoneAnyway))
	}
	if isUndone(undoneByRival, undoneAnyway) {
		simple := &e.Runs[rival]
		simple.claimNothing()
		e.caution(fmt.Sprintf("The simple alternative, %s, left %.0f %% of the work undone, so it is given no saving.",
			simple.Name, undoneByRival))
	}
	e.doubtCluster(studies[0])
	e.addCautions()
	e.addAssumptions()
}

// doubtCluster says what the files left open about the hosts, where that moves the answer much.
func (e *Estimate) doubtCluster(s *study) {
	if s.scenario.Sized {
		hosts := float64(e.Hosts)
		e.caution(fmt.Sprintf("No file describes the hosts, so even their number is a guess. The range covers "+
			"%.0f to %.0f of them, and a larger cluster has more to save. Give yours with --cluster.",
			hosts*(1-e.profile.fewerHosts), hosts*(1+e.profile.moreHosts)))
	}
	if s.timeout != nil {
		e.caution("The cluster already powers idle hosts down. No file says when, so it is taken to have run " +
			"under an idle timeout of 15 minutes (5 to 60), and the saving is what mapek adds to that.")
	}
	if (e.Verdict == Saves || e.Verdict == Little) && s.powerIsGuess() && !e.recorded {
		e.caution("The range is wide because the hosts' power is a guess. One reading of an idle host, " +
			"given with --idle-watts, narrows it.")
	}
}

func (r *Run) claimNothing() { r.SavedKWh, r.SavedPercent = 0, 0 }

func (e *Estimate) claimNothing() {
	e.Verdict = Unclaimed
	e.Runs[ours].claimNothing()
	e.SavedKWh, e.SavedKWhLow, e.SavedKWhHigh, e.SavedPercent = 0, 0, 0, 0
	for _, yearly := range []*Range{&e.Yearly.KWh, &e.Yearly.Money, &e.Yearly.CO2} {
		*yearly = Range{Baseline: yearly.Baseline}
	}
}

func (e *Estimate) caution(sentences ...string) {
	for _, sentence := range sentences {
		if !slices.Contains(e.Cautions, sentence) {
			e.Cautions = append(e.Cautions, sentence)
		}
	}
}

func (e *Estimate) addCautions() {
	switch {
	case e.moment:
		e.caution("The files show one moment, so the yearly figures are shaky: they hold only if the cluster is " +
			"always as full as it was then. Give it over time, with --kubernetes --prometheus URL.")
	case e.Days < soundDays:
		e.caution(fmt.Sprintf("The history is only %s long, so the yearly figures are shaky. "+
			"Give %d days or more.", spellDays(e.Days), soundDays))
	}
	if e.AlreadySavedKWh > 0 {
		e.caution(fmt.Sprintf("Hosts that were off or down already saved %s kWh in this time. "+
			"That is not counted as a saving here.", rough(e.AlreadySavedKWh)))
	}
	simple := e.Runs[rival]
	if e.Verdict != Unclaimed && simple.SavedPercent >= nothingPercent && simple.SavedKWh >= asGoodShare*e.SavedKWh {
		howMuch := "about as much"
		if asGoodShare*simple.SavedKWh > e.SavedKWh {
			howMuch = "more"
		}
		e.caution(fmt.Sprintf("The simple alternative, %s, saves %s here (%s %%), so choose by the cost in service.",
			simple.Name, howMuch, onePlace(simple.SavedPercent)))
	}
}

// addAssumptions adds those that every estimate makes.
func (e *Estimate) addAssumptions() {
	if e.parts > 1 {
		e.assume(site.Assumption(fmt.Sprintf("The recording has %d stretches of an hour or more without a silence "+
			"or an action. Each is simulated apart, and the rest is left out.", e.parts)))
	}
	e.assume(
		"Each host was on whenever the history does not say otherwise. If more were off, the saving is smaller.",
		site.Assumption("mapek runs its default strategy "+e.Limits.Describe()+", from a start with every host on. "+
			"It may switch any host that the history does not mark as one to keep."),
		site.Assumption("The simple alternative runs "+e.rivalLimits.Describe()+"."),
		"A year is like this history. Only the hosts count: cooling, network and storage are left out.",
	)
	if e.profile == tasksProfile {
		e.assume("The load can move between hosts, as virtual machines do. Load that is tied to its host saves less.")
	}
}
