//go:build !linux

package main

import "time"

// cpuSoFar is not measured here, so the section "commands" leaves out the loop's part.
func cpuSoFar(int) time.Duration { return 0 }
