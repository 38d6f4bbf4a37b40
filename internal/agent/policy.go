package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The files of a policy that the agent writes.
const (
	fileGovernor = "scaling_governor"
	fileMin      = "scaling_min_freq"
	fileMax      = "scaling_max_freq"
	fileSetSpeed = "scaling_setspeed"
)

var errNoCpufreq = errors.New("this machine has no cpufreq driver")

// setting is all that the agent changes in a policy. Frequencies are in kHz.
type setting struct {
	Governor string `json:"governor"`
	Min      uint64 `json:"min_khz"`
	Max      uint64 `json:"max_khz"`
	// Fixed is the frequency that the userspace governor holds, and 0 under any other.
	Fixed uint64 `json:"fixed_khz,omitempty"`
}

func (s setting) String() string {
	return fmt.Sprintf("%d to %d kHz under %s", s.Min, s.Max, s.Governor)
}

// settings are by the name of their policy.
type settings map[string]setting

// policy is a group of CPUs that share a frequency.
type policy struct {
	setting
	name, folder string
	cpus         int
	governors    []string
	// steps are the only frequencies that the driver has, and lowest the least, where it says so.
	steps  []uint64
	lowest uint64
}

// readPolicies returns those that have a CPU online. The others can be neither read nor written.
func readPolicies(sys sysFS) (policies []policy, err error) {
	cpus, err := sys.onlineCPUs()
	if err != nil {
		return nil, err
	}
	for _, cpu := range cpus {
		folder, err := filepath.EvalSymlinks(filepath.Join(cpu, "cpufreq"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(policies, func(p policy) bool { return p.folder == folder }); i >= 0 {
			policies[i].cpus++
			continue
		}
		p := policy{name: filepath.Base(folder), folder: folder, cpus: 1}
		if p.name == "cpufreq" { // before Linux 4.4 a policy is in the folder of its first CPU
			p.name = filepath.Base(filepath.Dir(folder))
		}
		if p.setting, err = p.readSetting(); err != nil {
			return nil, err
		}
		p.governors, _ = p.words("scaling_available_governors")
		p.lowest, _ = p.number("cpuinfo_min_freq")
		p.steps = p.readSteps()
		policies = append(policies, p)
	}
	if len(policies) == 0 {
		return nil, errNoCpufreq
	}
	return policies, nil
}

func (p *policy) readSetting() (s setting, err error) {
	governor, noGovernor := p.words(fileGovernor)
	var noMin, noMax error
	s.Governor = strings.Join(governor, " ")
	s.Min, noMin = p.number(fileMin)
	s.Max, noMax = p.number(fileMax)
	if s.Governor == "userspace" {
		s.Fixed, _ = p.number(fileSetSpeed)
	}
	return s, errors.Join(noGovernor, noMin, noMax)
}

func (p *policy) readSteps() (steps []uint64) {
	words, _ := p.words("scaling_available_frequencies")
	for _, word := range words {
		if khz, err := strconv.ParseUint(word, 10, 64); err == nil {
			steps = append(steps, khz)
		}
	}
	slices.Sort(steps)
	return steps
}

func (p *policy) words(file string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(p.folder, file))
	return strings.Fields(string(text)), err
}

func (p *policy) number(file string) (uint64, error) {
	words, err := p.words(file)
	if err != nil {
		return 0, err
	}
	khz, err := strconv.ParseUint(strings.Join(words, " "), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s holds no frequency", filepath.Join(p.folder, file))
	}
	return khz, nil
}

// original returns the policy as it was before the agent changed it.
func (p *policy) original(found settings) setting {
	if s, changed := found[p.name]; changed {
		return s
	}
	return p.setting
}

// speedOf returns the mean over the CPUs of their upper limit, against the original one.
func speedOf(policies []policy, found settings) float64 {
	var sum, cpus float64
	for _, p := range policies {
		sum += float64(p.cpus) * min(1, float64(p.Max)/float64(max(1, p.original(found).Max)))
		cpus += float64(p.cpus)
	}
	return sum / max(cpus, 1)
}
