package simulation_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/tariff"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

// kilowatt is a cluster whose one host draws 1 kW whatever it does.
const kilowatt = "types: {a: {cores: 8, core_mips: 1000, watts: [1000, 1000]}}\nhosts: [{prefix: h, count: 1, types: [a]}]"

func simulate(t *testing.T, workload, rules string, settings simulation.Settings) (*simulation.Result, string) {
	t.Helper()
	scenario, err := simulation.Load(workload, settings)
	require.NoError(t, err)
	strategy, err := scenario.Kind.Choose("", rules)
	require.NoError(t, err)
	run, err := scenario.Prepare(strategy, nil)
	require.NoError(t, err)
	result, err := run.Finish(t.Context(), nil)
	require.NoError(t, err)
	summary, err := scenario.Kind.Summary(result)
	require.NoError(t, err)
	return result, summary
}

// Each workload keeps 1 kW busy from 14:00 to 16:00 UTC, and only those hours cost anything.
func TestEveryKindOfWorkloadIsPricedAtItsOwnTime(t *testing.T) {
	const card = "fpga: {nodes: [{prefix: f, areas: [10], idle_watts: 1000, watts_per_area: 0, reconfigure_watts: 0}], " +
		"configurations: {c: {area: 5, load_s: 0}}}"
	for _, c := range []struct{ name, text, cluster string }{
		{"usage.csv", "time,task,cpu\n2027-06-01 14:00,a,40\n2027-06-01 15:00,a,40\n", kilowatt},
		{"jobs.csv", "arrival,runtime\n2027-06-01 14:00,2h\n", kilowatt},
		{"log.swf", "; UnixStartTime: 1811854800\n1 3600 0 7200 8 -1 -1 8 9000 -1 1 1 1 1 1 1 -1 -1\n", kilowatt},
		{"fpga.csv", "arrival,duration,configuration\n2027-06-01 14:00,2h,c\n", card},
	} {
		for _, prices := range []string{
			"time,price\n00:00,0\n14:00,3\n15:00,4\n16:00,0\n",
			"time (CET),price\n2027-05-30 00:00,0\n2027-06-01 16:00,3\n2027-06-01 17:00,4\n2027-06-01 18:00,0\n",
		} {
			result, _ := simulate(t, write(t, c.name, c.text), "", simulation.Settings{
				Cluster: write(t, "cluster.yaml", c.cluster), Tariff: tariff.Source{Paths: []string{write(t, "prices.csv", prices)}},
			})
			assert.InDelta(t, 7, result.Figures["cost"], 1e-3, "%s under %s", c.name, prices)
			assert.Empty(t, result.Warnings)
		}
	}
}

func TestTheExampleIsPricedByItsTimeOfDay(t *testing.T) {
	examples := filepath.Join(testenv.Root(), "examples", "workloads")
	result, _ := simulate(t, filepath.Join(examples, "usage.csv"), "", simulation.Settings{
		Cluster: write(t, "cluster.yaml", kilowatt), Tariff: tariff.Source{Paths: []string{filepath.Join(examples, "prices.csv")}},
	})
	assert.InDelta(t, 0.31+0.19/2, result.Figures["cost"], 1e-9) // from 09:00 to 10:30
}

func TestColumnsAreChosenInTheFileThatHasThem(t *testing.T) {
	settings := simulation.Settings{
		Cluster: write(t, "cluster.yaml", kilowatt), Tariff: tariff.Source{Paths: []string{write(t, "prices.csv", "valid,spot\n0,200\n1h,400\n")}, PricePer: "MWh"},
		Unit: "cores", Columns: []string{"time=t", "time=valid", "task=box", "cpu=mean", "price=spot"},
	}
	workload := write(t, "usage.csv", "t,box,mean\n0,a,2\n3600,a,2\n")
	result, _ := simulate(t, workload, "", settings)
	assert.InDelta(t, 0.6, result.Figures["cost"], 1e-9)

	for column, message := range map[string]string{
		"cores=wide": `no column "wide" (from --column cores)`,
		"cpus=mean":  `no role "cpus" (try "cpu")`,
		"mean":       "write ROLE=HEADER",
		"cpu=box":    `gives the role cpu to both "box" and "mean"`,
	} {
		wrong := settings
		wrong.Columns = append([]string{column}, settings.Columns...)
		_, err := simulation.Load(workload, wrong)
		require.ErrorContains(t, err, message)
	}
}

func TestNoSavingIsClaimedForWorkThatWasNotDone(t *testing.T) {
	settings := simulation.Settings{Cluster: write(t, "cluster.yaml", kilowatt), Tasks: 3, Seed: 1}
	rules := write(t, "rules.yaml", "version: 1\nsymptoms: [{name: hot, on: mapek.load, when: data.percent > 95}]\n")
	result, summary := simulate(t, "generated", rules, settings)
	assert.NotContains(t, summary, "saved")
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "these rules place no task")
	assert.Contains(t, result.Warnings[0], "include: [energy]")

	_, summary = simulate(t, "generated", "", settings)
	assert.Contains(t, summary, `against "all hosts always on"`)

	// First fit finds no room for the second reservation, where the baseline serves both tasks.
	workload := write(t, "usage.csv", "time,task,cpu,cores\n0,a,10,6\n600,a,10,6\n0,b,10,6\n600,b,10,6\n")
	_, summary = simulate(t, workload, write(t, "rules.yaml", "version: 1\ninclude: [first-fit]\n"), settings)
	assert.Contains(t, summary, "nothing is claimed")
}

func TestACalendarSeesTheWorkloadsOwnTime(t *testing.T) {
	afternoons := knowledge.Window{Name: "Saturday", Zone: "UTC", Days: []time.Weekday{time.Saturday}, From: 14 * 60, To: 17 * 60}
	settings := simulation.Settings{
		Cluster: write(t, "cluster.yaml", strings.Replace(kilowatt, "count: 1", "count: 2", 1)),
		Tariff:  tariff.Source{Paths: []string{write(t, "prices.csv", "time,price\n00:00,3\n15:00,4\n")}},
		Limits: simulation.Limits{
			Source: simulation.ConfigLimits,
			Safety: knowledge.Safety{Calendar: []knowledge.Window{afternoons}},
		},
	}
	// The spare host is switched off on the Friday, and kept on while the window is open.
	for date, want := range map[string]float64{"2027-06-04": 7, "2027-06-05": 14} {
		workload := write(t, "usage.csv", "time,task,cpu\n"+date+" 14:00,a,40\n"+date+" 15:00,a,40\n")
		result, _ := simulate(t, workload, write(t, "rules.yaml", "version: 1\ninclude: [first-fit]\n"), settings)
		assert.InDelta(t, want, result.Figures["cost"], 1e-3, date)
	}
}

func TestRulesThatReadTheClockSeeTheWorkloadsOwnTime(t *testing.T) {
	settings := simulation.Settings{
		Cluster: write(t, "cluster.yaml", strings.Replace(kilowatt, "count: 1", "count: 2", 1)),
		Tariff:  tariff.Source{Paths: []string{write(t, "prices.csv", "time,price\n00:00,3\n15:00,4\n")}},
	}
	rules := write(t, "rules.yaml", `
include: [first-fit]
symptoms:
  - {name: up, on: mapek.host, when: data.state == "on" && weekday("UTC") == 6 && hour("Europe/Paris") == 16}
`)
	for date, want := range map[string]bool{"2027-06-04": false, "2027-06-05": true} {
		workload := write(t, "usage.csv", "time,task,cpu\n"+date+" 14:00,a,40\n"+date+" 15:00,a,40\n")
		scenario, err := simulation.Load(workload, settings)
		require.NoError(t, err)
		strategy, err := scenario.Kind.Choose("", rules)
		require.NoError(t, err)
		run, err := scenario.Prepare(strategy, nil)
		require.NoError(t, err)
		fired := false
		result, err := run.Finish(t.Context(), func(record knowledge.Record) error {
			symptom, ok := record.Body.(*knowledge.Symptom)
			fired = fired || ok && symptom.Name == "up"
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, want, fired, date)
		assert.InDelta(t, 7, result.Figures["cost"], 1e-3, date)
	}
}

func TestAFileNamedLikeAnInventedWorkloadIsAmbiguous(t *testing.T) {
	t.Chdir(filepath.Dir(write(t, "generated", "")))
	_, err := simulation.Load("generated", simulation.Settings{Tasks: 1})
	assert.ErrorContains(t, err, "write ./generated for the path")
}

func TestBatchJobsInJSONAreToldWhichFormatsAreRead(t *testing.T) {
	_, err := simulation.Load(write(t, "jobs.json", `{"jobs": [{"id": "a", "res": 2}]}`), simulation.Settings{})
	assert.ErrorContains(t, err, "Standard Workload Format")
}
