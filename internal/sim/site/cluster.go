package site

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// Models are the same hosts, in the same order, under three guesses at their power.
type Models struct {
	// Middle is the best guess. Low and High are those under which switching a host off saves least and most.
	Middle, Low, High *cluster.Spec
	Assumptions       []Assumption
}

// Cluster turns hosts into a cluster of that name. The caller sets its scheduler.
func Cluster(name string, hosts []Host) (Models, error) {
	if len(hosts) == 0 {
		return Models{}, fmt.Errorf("%s describes no host", name)
	}
	return Models{
		Middle: specOf(name, hosts, 1), Low: specOf(name, hosts, 0.6), High: specOf(name, hosts, 1.5),
		Assumptions: []Assumption{"A host draws 60 W and 2 W a core when idle, and 5 W more for each busy core."},
	}, nil
}

func specOf(name string, hosts []Host, scale float64) *cluster.Spec {
	spec := &cluster.Spec{Name: name, LiveMigration: true}
	for _, host := range hosts {
		idle := knowledge.Watts(scale * float64(60+2*host.Cores))
		full := idle + knowledge.Watts(5*host.Cores)
		hardware := &knowledge.Hardware{
			Cores: host.Cores, CoreMIPS: 2500, Memory: host.MemoryMB, OffWatts: 10,
			Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{idle, full}}},
			Boot:        knowledge.Transition{Duration: 180, Watts: idle},
			Stop:        knowledge.Transition{Duration: 30, Watts: idle},
		}
		spec.Hosts = append(spec.Hosts,
			cluster.Host{Name: host.Name, Hardware: hardware, Labels: host.Labels, Resources: host.Resources})
	}
	return spec
}
