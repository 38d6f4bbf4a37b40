package standby

import (
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// waitPrice is what a wait is worth in joules. Nobody could name that figure, so it is steered:
// it rises while jobs have waited longer for boots than an idle timeout would have made them.
type waitPrice struct {
	// waited is what jobs have waited, and allowed what they would have under the timeout, in seconds.
	waited, allowed float64
	rival           coldStart
}

// perBoot returns the price of one job's waiting for a whole boot.
func (w *waitPrice) perBoot(h *knowledge.Hardware, timeout time.Duration, nodesPerJob float64) knowledge.Joules {
	// A timeout spends this much on a job's nodes in the hope of saving one wait.
	first := idleWatts(h).For(knowledge.SecondsOf(timeout)) * knowledge.Joules(nodesPerJob)
	boot := max(float64(h.Boot.Duration), 1)
	debt := (w.waited - 0.97*w.allowed) / boot
	return first * knowledge.Joules(2*math.Exp(min(max(0.5*debt/math.Sqrt(w.allowed/boot+100), -4), 4)))
}
