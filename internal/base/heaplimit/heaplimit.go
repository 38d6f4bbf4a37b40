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
	"time"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

const (
	// floor is the size below which the garbage collector is left to itself.
	floor = 300 << 20
	// On top of the heap in use, half as much again is allowed up to smallHeadroom. A large heap gets
	// the share largeHeadroom, if that is more.
	smallHeadroom, largeHeadroom = 128 << 20, 0.2
	interval                     = 250 * time.Millisecond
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
	for sleep.For(ctx, interval) == nil {
		metrics.Read(inUse)
		debug.SetMemoryLimit(limitFor(inUse[0].Value.Uint64()))
	}
}

func limitFor(inUse uint64) int64 {
	headroom := max(min(inUse/2, smallHeadroom), uint64(float64(inUse)*largeHeadroom))
	return max(floor, int64(inUse+headroom))
}
