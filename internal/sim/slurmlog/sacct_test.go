package slurmlog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/site"
)

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// clockTime matches "@01:30", which stands for that time on Monday.
var clockTime = regexp.MustCompile(`@(\d\d:\d\d)`)

func dated(text string) string { return clockTime.ReplaceAllString(text, "2026-03-02T$1:00") }

func save(t testing.TB, texts ...string) (paths []string) {
	t.Helper()
	for i, text := range texts {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint("file", i)))
		require.NoError(t, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return paths
}

func read(t testing.TB, options Options, texts ...string) *History {
	t.Helper()
	h, err := Read(save(t, texts...), options)
	require.NoError(t, err)
	return h
}

// shown writes each job as its submit time, its cores and its runtime.
func shown(h *History) string {
	var jobs []string
	for _, job := range h.Log.Jobs {
		jobs = append(jobs, fmt.Sprintf("%g:%dx%g", job.Submit.Minutes(), job.Cores, job.Runtime.Minutes()))
	}
	return strings.Join(jobs, " ")
}

func said(assumptions []site.Assumption) string { return fmt.Sprint(assumptions) }

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

var sample = dated(`JobID|JobName|Submit|Start|End|Elapsed|AllocCPUS|AllocTRES|NodeList|State
101|sim|@00:00|@00:01|@01:01|01:00:00|8|cpu=8,mem=4G,node=2|n[1,3]|COMPLETED
101.batch|batch|@00:01|@00:01|@01:01|01:00:00|4|cpu=4,mem=2G,node=1|n1|COMPLETED
102|fit|@00:10|@00:11|@02:11|02:00:00|4|cpu=4,mem=4G,node=1|n2|CANCELLED by 1000
103|late|@00:20|None|@00:21|00:00:00|0||None assigned|CANCELLED by 1000
`)

func eachRow(text string, change func(cells []string) string) string {
	var rows strings.Builder
	for line := range strings.Lines(text) {
		rows.WriteString(change(strings.Split(strings.TrimSuffix(line, "\n"), "|")) + "\n")
	}
	return rows.String()
}

func fixedWidth(text string, width int) string {
	header, rows, _ := strings.Cut(eachRow(text, func(cells []string) string {
		var line strings.Builder
		for _, cell := range cells {
			if len(cell) > width {
				cell = cell[:width-1] + "+"
			}
			fmt.Fprintf(&line, "%*s ", width, cell)
		}
		return line.String()
	}), "\n")
	return header + "\n" + strings.Repeat(strings.Repeat("-", width)+" ", len(strings.Fields(header))) + "\n" + rows
}

func TestADumpReadsTheSameHoweverItWasSaved(t *testing.T) {
	header, rows, _ := strings.Cut(sample, "\n")
	backwards := eachRow(sample, func(cells []string) string {
		slices.Reverse(cells)
		return strings.Join(cells, "|")
	})
	for name, text := range map[string]string{
		"clean":               sample,
		"gzip":                gzipped(sample),
		"windows":             "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"sacct -p":            strings.ReplaceAll(sample, "\n", "|\n"),
		"semicolons":          strings.ReplaceAll(sample, "|", ";"),
		"tabs":                strings.ReplaceAll(sample, "|", "\t"),
		"commas, unquoted":    strings.ReplaceAll(sample, "|", ","),
		"a long delimiter":    strings.ReplaceAll(sample, "|", "^|^"),
		"padded":              strings.ReplaceAll(sample, "|", " | "),
		"quoted":              eachRow(sample, func(c []string) string { return `"` + strings.Join(c, `","`) + `"` }),
		"without -P":          fixedWidth(sample, 19),
		"lower case":          strings.ToLower(header) + "\n" + rows,
		"columns backwards":   backwards,
		"under a prompt":      "$ sacct -a -P\nsacct: warning: something\n\n" + sample + "\n",
		"with totals":         sample + "Total|||||03:00:00|12|||\n",
		"pasted from a chat":  "```\n" + sample + "```\n",
		"twice":               sample + sample,
		"in two layouts":      sample + backwards,
		"bars in a name":      strings.ReplaceAll(sample, "|sim|", "|a|1|b|"),
		"a break in a name":   strings.ReplaceAll(sample, "|sim|", "|a|b\nc|"),
		"a quote in a name":   strings.ReplaceAll(sample, "|sim|", `|"a|`),
		"a spreadsheet's day": strings.ReplaceAll(sample, "2026-03-02T", "2.3.2026 "),
		"with an offset":      regexp.MustCompile(`T\d\d:\d\d:\d\d`).ReplaceAllString(sample, "$0+0000"),
		"in Unix time": regexp.MustCompile(`2026[-\dT:]+`).ReplaceAllStringFunc(sample, func(written string) string {
			at, _ := time.Parse(wallLayout, written)
			return fmt.Sprint(at.Unix())
		}),
	} {
		paths := save(t, text)
		assert.GreaterOrEqual(t, Resembles(paths[0]), LikeDumpInCSV, name)
		assert.False(t, ListsNodes(paths[0]), name)
		h, err := Read(paths, Options{})
		require.NoError(t, err, name)
		assert.Equal(t, "0:8x60 10:4x120", shown(h), name)
		assert.Equal(t, 1, h.Log.Skipped, name)
		assert.Equal(t, 12, h.Log.Cores, name)
		assert.Equal(t, monday, h.Log.Origin.Date, name)
	}
}

func TestEachRunCountsOnce(t *testing.T) {
	const header = "JobID|Submit|Eligible|Start|End|Elapsed|Suspended|Timelimit|AllocCPUS|State\n"
	for name, c := range map[string]struct{ rows, want string }{
		"steps": {`
1|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|COMPLETED
1.batch|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|COMPLETED
1.extern|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|COMPLETED
1.0+1|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|COMPLETED`, "0:4x60"},
		"an array": {`
2_1|@00:00|@00:00|@00:00|@01:00|01:00:00|||1|COMPLETED
2_1.batch|@00:00|@00:00|@00:00|@01:00|01:00:00|||1|COMPLETED
2_2|@00:00|@00:00|@00:00|@01:00|01:00:00|||1|COMPLETED
2_[3-9,11...%2]|@00:00|Unknown|Unknown|Unknown|00:00:00|||1|PENDING`, "0:1x60 0:1x60"},
		"a heterogeneous job": {`
3+0|@00:00|@00:00|@00:00|@01:00|01:00:00|||1|COMPLETED
3+0.0|@00:00|@00:00|@00:00|@01:00|01:00:00|||1|COMPLETED
3+1|@00:00|@00:00|@00:00|@01:00|01:00:00|||1.50K|COMPLETED`, "0:1x60 0:1536x60"},
		"a requeue": {`
4|@00:00|@00:00|@00:00|@00:30|00:30:00|||4|REQUEUED
4|@00:30|@00:32|@00:40|@01:40|01:00:00|||4|COMPLETED`, "0:4x30 32:4x60"},
		"two resizes, which keep the first Start": {`
5|@00:00|@00:00|@00:05|@00:30|00:25:00|||8|RESIZING
5|@00:30|@00:30|@00:05|@00:50|00:45:00|||4|RESIZING
5|@00:50|@00:50|@00:05|@01:05|01:00:00|||2|COMPLETED`, "0:8x25 30:4x20 50:2x15"},
		"a suspension": {`
6|@00:00|@00:00|@00:00|@02:00|01:30:00|00:30:00||4|COMPLETED`, "0:4x90"},
		"a dependency": {`
7|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|COMPLETED
8|@00:00|@01:00|@01:05|@02:05|01:00:00|||2|COMPLETED`, "0:4x60 60:2x60"},
		"a job that runs on": {`
9|@00:00|@00:00|@00:00|Unknown|1-00:00:00||UNLIMITED|4|RUNNING`, "0:4x1440"},
		"a stale record": {`
9|@00:00|@00:00|@00:00|Unknown|90-00:00:00||02:00:00|4|RUNNING`, "0:4x120"},
		"a job as three dumps saw it": {`
10|@00:00|@00:00|@00:10|@02:10|02:00:00||Partition_Limit|4|COMPLETED
10|@00:00|@00:00|Unknown|Unknown|00:00:00||Partition_Limit|4|PENDING
10|@00:00|@00:00|@00:10|Unknown|00:50:00||Partition_Limit|4|RUNNING`, "0:4x120"},
		"pieces from --truncate": {`
11|@00:00|@00:00|@00:10|@01:00|00:50:00|||4|RUNNING
11|@00:00|@00:00|@01:00|@02:10|01:10:00|||4|COMPLETED`, "0:4x120"},
		"an id that came round again": {`
12|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|COMPLETED
12|@05:00|@05:00|@05:00|@06:00|01:00:00|||4|COMPLETED`, "0:4x60 300:4x60"},
		"a federation's copy": {`
13|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|COMPLETED
14|@00:00|@00:00|@00:00|@01:00|01:00:00|||4|REVOKED`, "0:4x60"},
	} {
		assert.Equal(t, c.want, shown(read(t, Options{}, header+dated(c.rows))), name)
	}
}

func TestAnyColumnsThatAreEnoughWillDo(t *testing.T) {
	for _, text := range []string{
		"JobIDRaw|Submit|ElapsedRaw|NCPUS\n1|@00:00|3600|8",
		"JobID|Start|End|AllocTRES\n1|@00:00|@01:00|billing=9,cpu=8,gres/gpu=1",
		"JobID|Start|End|Suspended|ReqTRES\n1|@00:00|@01:30|30:00|cpu=8",
		"JobID|End|Elapsed|CPUTimeRAW\n1|@01:00|01:00:00|28800",
		"JobID|Start|Planned|Elapsed|CPUTime\n1|@00:20|00:20:00|01:00:00|08:00:00",
		"JobID|Eligible|Elapsed|NNodes\n1|@00:00|01:00:00|2",
		"JobID|Eligible|Elapsed|NodeList\n1|@00:00|01:00:00|n[1-2]",
		"Partition|Submit|Elapsed|ReqCPUS|AllocCPUS\nmain|@00:00|01:00:00|1|8\n|@00:00|01:00:00|1|8",
		"JobID|Submit|Start|End|NCPUS\n1|@00:00|@00:00|Unknown|8\n2|@01:00|Unknown|Unknown|8",
		"JobID|JobName|Submit|Elapsed|Constraints|NCPUS|SubmitLine\n1|a|b|@00:00|01:00:00|x|y|8|sh -c 'a|b\nc'",
		"JobID,ReqTRES,AllocTRES,Start,End\n1,cpu=1,node=1,cpu=8,node=1,@00:00,@01:00",
	} {
		h := read(t, Options{Hosts: []site.Host{{Name: "n1", Cores: 4}, {Name: "n2", Cores: 4}}}, dated(text))
		assert.Equal(t, "0:8x60", shown(h), text)
		assert.Equal(t, monday, h.Log.Origin.Date, text)
	}
}

func TestTimeLimits(t *testing.T) {
	h := read(t, Options{}, dated("JobID|Submit|Elapsed|NCPUS|Timelimit\n1|@00:00|01:00|1|2-12:00:00\n"+
		"2|@00:00|01:00|1|UNLIMITED\nJobID|Submit|Elapsed|NCPUS|TimelimitRaw\n3|@00:00|01:00|1|90\n"))
	for i, want := range []time.Duration{60 * time.Hour, batchsim.DefaultLimit, 90 * time.Minute} {
		assert.Equal(t, want, h.Log.Jobs[i].Limit)
	}
}

func TestABadDumpIsToldWhereAndWhatToDo(t *testing.T) {
	const header = "JobID|Submit|Elapsed|NCPUS\n"
	_, rows, _ := strings.Cut(sample, "\n")
	for text, want := range map[string]string{
		"JobID|JobName|AllocCPUS|State\n1|a|2|COMPLETED": `:1: no column says when jobs came .* how long .*run: sacct --allusers`,
		"JobID|Submit|Elapsed|NNodes\n1|@00:00|01:00|2":  `nothing says how many a node has; run: sacct`,
		rows:                                 `:1: no header .* leave out --noheader`,
		header:                               `no job ran`,
		header + "1|Ystday 10:00|01:00|1":    `:2: submit "Ystday 10:00": .*SLURM_TIME_FORMAT=standard`,
		header + "1|6 Jun 2012|01:00|1":      `:2: submit .*no time of day`,
		header + "1|@00:00|an hour|1":        `:2: elapsed "an hour": it is no length of time`,
		header + "1|@00:00|01:00|-4":         `:2: ncpus "-4": it is no count`,
		header + "1|@00:00|01:00":            `:2: the header has 4 fields, and this line has 3`,
		header + "1|@00:00|99999-00:00:00|1": `:2: .*longer than the limit`,
		header + "1|@00:00|01:00|1\n2|1772409600|01:00|1":                  `use one SLURM_TIME_FORMAT`,
		sample + "sacct: error: Problem talking to the database":           `:6: sacct failed`,
		"Slurm accounting storage is disabled":                             `:1: sacct failed.*disabled`,
		sample + "104|cut|@00:00\n" + rows:                                 `:7: the row before this one is cut short`,
		sample + "104|cut":                                                 `the last row is cut short`,
		gzipped(sample)[:60]:                                               `unexpected EOF`,
		"JobName|Submit|Elapsed|NCPUS\nbatch|@00:00|01:00|1":               `:2: .*without JobID`,
		fixedWidth(header+"123456789_1234.batch|1772409600|01:00|1\n", 12): `:3: jobid .*add --parsable2`,
	} {
		if !strings.HasPrefix(text, "\x1f") {
			text = dated(text)
		}
		_, err := Read(save(t, text), Options{})
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
}

func TestOtherTablesAreNotTakenForSacct(t *testing.T) {
	for text, want := range map[string]Likeness{
		"job,arrival,runtime,cores":                        Unlike,
		"JobID,arrival,runtime,AllocCPUS":                  Unlike,
		"name,start,end,state":                             Unlike,
		"PARTITION AVAIL TIMELIMIT NODES STATE NODELIST":   Unlike,
		"Cluster|NodeName|Start|End|State|Reason|User":     Unlike,
		"JobID,Submit,Elapsed,AllocCPUS":                   LikeJobList,
		"JobID;Submit;Start;Elapsed;AllocCPUS":             LikeDumpInCSV,
		"JobID|Submit|Elapsed|AllocCPUS":                   LikeDump,
		"JOBID PARTITION NAME USER ST TIME NODES NODELIST": LikeDump,
	} {
		assert.Equal(t, want, Resembles(save(t, text)[0]), text)
	}
	assert.Equal(t, Unlike, Resembles(t.TempDir()))
}

func TestSummerTimeIsSeenInTheJobsThatSpanIt(t *testing.T) {
	const header = "JobID|Submit|Start|End|Elapsed|NCPUS\n"
	for date, rows := range map[string]string{
		"2026-03-29T": "1|D01:00:00|D01:00:00|D05:00:00|03:00:00|1\n2|D06:00:00|D06:00:00|D06:30:00|00:30:00|2",
		"2026-10-25T": "1|D01:00:00|D01:00:00|D03:00:00|03:00:00|1\n2|D04:00:00|D04:00:00|D04:30:00|00:30:00|2",
		"2026-11-01T": "1|D00:00:00|D00:00:00|D02:00:00|03:00:00|1\n2|D03:00:00|D03:00:00|D03:30:00|00:30:00|2",
	} {
		h := read(t, Options{}, header+strings.ReplaceAll(rows, "D", date))
		assert.Equal(t, "0:1x180 240:2x30", shown(h), date)
	}

	h := read(t, Options{}, "JobID|Submit|Elapsed|NCPUS\n1|2026-03-29T01:00:00+0100|01:00|1\n2|1774749600+0200|01:00|1")
	assert.Equal(t, "0:1x1 120:1x1", shown(h))
	assert.Equal(t, "Europe/Berlin", h.Log.Origin.Date.Location().String())
}

func TestClustersKeepTheirOwnJobsAndNodes(t *testing.T) {
	h := read(t, Options{WorkOutHosts: true}, dated("Cluster|JobID|Partition|Submit|Elapsed|NCPUS|NodeList\n"+
		"east|1|main|@00:00|01:00:00|4|n1\nwest|1|main|@00:00|01:00:00|8|n1\n"))
	assert.Equal(t, "0:4x60 0:8x60", shown(h))
	assert.Equal(t, []batchsim.Pool{
		{Name: "east.main", Hosts: []string{"east.n1"}, Jobs: []int{0}},
		{Name: "west.main", Hosts: []string{"west.n1"}, Jobs: []int{1}},
	}, h.Log.Pools)
	assert.Contains(t, h.Warnings[0], "several clusters (east, west)")
}

// hourly returns the rows of jobs that follow each other from Monday on, all of one user.
func hourly(count int) string {
	var rows strings.Builder
	rows.WriteString("JobID|User|Submit|Start|Elapsed|NCPUS\n")
	for i := range count {
		at := monday.Add(time.Duration(i) * time.Hour).Format(wallLayout)
		fmt.Fprintf(&rows, "%d|ada|%s|%s|01:00:00|4\n", 100+i, at, at)
	}
	return rows.String()
}

func TestTheTimeBeforeADumpsPeriodIsNotTakenForIdle(t *testing.T) {
	const truncated = "1|bob|2026-02-27T00:00:00|2026-03-02T00:00:00|09:00:00|2\n"
	h := read(t, Options{}, hourly(300)+truncated)
	assert.Equal(t, monday, h.Log.Origin.Date)
	assert.True(t, strings.HasPrefix(shown(h), "0:4x60 0:2x540 60:4x60"), shown(h))
	assert.Contains(t, said(h.Assumptions), "The history begins at 2026-03-02 00:00")
	assert.Empty(t, h.Warnings)

	h = read(t, Options{}, hourly(300)+"1|bob|2026-02-10T00:00:00|2026-02-27T00:00:01|3-09:00:00|2\n")
	assert.Contains(t, said(h.Assumptions), "The history begins at 2026-03-02 00:59")

	for row, want := range map[string]string{
		"1|bob|2026-02-27T00:00:00|2026-02-27T00:00:00|3-09:00:00|2": "no job ends in the first 3.0 days.*add --truncate",
		"1|bob|2026-03-14T00:00:00|2026-03-14T00:00:00|7-00:00:00|2": "no job comes in the last 6.5 days.*add --truncate",
		"1|bob|2026-03-03T00:00:00|2026-03-03T00:00:00|01:00:00|":    "skipped 1 row with a run time but no CPUs",
		"": `every job is of the user "ada"`,
	} {
		h = read(t, Options{}, hourly(300)+row)
		require.Len(t, h.Warnings, 1)
		assert.Regexp(t, want, h.Warnings[0])
	}
}

func TestAStatedPeriodCutsJobsAtBothEnds(t *testing.T) {
	period := PeriodComment(monday.Add(90*time.Minute), monday.Add(200*time.Minute))
	assert.Equal(t, "0:4x30 30:4x60 90:4x20", shown(read(t, Options{}, period+hourly(6))))
	local := strings.ReplaceAll(period, "Z", "+05:30")
	assert.Equal(t, "0:4x30 30:4x60 90:4x20", shown(read(t, Options{}, local+hourly(6))))
}

func TestDumpsOfAnyWindowsMakeTheSameHistory(t *testing.T) {
	const header, length = "JobID|Submit|Start|End|ElapsedRaw|NCPUS\n", 1000
	type job struct{ submit, start, end int }
	// listed writes the jobs that sacct would list for a window, at its end.
	listed := func(jobs []job, from, to int) string {
		var rows strings.Builder
		at := func(second int) string {
			if second > to {
				return "Unknown"
			}
			return monday.Add(time.Duration(second) * time.Second).Format(wallLayout)
		}
		for i, j := range jobs {
			if j.submit <= to && j.end >= from {
				fmt.Fprintf(&rows, "%d|%s|%s|%s|%d|%d\n", i, at(j.submit), at(j.start), at(j.end),
					max(min(j.end, to)-j.start, 0), i+1)
			}
		}
		return header + rows.String()
	}
	history := func(t *rapid.T, texts ...string) []batchsim.Job {
		d := newDump()
		for _, text := range texts {
			require.NoError(t, d.read("dump", strings.NewReader(text)))
		}
		h, err := d.history(Options{})
		require.NoError(t, err)
		require.Zero(t, h.Log.Skipped)
		return h.Log.Jobs
	}
	rapid.Check(t, func(t *rapid.T) {
		jobs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) job {
			times := rapid.SliceOfNDistinct(rapid.IntRange(0, length), 3, 3, rapid.ID).Draw(t, "times")
			slices.Sort(times)
			return job{times[0], times[1], times[2]}
		}), 1, 10).Draw(t, "jobs")
		cut := rapid.IntRange(0, length).Draw(t, "cut")
		overlap := rapid.IntRange(0, cut).Draw(t, "overlap")
		pages := rapid.Permutation([]string{listed(jobs, 0, cut), listed(jobs, cut-overlap, length)}).Draw(t, "pages")
		assert.ElementsMatch(t, history(t, listed(jobs, 0, length)), history(t, pages...))
	})
}

func FuzzSacct(f *testing.F) {
	for _, seed := range []string{sample, fixedWidth(sample, 19), strings.ReplaceAll(sample, "|", ","), hourly(3)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := newDump()
		if d.read("dump", strings.NewReader(text)) != nil {
			return
		}
		h, err := d.history(Options{WorkOutHosts: true})
		if err != nil {
			return
		}
		var last time.Duration
		for _, job := range h.Log.Jobs {
			require.True(t, job.Cores > 0 && job.Runtime > 0 && job.Limit > 0 && job.Submit >= last, "%+v", job)
			last = job.Submit
		}
		for _, host := range h.Hosts {
			require.Positive(t, host.Cores)
		}
	})
}

// BenchmarkAMillionJobs reads a year on 1,000 nodes, with two steps for each job.
func BenchmarkAMillionJobs(b *testing.B) {
	path := filepath.Join(b.TempDir(), "sacct.txt")
	file, err := os.Create(path)
	require.NoError(b, err)
	rows := bufio.NewWriter(file)
	fmt.Fprint(rows, strings.ReplaceAll(Columns, ",", "|")+"\n")
	for i := range 1_000_000 {
		at := monday.Add(time.Duration(i) * 31 * time.Second)
		began, ended := at.Format(wallLayout), at.Add(2*time.Hour).Format(wallLayout)
		nodes := fmt.Sprintf("n%03d", i%1000)
		if i%5 == 0 {
			nodes = fmt.Sprintf("n[%03d-%03d,%03d]", i%491, i%491+6, 500+i%499)
		}
		for _, step := range []string{"", ".batch", ".extern"} {
			fmt.Fprintf(rows, "%d%s|main|%s|%s|%s|%s|02:00:00|1-00:00:00|COMPLETED|32|billing=32,cpu=32,mem=64G,node=1|%s\n",
				i, step, began, began, began, ended, nodes)
		}
	}
	require.NoError(b, errors.Join(rows.Flush(), file.Close()))
	b.ReportAllocs()
	for b.Loop() {
		h, err := Read([]string{path}, Options{WorkOutHosts: true})
		require.NoError(b, err)
		require.Len(b, h.Log.Jobs, 1_000_000)
	}
}
