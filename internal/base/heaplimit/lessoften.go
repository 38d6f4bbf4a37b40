package heaplimit

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// extraGrowth is how much more than usual the heap may grow between two collections.
	extraGrowth = 32 << 20
	// smallestHeap is the size that the runtime assumes for any smaller heap.
	smallestHeap = 4 << 20
)

var startPacing = sync.OnceFunc(pace)

// CollectLessOften lets the heap grow by a fixed amount more between two collections. A simulation
// keeps a few megabytes and allocates gigabytes, so it would spend a third of its time collecting.
// It does nothing if GOGC is set.
//
// A large unused slice would do the same, but the runtime sometimes clears it, which takes 15 ms.
func CollectLessOften() {
	if os.Getenv("GOGC") == "" {
		startPacing()
	}
}

// pace sets the heap's growth for the next collection, and runs again after that.
func pace() {
	kept := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(kept)
	debug.SetGCPercent(growthPercent(kept[0].Value.Uint64() + kept[1].Value.Uint64()))
	garbage := new(*int) // the runtime may keep a small value without pointers alive beside others
	runtime.AddCleanup(garbage, func(struct{}) { pace() }, struct{}{})
}

// growthPercent returns the value of GOGC that lets a heap double, and then grow by extraGrowth.
func growthPercent(kept uint64) int {
	return 100 + int(100*extraGrowth/max(kept, smallestHeap))
}
