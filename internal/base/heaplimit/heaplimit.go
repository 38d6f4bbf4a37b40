// Package heaplimit keeps a long-running process close to the memory that it uses.
//
// Go lets the heap grow to twice what is in use. A loop's use peaks while it takes snapshots, so
// it would hold twice that peak. A fixed limit would make a large cluster's loop collect all the time.
package heaplimit

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

const (
	// floor is the size below which the garbage collector is left to itself.
	floor = 300 << 20
	// On top of the heap in use, half as much again is allowed up to smallHeadroom. A large heap gets
	// the share largeHeadroom, if that is more.
	smallHeadroom, largeHeadroom = 128 << 20, 0.2
	// peakHeadroom is the part of that which is allowed on top of a passing peak.
	peakHeadroom = 0.75
	interval     = 250 * time.Millisecond
	// remembered readings span two minutes, which is more than one round of a cluster's samples.
	remembered = int(2 * time.Minute / interval)
)

// Follow moves the runtime's soft memory limit with the heap in use, until the context ends.
// It does nothing if GOGC or GOMEMLIMIT is set.
func Follow(ctx context.Context) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	before := debug.SetMemoryLimit(floor)
	defer debug.SetMemoryLimit(before)
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var recent []uint64
	for sleep.For(ctx, interval) == nil {
		metrics.Read(inUse)
		recent = append(recent[max(len(recent)+1-remembered, 0):], inUse[0].Value.Uint64())
		debug.SetMemoryLimit(limitFor(slices.Min(recent), slices.Max(recent)))
	}
}

// limitFor takes the least and the most heap that were in use of late. The process needs the memory of the
// peak anyway, so keeping it between two peaks spares collections and costs nothing.
func limitFor(least, most uint64) int64 {
	return max(floor, int64(least+headroom(least)), int64(most)+int64(peakHeadroom*float64(headroom(most))))
}

func headroom(inUse uint64) uint64 {
	return max(min(inUse/2, smallHeadroom), uint64(float64(inUse)*largeHeadroom))
}
