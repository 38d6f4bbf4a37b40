package nodeagent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/mapek-project/mapek/knowledge"
)

// A mean is over at least shortestSpan, as counters move in steps, and at most longestSpan.
const (
	shortestSpan = time.Second
	longestSpan  = 10 * time.Minute
)

// machine measures a computer, and changes nothing on it.
type machine struct {
	sys  sysFS
	proc procfs.FS

	energy energyMeter
	load   loadMeter
	cores  int
	// speed is what the processors have been held to since the last sample, or 0 if unknown.
	speed float64

	// percent and watts are the means of the span that ended at closed.
	closed  time.Time
	percent *float64
	watts   knowledge.Watts
}

func openMachine(sysRoot, procRoot string) (m *machine, err error) {
	m = new(machine)
	m.sys, err = openSysFS(sysRoot)
	if err == nil {
		m.proc, err = procfs.NewFS(procRoot)
	}
	return m, err
}

func (m *machine) sample(now time.Time) error {
	m.energy.sample(m.sys, now)
	stat, err := m.proc.Stat()
	if err != nil {
		return fmt.Errorf("read the load: %w", err)
	}
	m.load.sample(stat.CPUTotal, cmp.Or(m.speed, 1))
	m.cores = len(stat.CPU)
	if now.Sub(m.closed) >= longestSpan {
		m.closeSpan(now)
	}
	return nil
}

func (m *machine) closeSpan(now time.Time) {
	m.closed = now
	m.percent = m.load.take()
	m.watts = m.energy.take()
}

func (m *machine) read(now time.Time, found settings) (Reading, error) {
	if err := m.sample(now); err != nil {
		return Reading{}, err
	}
	if now.Sub(m.closed) >= shortestSpan {
		m.closeSpan(now)
	}
	memory, err := m.proc.Meminfo()
	if err == nil && memory.MemTotal == nil {
		err = errors.New("meminfo has no MemTotal")
	}
	if err != nil {
		return Reading{}, fmt.Errorf("read the size of the memory: %w", err)
	}
	policies, noPolicies := readPolicies(m.sys)
	m.speed = speedOf(policies, found)
	r := Reading{
		Cores: m.cores, Memory: knowledge.Megabytes(*memory.MemTotal >> 10),
		Percent: m.percent, PartWatts: m.watts, Speed: m.speed, KHz: meanKHz(policies),
	}
	for _, p := range policies {
		if !slices.Contains(r.Governors, p.Governor) {
			r.Governors = append(r.Governors, p.Governor)
		}
	}
	for _, trouble := range []error{m.energy.trouble, noPolicies} {
		if trouble != nil {
			r.Notes = append(r.Notes, trouble.Error())
		}
	}
	return r, nil
}

// bootID differs after each boot. It is empty if unknown.
func (m *machine) bootID() string {
	if words, _ := m.proc.SysctlStrings("kernel.random.boot_id"); len(words) > 0 {
		return words[0]
	}
	return ""
}
