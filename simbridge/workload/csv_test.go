package workload

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

func parse(text string) (*Workload, error) {
	return parseCSV("w.csv", strings.NewReader(text), Options{})
}

func mustParse(t *testing.T, text string) *Workload {
	t.Helper()
	load, err := parse(text)
	require.NoError(t, err, text)
	return load
}

var usageSavedByPeople = []string{
	"time,task,cpu\n0,a,12.5\n60,a,20\n120,a,30\n60,b,50\n",
	"Export\n\nVM;Timestamp;CPU (%)\r\nb;05.03.2026 10:01;50\r\na;05.03.2026 10:02;30\r\na;05.03.2026 10:00;12,5\r\na;05.03.2026 10:01;20\r\n",
	"date,time,pod,cpu_mips,reserved_mips\n2026-03-05,23:59,a,125,1000\n2026-03-06,00:00,a,200,\n2026-03-06,00:01,a,300,\n2026-03-06,00:00,b,500,1000\n",
	"\ufefftime\tb\ta\n12:59 PM\t\t12.5%\n1:00 PM\t50 %\t20%\n1:01 PM\tNaN\t30%\n",
	"Time (min),a (%),b_percent\n0,12.5,\n1,20,50\n2,30,\n",
	"timestamp,a,b\nms,%,%\n1772704800000,12.5,\n1772704860200,20,50\n1772704919900,30,\n",
}

func TestUsageAsPeopleExportItReadsAlike(t *testing.T) {
	reserved := knowledge.Reservation{MIPS: 1000, Cores: 1, Memory: 1024}
	want := &Workload{Interval: time.Minute, Duration: 3 * time.Minute, Tasks: []Task{
		{Name: "a", Reservation: reserved, Demand: []knowledge.MIPS{125, 200, 300}},
		{Name: "b", Reservation: reserved, Demand: []knowledge.MIPS{500}, Arrival: time.Minute, End: 2 * time.Minute},
	}}
	for _, text := range usageSavedByPeople {
		load := mustParse(t, text)
		load.Origin = Origin{}
		assert.Equal(t, want, load, text)
	}
}

func TestOptionalColumnsDescribeATask(t *testing.T) {
	load := mustParse(t, "time,task,cpu,cores,Memory (GB),labels,owner\n0,a,50,4,1536 MB,disk=ssd tier=web,x\n300,a,10,,,,x\n")
	assert.Equal(t, Task{
		Name: "a", Reservation: knowledge.Reservation{MIPS: 4000, Cores: 4, Memory: 1536},
		Labels: map[string]string{"disk": "ssd", "tier": "web"}, Demand: []knowledge.MIPS{2000, 400},
	}, load.Tasks[0])
	assert.Equal(t, []string{`w.csv: columns that are not read: "owner"`}, load.Warnings)

	load = mustParse(t, "time,a [MHz]\n0,2500\n300,10\n")
	assert.Equal(t, knowledge.Reservation{MIPS: 2500, Cores: 3, Memory: 1024}, load.Tasks[0].Reservation)
}

func TestWhatMayBeASlipIsWarnedOf(t *testing.T) {
	load := mustParse(t, "time,a (%),Remarks\n0,5,checked\n300,6,\n")
	assert.Len(t, load.Tasks, 1)
	assert.Contains(t, load.Warnings, `w.csv:2: column "Remarks": "checked" is not a number, so the column is not read`)

	load = mustParse(t, "arrival,runtime,cores\n0,60,4\n5,60,n/a\n")
	assert.Equal(t, []string{"w.csv: jobs with no figure for their size get one core (1)"}, load.Warnings)

	load = mustParse(t, "time,task,cpu\n0,Web,5\n300,web,6\n600,web,6\n")
	assert.Equal(t, []string{`w.csv: "Web" and "web" are read as two tasks`}, load.Warnings)
}

var jobsSavedByPeople = []string{
	"arrival,runtime,size,may_wait\n28800,5400,2,7200\n",
	"Submit Time;Duration;CPUs;May wait\n2026-03-05 08:00;1:30:00;2;2 h\n",
	"job,arrival,runtime_min,mips,may_wait (h),cpu_bound\njob1,08:00,90,2000,2,100%\n",
	"arrival,runtime,cores,may_wait\n8h,1h 30min,2,0-02:00:00\n",
}

func TestJobsAsPeopleListThemReadAlike(t *testing.T) {
	want := &Workload{Interval: 5 * time.Minute, Duration: 12*time.Hour + 30*time.Minute, Tasks: []Task{{
		Name: "job1", Reservation: knowledge.Reservation{MIPS: 2000, Cores: 2, Memory: 1024}, Arrival: 8 * time.Hour,
		Demand: []knowledge.MIPS{2000}, Job: &Job{Work: 2000 * 5400, CPUBound: 1, MayWait: 2 * time.Hour},
	}}}
	for _, text := range jobsSavedByPeople {
		load := mustParse(t, text)
		load.Origin = Origin{}
		assert.Equal(t, want, load, text)
	}
}

func TestDemandReadsAlikeInEveryUnit(t *testing.T) {
	want := mustParse(t, "time,task,cpu_mips\n0,a,2000\n60,a,500\n")
	for text, options := range map[string]Options{
		"time,a (cores)\n0,2\n60,0.5\n":                 {},
		"time,a_millicores\n0,2000\n60,500\n":           {},
		"time,a\ns,GHz\n0,2\n60,0.5\n":                  {},
		"time,pod,cpu_cores\n0,a,2\n60,a,0.5\n":         {},
		"time,pod,CPU(cores)\n0,a,2\n60,a,500m\n":       {},
		"time,pod,cpu,cpu_cores\n0,a,100,2\n60,a,25,\n": {},
		"time,pod,value\n0,a,2\n60,a,500m\n":            {Unit: "cores"},
		"time,pod,cpu\n0,a,2000\n60,a,500\n":            {Unit: "MIPS"},
		"t,box,mean\n0,a,2000\n60,a,500\n": {
			Unit: "millicores", Columns: map[string]string{"time": "t", "task": "box", "cpu": "mean"},
		},
	} {
		load, err := parseCSV("w.csv", strings.NewReader(text), options)
		require.NoError(t, err, text)
		assert.Equal(t, want, load, text)
	}
}

func TestTotalsAreNoTasks(t *testing.T) {
	want := mustParse(t, "time,a %,b %\n0,10,20\n60,30,40\n").Tasks
	for _, text := range []string{
		"time,a %,b %\n0,10,20\n60,30,40\nTotal,40,60\nAverage,20,30\n",
		"time,a %,b %,Total\n0,10,20,30\n60,30,40,70\n",
		"task,time,cpu\na,0,10\na,60,30\nb,0,20\nb,60,40\nSum:,120,100\n,,\n",
	} {
		load := mustParse(t, text)
		assert.Equal(t, want, load.Tasks, text)
		assert.Len(t, load.Warnings, 1, text)
	}
	assert.Len(t, mustParse(t, "task,time,cpu\ntotal,0,10\ntotal,60,30\n").Tasks[0].Demand, 2)
}

func TestSlurmsAccountingCountsEachJobThatRanOnce(t *testing.T) {
	load := mustParse(t, "JobID,JobName,Submit,Elapsed,NCPUS\n"+
		"7,sim,2027-05-03T10:00:00,00:30:00,16\n7.batch,batch,2027-05-03T10:00:02,00:30:00,16\n"+
		"8,sim,2027-05-03T10:05:00,00:00:00,0\n9_1,sim,2027-05-03T10:06:00,1-00:00:00,2\n")
	require.Len(t, load.Tasks, 2)
	assert.Equal(t, 16, load.Tasks[0].Reservation.Cores)
	assert.Equal(t, "9_1", load.Tasks[1].Name)
	assert.Contains(t, load.Warnings, "w.csv: skipped 1 of its jobs for want of a run time")
}

func TestTheHourThatRepeatsIsReadTwice(t *testing.T) {
	rows := []string{"01:30,a,1", "02:00,a,2", "02:30,a,3", "02:00,a,4", "02:30,a,5", "03:00,a,6"}
	for range 2 {
		load := mustParse(t, "Time (Europe/Paris),task,cpu\n2027-10-31 "+strings.Join(rows, "\n2027-10-31 "))
		assert.Equal(t, []knowledge.MIPS{10, 20, 30, 40, 50, 60}, load.Tasks[0].Demand)
		assert.Equal(t, "2027-10-31T01:30:00+02:00", load.Origin.Date.Format(time.RFC3339))
		slices.Reverse(rows)
	}
}

func TestABadCSVIsRefusedWithItsPlace(t *testing.T) {
	for text, message := range map[string]string{
		"time,task,cpu\n":                                                "there are no rows",
		"time,task,heat\n0,a,1\n":                                        "w.csv:1: the header has no column cpu",
		"time,box,cpu\n0,7,1\n":                                          "w.csv:1: usage needs the columns time, task and cpu",
		"time,task,cpu (ticks)\n0,a,1\n":                                 `w.csv:2: column "cpu (ticks)": its unit is none of`,
		"time,task,cpu\n0,,1\n":                                          `w.csv:2: "" cannot name a task`,
		"time,task,cpu,labels\n0,a,1,ssd\n":                              `w.csv:2: "ssd" is not a label`,
		"time,a %,b\n0,1,x\n60,2,3%\n":                                   `w.csv:2: column "b": "x" is not a number`,
		"time,cpu\n0,1\n60,-2\n":                                         `w.csv:3: column "cpu": "-2" is not between 0 and 10000`,
		"time,cpu\n0,1\n10:00,2\n":                                       `w.csv:3: "10:00" is a time of day, where the rows above have a length of time`,
		"time,cpu\n01/02/2026 10:00,1\n":                                 "could have the day or the month first",
		"time,cpu\n46027.5,1\n46027.51,1\n":                              "the least is 1s",
		"time,cpu\n0,1\n":                                                "nothing says how long a sample holds",
		"time,cpu\n2020-01-01,1\n2026-01-01,1\n":                         "span more than the limit of 366d",
		"time,cpu\n23:55,1\n00:00,2\n":                                   `w.csv:3: task "cpu" goes back by over 12 hours`,
		"arrival,size\n0,1\n":                                            "w.csv:1: a list of jobs needs the columns arrival and runtime",
		"arrival,runtime\n0,1:30\n":                                      `w.csv:2: column "runtime": "1:30" could be hours or minutes`,
		"arrival,runtime\n0,0\n":                                         "w.csv: no job has a runtime above 0",
		"submit,elapsed,NNodes\n0,60,4\n":                                `w.csv:1: there is no column cores, and "NNodes" may be the size`,
		"time,pod,value\n0,a,0\n60,a,2.5\n":                              `w.csv:3: column "value": nothing says what these numbers count; give --unit`,
		"time,a (%),b\n0,1,2\n":                                          `w.csv:2: column "b": nothing says what these numbers count`,
		"time,mail-core\n0,2\n":                                          `column "mail-core": nothing says what these numbers count`,
		"time,a (GB)\n0,1\n":                                             `w.csv:2: column "a (GB)": its unit is none of`,
		"time,task,cpu\n0,a,500m\n60,a,2\n":                              `"2" is read in percent, where the task's rows above are in cores`,
		"time,pod,container,cpu\n0,a,x,1\n0,a,y,2\n60,a,x,3\n60,a,y,4\n": `task "a" has different samples for the same times`,
		"time,cpu\n0,0.5\n60,0.25\n":                                     "w.csv: no sample is above 1",
		"time (EST),cpu\n0,1\n":                                          `the time zone "EST" is unknown or has several meanings`,
		"time (CET),cpu\n2027-03-28 02:30,1\n":                           `w.csv:2: clocks skip "2027-03-28 02:30"`,
		"job,arrival,runtime\na,0,1\na,0,1\n":                            `w.csv:3: line 2 has a job "a" too`,
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, message)
	}
}

func TestTheExamplesLoadWithoutWarnings(t *testing.T) {
	examples := filepath.Join(testenv.Root(), "examples", "workloads")
	for _, name := range []string{"usage.csv", "jobs.csv"} {
		load, err := Load(filepath.Join(examples, name))
		require.NoError(t, err)
		assert.Empty(t, load.Warnings)
	}
}

func FuzzParseCSV(f *testing.F) {
	for _, text := range append(usageSavedByPeople, jobsSavedByPeople...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		load, err := parse(text)
		if err != nil {
			require.Regexp(t, `^w\.csv(:\d+)?: [^\x00-\x1f]+$`, err.Error())
			return
		}
		require.Positive(t, load.Interval)
		for _, task := range load.Tasks {
			require.True(t, task.Arrival >= 0 && task.Arrival < load.Duration && len(task.Demand) > 0, task.Name)
		}
	})
}

func parseCSV(path string, text io.Reader, options Options) (*Workload, error) {
	g, err := newGatherer([]string{path}, options)
	if err != nil {
		return nil, err
	}
	if err := g.read(path, text); err != nil {
		return nil, err
	}
	history, err := g.finish()
	if err != nil {
		return nil, err
	}
	return history.Workload, nil
}
