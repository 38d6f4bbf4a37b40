//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const benchHosts = 1000

// readings returns a sample for each of a run of hosts, as CloudEvents with ids.
func readings(count int, serial *atomic.Int64) []string {
	events, first := make([]string, count), int(serial.Add(int64(count)))
	for i := range events {
		events[i] = fmt.Sprintf(`{"specversion":"1.0","id":"%d","source":"bench","type":"heat","subject":"node%d","data":{"value":%.1f}}`,
			first+i, (first+i)%benchHosts, 20+50*rand.Float64())
	}
	return events
}

func (s *service) usage() procfs.ProcStat {
	process, err := procfs.NewProc(s.cmd.Process.Pid)
	require.NoError(s.tb, err)
	stat, err := process.Stat()
	require.NoError(s.tb, err)
	return stat
}

func megabytesIn(folder string) (size float64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // or it was trimmed meanwhile
			size += float64(info.Size()) / 1e6
		}
		return nil
	})
	return size
}

// BenchmarkRunFlatOut posts batches of 1,000 events as fast as they are taken, times them until
// the last is decided, and then restarts the process. Give it a count, such as -benchtime 10000x.
func BenchmarkRunFlatOut(b *testing.B) {
	site := newSite(b)
	process := startService(b, site.folder, nil, site.command("data", "retention: {log: {size_mb: 64}}")...).ready()
	var serial atomic.Int64
	var senders sync.WaitGroup
	turns, start := make(chan struct{}), time.Now()
	for range 2 {
		senders.Go(func() {
			for range turns {
				batch := readings(1000, &serial)
				status := process.post(batch...)
				for status == http.StatusTooManyRequests {
					status = process.post(batch...)
				}
				assert.Equal(b, http.StatusAccepted, status)
			}
		})
	}
	for sent := 1; b.Loop(); sent++ {
		if turns <- (struct{}{}); sent%2000 == 0 {
			b.Logf("%d million events: %d MB in memory, %.0f MB on disk",
				sent/1000, process.usage().ResidentMemory()/1e6, megabytesIn(filepath.Join(site.folder, "data")))
		}
	}
	close(turns)
	senders.Wait()
	site.drain(process)
	b.ReportMetric(float64(serial.Load())/time.Since(start).Seconds(), "events/s")
	b.ReportMetric(process.usage().CPUTime()*1e6/float64(serial.Load()), "cpu-µs/event")

	for _, end := range []struct {
		unit string
		stop func()
	}{{"s/start-after-kill", process.crash}, {"s/start-after-stop", process.stop}} {
		for range 50 { // so that it stops with work undone
			process.post(readings(1000, &serial)...)
		}
		end.stop()
		start = time.Now()
		process.start()
		process.ready()
		b.ReportMetric(time.Since(start).Seconds(), end.unit)
	}
}

// BenchmarkRunLatency posts 100 events every 20 ms, one of which leads to a webhook. It times
// each from when it was due to be sent until the webhook has it.
func BenchmarkRunLatency(b *testing.B) {
	site := newSite(b)
	process := site.run("data", nil).ready()
	var serial atomic.Int64
	var senders sync.WaitGroup
	var due []time.Time
	for next := time.Now(); b.Loop(); next = next.Add(20 * time.Millisecond) {
		batch := append(readings(99, &serial), heatEvent(fmt.Sprint("hot", len(due)), 99))
		due = append(due, next)
		time.Sleep(time.Until(next))
		senders.Go(func() { assert.Equal(b, http.StatusAccepted, process.post(batch...)) })
	}
	senders.Wait()
	delays := make([]float64, len(due))
	for i := range due {
		delays[i] = site.awaitCall(fmt.Sprint("hot", i)).at.Sub(due[i]).Seconds() * 1000
	}
	slices.Sort(delays)
	for unit, share := range map[string]float64{"p50-ms": 0.5, "p99-ms": 0.99, "max-ms": 1} {
		b.ReportMetric(delays[int(share*float64(len(delays)-1))], unit)
	}
}

// BenchmarkRunIdle watches a process that has heard from each host once, a second at a time.
func BenchmarkRunIdle(b *testing.B) {
	site := newSite(b)
	process := site.run("data", nil).ready()
	process.accept(readings(benchHosts, new(atomic.Int64))...)
	site.drain(process)
	before, start := process.usage(), time.Now()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	after := process.usage()
	b.ReportMetric(100*(after.CPUTime()-before.CPUTime())/time.Since(start).Seconds(), "%-of-a-core")
	b.ReportMetric(float64(after.ResidentMemory())/1e6, "MB")
}
