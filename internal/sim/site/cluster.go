package site

import (
	"fmt"
	"math"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/calibrate"
	"github.com/mapek-project/mapek/internal/energy/typical"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

const (
	// maxGPUs is what a chassis holds. A host that offers more shares each among several tasks.
	maxGPUs = 16
)

// Models are the same hosts, in the same order, under three guesses at their power and the time that they take to boot.
type Models struct {
	// Middle is the best guess. Low and High are those under which switching a host off saves least and most.
	Middle, Low, High *cluster.Spec
	Assumptions       []Assumption
}

// hostType is what like hosts have in common.
type hostType struct {
	typical.Machine
	guess Guess
	// memoryClass is the nearest power of two, since like hosts report slightly different amounts.
	memoryClass int
}

// group is the hosts of one type. They share their readings.
type group struct {
	hostType
	hosts []string
	// samples are of whole hosts, and processorSamples of their processors.
	samples, processorSamples []calibrate.Sample
	power                     power
}

// Cluster turns hosts into a cluster of that name. The caller sets its scheduler.
func Cluster(name string, hosts []Host) (Models, error) {
	if len(hosts) == 0 {
		return Models{}, fmt.Errorf("%s describes no host", name)
	}
	groups, groupOf := groupHosts(hosts)
	for _, g := range groups {
		g.power = powerOf(g.modelCurves(), g.samples)
		if g.power.basis == modelled {
			g.power.takeRise(g.processorSamples)
		}
	}
	models := Models{
		Low:         specOf(name, hosts, groupOf, power.lowHardware),
		Middle:      specOf(name, hosts, groupOf, power.middleHardware),
		High:        specOf(name, hosts, groupOf, power.highHardware),
		Assumptions: assumptions(groups),
	}
	if err := models.Middle.Validate(); err != nil {
		return Models{}, fmt.Errorf("%s: %w", humantext.Printable(name), err)
	}
	return models, nil
}

// groupHosts returns the groups in the order of their first hosts, and the group of each host.
func groupHosts(hosts []Host) (groups, groupOf []*group) {
	byType := make(map[hostType]*group)
	for _, host := range hosts {
		key := typeOf(host)
		g := byType[key]
		if g == nil {
			g = &group{hostType: key}
			byType[key] = g
			groups = append(groups, g)
		}
		g.hosts = append(g.hosts, host.Name)
		g.samples = appendSamples(g.samples, host.Readings)
		g.processorSamples = appendSamples(g.processorSamples, host.ProcessorReadings)
		groupOf = append(groupOf, g)
	}
	return groups, groupOf
}

func appendSamples(samples []calibrate.Sample, readings []Reading) []calibrate.Sample {
	for _, reading := range readings {
		samples = append(samples, calibrate.Sample{Load: reading.Load, Watts: float64(reading.Watts)})
	}
	return samples
}

func typeOf(host Host) hostType {
	return hostType{
		Machine: typical.Machine{
			CPUs: host.Cores, ThreadsPerCore: host.ThreadsPerCore, Year: host.Year, GPUs: gpusIn(host.Resources),
		},
		guess:       host.Guess,
		memoryClass: int(math.Round(math.Log2(float64(max(host.MemoryMB, 1))))),
	}
}

// gpusIn counts the resources named like "gpu", "nvidia.com/gpu" or "gres/gpu:a100". Slurm lists
// the same cards both with and without their model.
func gpusIn(resources knowledge.Amounts) int {
	var plain, byModel knowledge.Quantity
	for _, amount := range resources {
		name := amount.Resource[strings.LastIndex(amount.Resource, "/")+1:]
		switch {
		case name == "gpu":
			plain += amount.Quantity
		case strings.HasPrefix(name, "gpu:"):
			byModel += amount.Quantity
		}
	}
	return int(min(max(plain, byModel)/knowledge.Unit, maxGPUs))
}

func specOf(name string, hosts []Host, groupOf []*group, hardwareOf func(power) knowledge.Hardware) *cluster.Spec {
	type key struct {
		group  *group
		memory knowledge.Megabytes
	}
	shared := make(map[key]*knowledge.Hardware)
	spec := &cluster.Spec{Name: name, LiveMigration: true}
	for i, host := range hosts {
		like := key{groupOf[i], host.MemoryMB}
		if shared[like] == nil {
			hardware := hardwareOf(like.group.power)
			hardware.Cores, hardware.CoreMIPS, hardware.Memory = host.Cores, knowledge.StandardCoreMIPS, host.MemoryMB
			shared[like] = &hardware
		}
		spec.Hosts = append(spec.Hosts,
			cluster.Host{Name: host.Name, Hardware: shared[like], Labels: host.Labels, Resources: host.Resources})
	}
	return spec
}
