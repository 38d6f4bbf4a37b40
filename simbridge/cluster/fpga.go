package cluster

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	maxConfigurations = 10_000
	maxSlowdown       = 1000
)

// Fabric is a cluster's reconfigurable nodes, with the catalogue of what they can be loaded with.
type Fabric struct {
	Nodes     []knowledge.FPGA
	Catalogue []knowledge.Configuration
	// Failures are those of the nodes.
	Failures []Failure
}

// fabric is the fpga section as it is written.
type fabric struct {
	Slowdown       yamlfile.At[float64]                     `yaml:"slowdown"`
	Nodes          yamlfile.At[[]fpgaGroup]                 `yaml:"nodes,required"`
	Configurations yamlfile.Map[yamlfile.At[configuration]] `yaml:"configurations,required"`
}

// fpgaGroup is a run of numbered nodes, which take the listed areas in turn.
type fpgaGroup struct {
	Prefix           yamlfile.At[string]             `yaml:"prefix,required"`
	First            yamlfile.At[int]                `yaml:"first"`
	Count            yamlfile.At[int]                `yaml:"count"`
	Areas            yamlfile.At[[]yamlfile.At[int]] `yaml:"areas,required"`
	IdleWatts        yamlfile.At[knowledge.Watts]    `yaml:"idle_watts"`
	WattsPerArea     yamlfile.At[knowledge.Watts]    `yaml:"watts_per_area"`
	ReconfigureWatts yamlfile.At[knowledge.Watts]    `yaml:"reconfigure_watts"`
	TransferRate     yamlfile.At[float64]            `yaml:"transfer_mb_per_s"`
}

type configuration struct {
	Area      yamlfile.At[int]               `yaml:"area,required"`
	Load      yamlfile.At[knowledge.Seconds] `yaml:"load_s,required"`
	Bitstream yamlfile.At[float64]           `yaml:"bitstream_mb"`
	Slowdown  yamlfile.At[float64]           `yaml:"slowdown"`
}

// fabric reads the fpga section. Its nodes share their names with the hosts, so a failure can name either.
func (in *inventory) fabric(written yamlfile.At[fabric]) (f Fabric) {
	if !written.OK {
		return f
	}
	section := written.Value
	if section.Nodes.OK && len(section.Nodes.Value) == 0 {
		section.Nodes.Place.Report("nodes is empty: list at least one group, such as {prefix: f, areas: [2500]}")
	}
	for _, g := range section.Nodes.Value {
		f.Nodes = in.addFPGAs(f.Nodes, g)
	}
	if n := len(section.Configurations); n == 0 || n > maxConfigurations {
		written.Place.Report("fpga needs 1 to %d configurations, such as fft: {area: 1200, load_s: 2}",
			maxConfigurations)
		return f
	}
	yamlfile.Within(section.Slowdown, "slowdown", 1, maxSlowdown)
	for _, entry := range section.Configurations {
		c := entry.Value.Value
		if entry.Key == "" {
			entry.Place.Report("a configuration needs a name")
		}
		checkName(yamlfile.At[string]{Value: entry.Key, Place: entry.Place}, "a configuration's name")
		yamlfile.Within(c.Area, "area", 1, maxAmount)
		yamlfile.Within(c.Load, "load_s", 0, maxSeconds)
		yamlfile.Within(c.Bitstream, "bitstream_mb", 0, maxAmount)
		yamlfile.Within(c.Slowdown, "slowdown", 1, maxSlowdown)
		f.Catalogue = append(f.Catalogue, knowledge.Configuration{
			Name: entry.Key, Area: c.Area.Value, Load: c.Load.Value, Bitstream: c.Bitstream.Value,
			Slowdown: cmp.Or(c.Slowdown.Value, section.Slowdown.Value, knowledge.DefaultSlowdown),
		})
	}
	return f
}

func (in *inventory) addFPGAs(nodes []knowledge.FPGA, g fpgaGroup) []knowledge.FPGA {
	areas, node := g.Areas.Value, g.node()
	if g.Areas.OK && len(areas) == 0 {
		g.Areas.Place.Report("areas is empty: list at least one")
	}
	for _, area := range areas {
		yamlfile.Within(area, "an area", 1, maxAmount)
	}
	countOK := yamlfile.Within(g.Count, "count", 1, maxHosts)
	firstOK := yamlfile.Within(g.First, "first", 0, 1e9)
	if !checkName(g.Prefix, "prefix") || !countOK || !firstOK || len(areas) == 0 {
		return nodes
	}
	count := cmp.Or(g.Count.Value, len(areas))
	if len(in.taken)+count > maxHosts {
		g.Prefix.Place.Report("more hosts in all than the limit of %d", maxHosts)
		return nodes
	}
	for i := range count {
		node.Host = g.Prefix.Value + strconv.Itoa(g.First.Value+i)
		node.Area = areas[i%len(areas)].Value
		if !in.claim(node.Host, g.Prefix.Place) {
			break
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// node returns what the group's nodes have in common.
func (g fpgaGroup) node() knowledge.FPGA {
	watts := func(written yamlfile.At[knowledge.Watts], key string, assumed knowledge.Watts) knowledge.Watts {
		if !yamlfile.Within(written, key, 0, maxWatts) || !written.Given {
			return assumed
		}
		return written.Value
	}
	yamlfile.Within(g.TransferRate, "transfer_mb_per_s", 0, maxAmount)
	return knowledge.FPGA{
		IdleWatts:        watts(g.IdleWatts, "idle_watts", knowledge.DefaultIdleWatts),
		WattsPerArea:     watts(g.WattsPerArea, "watts_per_area", knowledge.DefaultWattsPerArea),
		ReconfigureWatts: watts(g.ReconfigureWatts, "reconfigure_watts", knowledge.DefaultReconfigureWatts),
		TransferRate:     g.TransferRate.Value,
	}
}

// takeFailures keeps the failures of its own nodes, and returns the rest.
func (f *Fabric) takeFailures(all []Failure) []Failure {
	own := make(map[string]bool, len(f.Nodes))
	for _, node := range f.Nodes {
		own[node.Host] = true
	}
	return slices.DeleteFunc(all, func(failure Failure) bool {
		if own[failure.Host] {
			f.Failures = append(f.Failures, failure)
		}
		return own[failure.Host]
	})
}
