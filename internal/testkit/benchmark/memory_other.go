//go:build !linux

package main

import (
	"math"
	"os"
)

// peakMegabytes is not measured here, since each system reports it in its own way.
func peakMegabytes(*os.ProcessState) float64 { return math.NaN() }

func forgetPeak() {}
