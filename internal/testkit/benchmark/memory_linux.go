package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

func peakMegabytes(process *os.ProcessState) float64 {
	return float64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// forgetPeak lowers this process's own peak to what it needs now. Linux counts that peak towards the peak of
// each program that it starts.
func forgetPeak() {
	const resetPeak = "5"
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0) // without it, small peaks are overstated
}
