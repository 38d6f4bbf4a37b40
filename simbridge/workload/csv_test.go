package workload

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

func parse(text string) (*Workload, error) { return parseCSV("w.csv", strings.NewReader(text)) }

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
	"Time (min),a (%),b\n0,12.5,\n1,20,50\n2,30,\n",
	"timestamp,a,b\n1772704800000,12.5,\n1772704860200,20,50\n1772704919900,30,\n",
}

func TestUsageAsPeopleExportItReadsAlike(t *testing.T) {
	reserved := knowledge.Reservation{MIPS: 1000, Cores: 1, Memory: 1024}
	want := &Workload{Interval: time.Minute, Duration: 3 * time.Minute, Tasks: []Task{
		{Name: "a", Reservation: reserved, Demand: []knowledge.MIPS{125, 200, 300}},
		{Name: "b", Reservation: reserved, Demand: []knowledge.MIPS{500}, Arrival: time.Minute, End: 2 * time.Minute},
	}}
	for _, text := range usageSavedByPeople {
		assert.Equal(t, want, mustParse(t, text), text)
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
	assert.Contains(t, mustParse(t, "time,a\n0,0.5\n300,0.25\n").Warnings[0], "multiply fractions by 100")
}

func TestWhatMayBeASlipIsWarnedOf(t *testing.T) {
	load := mustParse(t, "time,a,Remarks\n0,5,checked\n300,6,\n")
	assert.Len(t, load.Tasks, 1)
	assert.Contains(t, load.Warnings, `w.csv:2: column "Remarks": "checked" is not a number, so the column is not read`)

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
		assert.Equal(t, want, mustParse(t, text), text)
	}
}

func TestABadCSVIsRefusedWithItsPlace(t *testing.T) {
	for text, message := range map[string]string{
		"time,task,cpu\n":                      "there are no rows",
		"time,task,heat\n0,a,1\n":              "w.csv:1: the header has no column cpu",
		"time,box,cpu\n0,7,1\n":                "w.csv:1: usage needs the columns time, task and cpu",
		"time,task,cpu (cores)\n0,a,1\n":       `w.csv:2: column "cpu (cores)": its unit is none of`,
		"time,task,cpu\n0,,1\n":                `w.csv:2: "" cannot name a task`,
		"time,task,cpu,labels\n0,a,1,ssd\n":    `w.csv:2: "ssd" is not a label`,
		"time,a,b\n0,1,x\n60,2,3\n":            `w.csv:2: column "b": "x" is not a number`,
		"time,a\n0,1\n60,-2\n":                 `w.csv:3: column "a": "-2" is not between 0 and 10000`,
		"time,a\n0,1\n10:00,2\n":               `w.csv:3: "10:00" is a time of day, where the rows above have a length of time`,
		"time,a\n01/02/2026 10:00,1\n":         "could have the day or the month first",
		"time,a\n46027.5,1\n46027.51,1\n":      "the least is 1s",
		"time,a\n0,1\n":                        "nothing says how long a sample holds",
		"time,a\n2020-01-01,1\n2026-01-01,1\n": "span more than the limit of 366d",
		"time,a\n23:55,1\n00:00,2\n":           `w.csv:3: task "a" goes back by over 12 hours`,
		"arrival,size\n0,1\n":                  "w.csv:1: a list of jobs needs the columns arrival and runtime",
		"arrival,runtime\n0,1:30\n":            `w.csv:2: column "runtime": "1:30" could be hours or minutes`,
		"arrival,runtime\n0,0\n":               "w.csv:2: a job needs a runtime above 0",
		"job,arrival,runtime\na,0,1\na,0,1\n":  `w.csv:3: line 2 has a job "a" too`,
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
