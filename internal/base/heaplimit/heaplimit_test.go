package heaplimit

import (
	"context"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLimitLeavesRoomAboveALargeHeap(t *testing.T) {
	assert.EqualValues(t, floor, limitFor(10<<20, 10<<20))
	assert.EqualValues(t, 360<<20, limitFor(240<<20, 240<<20))
	assert.EqualValues(t, 628<<20, limitFor(500<<20, 500<<20))
	assert.EqualValues(t, 6<<30, limitFor(5<<30, 5<<30))
}

func TestTheLimitKeepsTheRoomOfARecentPeak(t *testing.T) {
	assert.EqualValues(t, 528<<20, limitFor(400<<20, 410<<20), "a low peak fits in the usual headroom")
	assert.EqualValues(t, 596<<20, limitFor(400<<20, 500<<20))
}

func TestTheLimitIsPutBackAtTheEnd(t *testing.T) {
	before := debug.SetMemoryLimit(-1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	Follow(ctx)
	assert.Equal(t, before, debug.SetMemoryLimit(-1))
}

func TestASmallHeapMayGrowManyTimesOverButALargeOneOnlyDoubles(t *testing.T) {
	assert.Equal(t, 900, growthPercent(0))
	assert.Equal(t, 200, growthPercent(32<<20))
	assert.Equal(t, 100, growthPercent(8<<30))
}
