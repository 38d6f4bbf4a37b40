package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuSoFar returns the CPU time of a running process, or 0 if it has ended.
func cpuSoFar(pid int) time.Duration {
	const schedulerClock = 2
	clock := int32(^pid<<3 | schedulerClock) // as clock_getcpuclockid(3) names it
	var used unix.Timespec
	if err := unix.ClockGettime(clock, &used); err != nil {
		return 0
	}
	return time.Duration(used.Nano())
}
