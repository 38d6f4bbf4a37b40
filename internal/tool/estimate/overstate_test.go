package estimate

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// sacct writes jobs of 16 CPUs, each given as the hour in which it starts and the hours that it runs.
func sacct(t *testing.T, jobs ...[2]int) string {
	var text strings.Builder
	text.WriteString("JobID|Submit|Start|ElapsedRaw|NCPUS|NNodes\n")
	for i, job := range jobs {
		start := began.Add(time.Duration(job[0]) * time.Hour).Format("2006-01-02T15:04:05")
		fmt.Fprintf(&text, "%d|%s|%[2]s|%d|16|1\n", i+1, start, 3600*job[1])
	}
	return write(t, "sacct.txt", text.String())
}

// shifts returns jobs of 6 hours, of which some start together at a fixed pace for four days.
func shifts(together, everyHours int) (jobs [][2]int) {
	for hour := 0; hour < 96; hour += everyHours {
		for range together {
			jobs = append(jobs, [2]int{hour, 6})
		}
	}
	return jobs
}

func TestAFullClusterHasNothingToSaveWhateverJobsReachPastItsDump(t *testing.T) {
	for name, long := range map[string][2]int{"from before": {-72, 168}, "to after": {0, 200}, "both": {-20, 140}} {
		e := estimate(t, load(t, sacct(t, append(shifts(3, 6), long)...), fourHosts))
		assert.Equal(t, Nothing, e.Verdict, name)
		assert.InDelta(t, 4, e.Days, 0.51, name)
		assert.Contains(t, fmt.Sprint(e.Assumptions), "so that time is left out", name)
	}
}

func TestOnlyWhatMapekAddsIsClaimedWhereSlurmPowersNodesDown(t *testing.T) {
	jobs := sacct(t, shifts(4, 24)...)
	withStates := func(states ...string) *Estimate {
		var nodes strings.Builder
		for i, state := range states {
			fmt.Fprintf(&nodes, "NodeName=n%d CPUTot=16 State=%s Partitions=main\n", i, state)
		}
		return estimate(t, load(t, jobs, "", write(t, "nodes.txt", nodes.String())))
	}
	const off, cloud = "IDLE+POWERED_DOWN", "IDLE+CLOUD+POWERED_DOWN"
	alwaysOn := withStates("IDLE", "IDLE", "IDLE", "IDLE")
	e := withStates("ALLOCATED", "IDLE", off, off)
	assert.InDelta(t, alwaysOn.Runs[rival].EnergyKWh, e.BaselineKWh, 1e-3)
	assert.InDelta(t, alwaysOn.Runs[rival].SavedKWh, e.AlreadySavedKWh, 1e-3)
	assert.Less(t, e.SavedKWhHigh, alwaysOn.SavedKWh/4)
	assert.Less(t, e.SavedKWhLow, e.SavedKWh)
	assert.InDelta(t, e.SavedKWh, e.Goals[1].SavedKWh, 1e-3)
	assert.Contains(t, fmt.Sprint(e.Cautions), "already powers idle hosts down")

	assert.Equal(t, Saves, withStates("IDLE", "IDLE", "IDLE", off).Verdict)
	assert.Equal(t, Saves, withStates("MIXED", "MIXED", "MIXED", "IDLE", cloud, cloud).Verdict)
}

func TestTheRangeCoversAGuessAtTheHosts(t *testing.T) {
	jobs := sacct(t, shifts(4, 24)...)
	guessed := estimate(t, load(t, jobs, ""))
	assert.Contains(t, fmt.Sprint(guessed.Cautions), "covers 4 to 5 of them")
	five := estimate(t, load(t, jobs, "", write(t, "sinfo.txt", "NODELIST CPUS\nn[1-5] 16\n")))
	assert.InEpsilon(t, five.SavedKWhHigh, guessed.SavedKWhHigh, 0.02)

	log := batchLog(t)
	guessed = estimate(t, load(t, log, ""))
	larger := estimate(t, load(t, log, "", write(t, "sinfo.txt", "NODELIST CPUS S:C:T\nn[1-2] 32 2:16:1\n")))
	assert.Less(t, guessed.SavedKWhLow, larger.SavedKWhLow)
}

func TestABusyHistoryBeginsWithItsDemandServed(t *testing.T) {
	var usage strings.Builder
	usage.WriteString("time,task,cpu_percent,cores\n")
	for step := range 12 {
		for task := range 16 {
			fmt.Fprintf(&usage, "%d,vm%d,90,4\n", 300*step, task)
		}
	}
	e := estimate(t, load(t, write(t, "usage.csv", usage.String()), fourHosts))
	assert.Equal(t, Nothing, e.Verdict)
	for _, run := range e.Runs {
		assert.Zero(t, run.Service[keyUnserved], run.Name)
	}
}

func TestARunThatAloneLeavesWorkUndoneGetsNoSaving(t *testing.T) {
	parts := load(t, pods(t, 8, "p", "1", "true"), fourHosts+"\nscheduler: kubernetes")
	for _, place := range []int{ours, rival} {
		studies, err := studyAll(t.Context(), parts, podsProfile, ignoreProgress)
		require.NoError(t, err)
		runs := map[int]*trial{ours: studies[0].ours, rival: studies[0].rival}
		runs[place].result.Figures["never_bound"] = 1
		e := &Estimate{profile: podsProfile}
		e.addUp(studies)
		require.Positive(t, e.Runs[place].SavedKWh)
		e.judge(studies)
		assert.Zero(t, e.Runs[place].SavedKWh)
		assert.Positive(t, e.Runs[ours+rival-place].SavedKWh)
		assert.Equal(t, place == ours, e.Verdict == Unclaimed && e.Yearly.Money.High == 0)
	}
}

func TestEventsAreToldFromARecording(t *testing.T) {
	events := write(t, "events.jsonl", `{"specversion":"1.0","type":"mapek.host","subject":"n1"}`)
	_, err := Load(t.Context(), []string{events}, simulation.Settings{})
	assert.ErrorContains(t, err, "holds events, which are for mapek replay")
}

func TestTheRangeOfMoneyIsAtThePriceOfTheHoursSaved(t *testing.T) {
	var settings simulation.Settings
	settings.Tariff.Paths = []string{write(t, "prices.csv", "time,price\n00:00,0.3\n06:00,0.01\n")}
	parts, err := Load(t.Context(), []string{sacct(t, shifts(4, 24)...)}, settings)
	require.NoError(t, err)
	yearly := estimate(t, parts).Yearly
	assert.InEpsilon(t, yearly.KWh.Low/yearly.KWh.Saved, yearly.Money.Low/yearly.Money.Saved, 1e-3)
	assert.Less(t, yearly.Money.High, 0.02*yearly.KWh.High)
}

func TestAPipeIsReadLikeAFile(t *testing.T) {
	path := sacct(t, shifts(4, 24)...)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	out, in, err := os.Pipe()
	require.NoError(t, err)
	defer out.Close() //nolint:errcheck // only read
	_, err = in.Write(text)
	require.NoError(t, errors.Join(err, in.Close()))
	pipe := fmt.Sprint("/dev/fd/", out.Fd())
	piped := load(t, pipe, "")[0]
	assert.Equal(t, pipe, piped.Workload)
	assert.Equal(t, load(t, path, "")[0].Hosts, piped.Hosts)
}
