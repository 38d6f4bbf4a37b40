package fpga

import "github.com/mapek-project/mapek/knowledge"

// launch is what one way to run an FPGA task would take. It counts only what the task adds to a
// node that is on anyway.
type launch struct {
	// load is the time to reconfigure, which comes before run.
	load, run knowledge.Seconds
	joules    knowledge.Joules
	// idle is what the node draws with no work.
	idle knowledge.Watts
}

// launchOnFPGA prices a task on a configuration, which the node may have loaded already.
func launchOnFPGA(task *knowledge.FPGATask, node *knowledge.FPGA, c *knowledge.Configuration, loaded bool) launch {
	l := launch{run: task.TimeOn(c), idle: node.IdleWatts}
	if !loaded {
		l.load = node.LoadTime(c)
	}
	l.joules = node.ReconfigureWatts.For(l.load) + node.RunWatts(c).For(l.run)
	return l
}

// launchOnCPU prices a task on one more core of a host that has some busy.
func launchOnCPU(task *knowledge.FPGATask, host *knowledge.Hardware, busy int) launch {
	curve, cores := host.Frequency(1).Curve, float64(host.Cores)
	added := curve.At(float64(busy+1)/cores) - curve.At(float64(busy)/cores)
	return launch{run: task.CPUTime, joules: added.For(task.CPUTime), idle: curve[0]}
}

// time returns how long the task holds its room.
func (l launch) time() knowledge.Seconds { return l.load + l.run }

// price returns the launch as a plan records it.
func (l launch) price(summary string) knowledge.Price {
	return knowledge.Price{Summary: summary, Joules: l.joules, Cost: l.joules}
}

// postponed prices doing nothing for as long as the launch would take. That spends nothing yet,
// but the work is still to do, and the node has to stay on that much longer.
func (l launch) postponed() knowledge.Price {
	return knowledge.Price{Summary: "do nothing", Cost: l.joules + l.idle.For(l.time())}
}
