package simulation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// busyShare is about what the loop expects a task to use of its reservation, before its first sample.
const busyShare = 1.0 / 3

// runsAlready reports whether a task is a service that ran before its history began, and may be on any host.
func runsAlready(task *workload.Task) bool {
	for label := range task.Labels {
		if strings.HasPrefix(label, "mapek/") { // it may say where the task must run
			return false
		}
	}
	return task.Job == nil && task.Arrival == 0
}

// startsBusy reports whether the first tasks want more than the loop would expect. Left to place them
// all at once, it would overload hosts in a way that the real cluster never saw.
func startsBusy(load *workload.Workload) bool {
	var wanted, reserved knowledge.MIPS
	for i := range load.Tasks {
		if task := &load.Tasks[i]; runsAlready(task) {
			wanted += task.Demand[0]
			reserved += task.Reservation.MIPS
		}
	}
	return wanted > busyShare*reserved
}

// spreadOver returns a copy of a workload in which the first tasks have hosts. The largest task goes
// first, to the least loaded host that has the memory.
func spreadOver(hosts []cluster.Host, load *workload.Workload) *workload.Workload {
	spread := *load
	spread.Tasks = slices.Clone(load.Tasks)
	type first struct {
		*workload.Task
		peak knowledge.MIPS
	}
	var tasks []first
	for i := range spread.Tasks {
		if task := &spread.Tasks[i]; runsAlready(task) {
			tasks = append(tasks, first{task, slices.Max(task.Demand)})
		}
	}
	slices.SortStableFunc(tasks, func(a, b first) int { return cmp.Compare(b.peak, a.peak) })

	mips := make([]knowledge.MIPS, len(hosts))
	memory := make([]knowledge.Megabytes, len(hosts))
	for _, task := range tasks {
		best := -1
		var lowest knowledge.MIPS
		for i, host := range hosts {
			hardware := host.Hardware
			hasRoom := hardware.Memory == 0 || memory[i]+task.Reservation.Memory <= hardware.Memory
			share := (mips[i] + task.peak) / (knowledge.MIPS(hardware.Cores) * hardware.CoreMIPS)
			if hasRoom && (best < 0 || share < lowest) {
				best, lowest = i, share
			}
		}
		if best >= 0 {
			task.Host = hosts[best].Name
			mips[best] += task.peak
			memory[best] += task.Reservation.Memory
		}
	}
	return &spread
}
