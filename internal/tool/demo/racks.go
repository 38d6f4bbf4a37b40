package demo

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

const (
	rackCount, rackSize = 4, 8
	servedDays          = 30
	// standbyWatts is what a host's BMC draws while the host is off.
	standbyWatts = 6
)

// newRacks returns a month of the demo's cluster, with what a page can show besides: racks,
// frequencies, a draw while off, and a tariff. All of those are made up.
func newRacks() (*plant.Plant, error) {
	spec, err := corner(rackCount * rackSize)
	if err != nil {
		return nil, err
	}
	for i := range spec.Hosts {
		host := &spec.Hosts[i]
		host.Hardware = withSteps(*host.Hardware)
		host.Labels = map[string]string{"rack": fmt.Sprintf("rack %c", 'A'+i/rackSize), "model": host.Labels["model"]}
	}
	var tariff knowledge.Tariff
	for days := range servedDays {
		midnight := plant.Start().Add(time.Duration(days) * day)
		tariff = append(tariff,
			knowledge.Period{From: midnight.Add(7 * time.Hour), Price: 0.28, Carbon: 380},
			knowledge.Period{From: midnight.Add(22 * time.Hour), Price: 0.16, Carbon: 260})
	}
	tasks := len(spec.Hosts) * taskCount / hostCount
	return plant.New(spec, workload.Generate(tasks, servedDays*day, seed), plant.Options{Tariff: tariff})
}

// withSteps adds lower frequencies, at which the power above idle falls with the square of the speed.
func withSteps(hardware knowledge.Hardware) *knowledge.Hardware {
	full := hardware.Frequency(1)
	idle, busy := full.Curve.At(0), full.Curve.At(1)
	hardware.Frequencies = nil
	hardware.OffWatts = standbyWatts
	hardware.Governor = ""
	for _, speed := range []float64{0.6, 0.8} {
		curve := knowledge.Curve{idle, idle + (busy-idle)*knowledge.Watts(speed*speed)}
		hardware.Frequencies = append(hardware.Frequencies, knowledge.Frequency{Speed: speed, Curve: curve})
	}
	hardware.Frequencies = append(hardware.Frequencies, full)
	return &hardware
}
