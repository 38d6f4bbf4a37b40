package standby_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	jobsPerYear = 1_000_000
	year        = 365 * 24 * time.Hour
	taurusCores = 12
)

// users submit the jobs of a busy site: arrays of thousands, single small jobs, and parallel jobs.
type users struct {
	*rand.Rand
	nodes int
}

// busyLog returns the first jobs of a year of a million, which use 70 % of a cluster of taurus nodes.
// Most have one core, and arrays make the queue thousands deep.
func busyLog(nodes, jobs int) *batchsim.Log {
	u := users{Rand: rand.New(rand.NewPCG(1, 2)), nodes: nodes}
	log := &batchsim.Log{Cores: nodes * taurusCores}
	for len(log.Jobs) < jobsPerYear {
		log.Jobs = append(log.Jobs, u.submission()...)
	}
	slices.SortStableFunc(log.Jobs, func(a, b batchsim.Job) int { return cmp.Compare(a.Submit, b.Submit) })
	stretch(log, 0.7)
	log.Jobs = slices.Clone(log.Jobs[:jobs])
	return log
}

// between returns a number whose logarithm is uniform.
func (u users) between(least, most float64) float64 { return least * math.Pow(most/least, u.Float64()) }

// submitTime is three times as likely to be in office hours as at another time.
func (u users) submitTime() time.Duration {
	for {
		at := time.Duration(u.Int64N(int64(year))).Truncate(time.Second)
		hour := int(at.Hours())
		inOffice := hour/24%7 < 5 && hour%24 >= 8 && hour%24 < 18
		if inOffice || u.IntN(3) == 0 {
			return at
		}
	}
}

// submission returns one job, or the tasks of an array. Half of all jobs are such tasks.
func (u users) submission() []batchsim.Job {
	cores, tasks := 1, 1
	switch kind := u.IntN(1000); {
	case kind < 1:
		tasks = int(u.between(20, 5000))
	case kind < 200:
		cores = int(u.between(2, taurusCores))
	case kind < 400:
		cores = taurusCores * int(u.between(1, float64(u.nodes)/8))
	}
	submit, usual := u.submitTime(), u.between(30, 12*3600)
	limit := time.Duration(usual * u.between(1.5, 10) * float64(time.Second))
	jobs := make([]batchsim.Job, tasks)
	for i := range jobs {
		runtime := time.Duration(usual * u.between(0.7, 1.4) * float64(time.Second))
		jobs[i] = batchsim.Job{Cores: cores, Submit: submit, Runtime: runtime, Limit: limit}
	}
	return jobs
}

// stretch scales all times so that the jobs use a share of the cluster, and rounds them as a log does.
func stretch(log *batchsim.Log, share float64) {
	coreSeconds := 0.0
	for _, job := range log.Jobs {
		coreSeconds += float64(job.Cores) * job.Runtime.Seconds()
	}
	factor := share * float64(log.Cores) * year.Seconds() / coreSeconds
	for i := range log.Jobs {
		job := &log.Jobs[i]
		job.Runtime = time.Duration(factor*float64(job.Runtime)).Truncate(time.Second) + time.Second
		job.Limit = time.Duration(factor*float64(job.Limit)).Truncate(time.Hour) + time.Hour
	}
}

// BenchmarkBusySite takes minutes for the whole year. Choose a part with, say, -bench BusySite/1000_nodes/50000.
func BenchmarkBusySite(b *testing.B) {
	for _, nodes := range []int{500, 1000, 2000} {
		for _, jobs := range []int{jobsPerYear / 20, jobsPerYear} {
			b.Run(fmt.Sprintf("%d nodes/%d jobs", nodes, jobs), func(b *testing.B) {
				benchmarkStrategies(b, nodes, jobs)
			})
		}
	}
}

func benchmarkStrategies(b *testing.B, nodes, jobs int) {
	for _, name := range []string{"batch", "batch without limits", "idle-timeout", "always-on"} {
		b.Run(name, func(b *testing.B) {
			set, unlimited := strings.CutSuffix(name, " without limits")
			options := asShipped(b, set)
			if unlimited || set != "batch" {
				options.Safety = knowledge.Safety{}
			}
			log := busyLog(nodes, jobs)
			b.ReportAllocs()
			for b.Loop() {
				totals := simulateWith(b, options, log)
				require.Equal(b, jobs, totals.Jobs)
				b.ReportMetric(float64(totals.Boots), "boots")
			}
		})
	}
}
