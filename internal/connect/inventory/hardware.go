package inventory

import (
	"slices"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/internal/energy/typical"
	"github.com/mapek-project/mapek/knowledge"
)

// gigabitRate is what a migration gets of a gigabit link, in MB/s. Few clusters have less.
const gigabitRate = 100

// migratesLive reports whether the cluster's tasks move while they run.
func (inv *Inventory) migratesLive() bool {
	return inv.surveyor != nil && inv.surveyorMember.Placement == knowledge.PlacementLive
}

// hardware returns a discovered host with the best power model that there is.
func (inv *Inventory) hardware(
	record *hostRecord, host knowledge.HostFact, cores int, memory knowledge.Megabytes,
) (_ *knowledge.Hardware, basis string) {
	cores = max(cores, 1)
	hardware, basis := assumed(cores), powermodel.Assumed
	if i := inv.modelFor(host.Name, host.Labels); i >= 0 {
		hardware, basis = inv.config.PowerModels[i].Hardware, powermodel.Given
	}
	hardware.Cores, hardware.CoreMIPS, hardware.Memory = cores, knowledge.StandardCoreMIPS, memory
	if inv.migratesLive() {
		hardware.TransferGuess = gigabitRate
	}
	_, listed := inv.Performer(knowledge.DoSetFrequency)
	if len(hardware.Frequencies) > 1 && (!listed || inv.unserved(knowledge.DoSetFrequency, host.Name)) {
		hardware.Governor = "own" // nothing could carry out another frequency
	}
	corrected := record.fit.Correct(&hardware)
	if corrected {
		basis = powermodel.Measured
	}
	return &hardware, basis
}

func (inv *Inventory) modelFor(host string, labels map[string]string) int {
	return slices.IndexFunc(inv.config.PowerModels, func(m config.PowerModel) bool { return m.Hosts.Picks(host, labels) })
}

// assumed is the model by which estimate gives watts to a host of unknown age.
func assumed(cpus int) knowledge.Hardware {
	return typical.Hardware(typical.Curves(typical.Machine{CPUs: cpus}).Middle, typical.OffWatts.Middle)
}
