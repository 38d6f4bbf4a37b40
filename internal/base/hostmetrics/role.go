package hostmetrics

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/prometheus/common/model"
)

// role is what a series says about a machine.
type role uint8

const (
	unknown    role = iota // CPU load, unless other series are known to be that
	cpuModes               // a counter of the seconds that one CPU has spent in one mode
	cpuSeconds             // a counter of the CPU time used
	cpuShare               // the busy share of a host's CPUs, from 0 to 1
	cores
	memoryTotal
	memoryAvailable
	memoryUsed
	watts           // of a whole host
	processorJoules // a counter of RAPL, for one package or its memory
	processorWatts
	otherCounter
)

func (r role) isCounter() bool { return r == cpuModes || r == cpuSeconds || r == processorJoules }

// The names of series that are worked out by a query. Those that node-mixin has rules for are its own.
const (
	CPUShareName       = "instance:node_cpu_utilisation:rate5m"
	CoresName          = "instance:node_num_cpu:sum"
	ProcessorWattsName = "instance:node_rapl_joules:rate5m"
)

// WattsNames matches the metrics in which the exporters for IPMI and Redfish give a whole host's power.
const WattsNames = `ipmi_dcmi_power_consumption(_current)?_watts|redfish_chassis_power_average_consumed_watts|` +
	`idrac_power_control_consumed_watts`

const nameAdvice = "give files of other things than CPU load names such as cores.json, memory.json and power.json"

type rule struct {
	pattern *regexp.Regexp
	role    role
}

func whole(pattern string, r role) rule { return rule{regexp.MustCompile(`^(?:` + pattern + `)$`), r} }

// byMetric gives the role of a metric's name. The first that matches counts.
var byMetric = []rule{
	whole(`node_cpu_seconds_total|windows_cpu_time_total`, cpuModes),
	whole(`container_cpu_usage_seconds_total|process_cpu_seconds_total|libvirt_domain_info_cpu_time_seconds_total`,
		cpuSeconds),
	whole(`instance:node_cpu_utili[sz]ation:rate\d+m`, cpuShare),
	whole(CoresName+`|machine_cpu_cores|windows_cs_logical_processors`, cores),
	whole(`node_memory_MemTotal_bytes|machine_memory_bytes|windows_cs_physical_memory_bytes`, memoryTotal),
	whole(`node_memory_MemAvailable_bytes|windows_memory_available_bytes`, memoryAvailable),
	whole(WattsNames, watts),
	whole(`node_rapl_(package|dram)_joules_total`, processorJoules),
	whole(ProcessorWattsName, processorWatts),
	whole(`.*_total`, otherCounter),
}

// byFileName gives the role of series that say nothing themselves, by the words of their file's name.
var byFileName = []rule{
	whole(`.*\brapl\b.*`, processorWatts),
	whole(`.*\b(power|watts?)\b.*`, watts),
	whole(`.*\b(mem|memory|ram) ?(available|avail|free)\b.*`, memoryAvailable),
	whole(`.*\b(mem|memory|ram) ?(used|usage)\b.*|.*\bused (mem|memory|ram)\b.*`, memoryUsed),
	whole(`.*\b(mem|memory|ram|memtotal)\b.*`, memoryTotal),
	whole(`.*\b(usage|used|busy|load)\b.*`, unknown),
	whole(`.*\b(cores|cpus)\b.*`, cores),
}

var spaced = strings.NewReplacer("_", " ", "-", " ")

func firstMatch(rules []rule, text string) role {
	for _, rule := range rules {
		if rule.pattern.MatchString(text) {
			return rule.role
		}
	}
	return unknown
}

func roleOf(from Source, labels model.Metric) role {
	if known := firstMatch(byMetric, string(labels[model.MetricNameLabel])); known != unknown {
		return known
	}
	named := from.roleByName()
	switch {
	case named != unknown:
		return named
	case from.Unit == "W":
		return watts
	case from.Unit == "B":
		return memoryTotal
	default:
		return unknown
	}
}

func (s Source) roleByName() role {
	if !s.Several {
		return unknown
	}
	return firstMatch(byFileName, spaced.Replace(strings.ToLower(filepath.Base(s.Path))))
}

// Describes reports whether the name or unit of a file says that it holds something else than CPU load.
func (s Source) Describes() bool { return roleOf(s, nil) != unknown }

// unitInName returns the unit that a metric's name ends in, by Prometheus's conventions, or "".
func unitInName(name string) string {
	words := strings.FieldsFunc(name, func(c rune) bool { return c == '_' || c == ':' })
	if len(words) == 0 {
		return ""
	}
	return map[string]string{"ratio": "fraction", "percent": "%", "cores": "cores"}[words[len(words)-1]]
}
