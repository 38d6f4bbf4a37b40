package wakeall

import (
	"context"
	"slices"
	"time"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// followPause lies between two looks at a loop that is waking its hosts.
	followPause = 250 * time.Millisecond
	// obeyLooks is how many of them a loop gets to show the pause. One that does not has been resumed.
	obeyLooks = 60
	// markLooks is how many it gets to lift its cordons once the hosts have woken.
	markLooks = 240
)

// Progress is how far a running loop has got with a wake-all.
type Progress struct {
	// Paused is the order that has paused the loop, or nil.
	Paused *knowledge.Command
	Asleep []string
	// Marked are the hosts that have a cordon of the loop's, hard or soft.
	Marked []string
	// SetAside says, by host, why it did not wake.
	SetAside map[string]string
	// Drained says, by host, who ordered its drain. Such a host keeps its cordon, and is not woken.
	Drained map[string]string
	// Waiting are the actions that are not under way.
	Waiting []knowledge.Header
}

// Follow watches a loop that has been ordered to wake all, until each host has woken, has had its
// power_on accepted, or has failed. It returns those that failed. If it returns an error,
// the hosts that it was still waiting for are among them.
func Follow(ctx context.Context, hosts []string, look func(context.Context) (Progress, error)) ([]Wake, error) {
	f := follower{pending: hosts}
	var err error
	for err == nil {
		var progress Progress
		progress, err = look(ctx)
		if err != nil {
			break
		}
		if f.note(progress) {
			return f.failed, nil
		}
		err = sleep.For(ctx, followPause)
	}
	f.giveUp("it had not woken when this command stopped waiting")
	return f.failed, err
}

// FollowMarks waits for a loop to lift its cordons from all hosts but those that failed to wake. It returns
// the hosts that still have one when it gives up.
func FollowMarks(ctx context.Context, failed []Wake, look func(context.Context) (Progress, error)) ([]string, error) {
	hasFailed := func(host string) bool {
		return slices.ContainsFunc(failed, func(wake Wake) bool { return wake.Host == host })
	}
	for looks := 1; ; looks++ {
		progress, err := look(ctx)
		if err != nil {
			return nil, err
		}
		marked := slices.DeleteFunc(slices.Clone(progress.Marked), func(host string) bool {
			return hasFailed(host) || progress.Drained[host] != ""
		})
		if len(marked) == 0 || looks >= markLooks {
			return marked, nil
		}
		if progress.Paused == nil {
			return nil, nil // the loop has been resumed, so its cordons may be new
		}
		err = sleep.For(ctx, followPause)
		if err != nil {
			return marked, err
		}
	}
}

type follower struct {
	looks int
	// obeyed says that the loop has read the order.
	obeyed  bool
	pending []string
	failed  []Wake
}

func (f *follower) note(progress Progress) (over bool) {
	f.looks++
	if !f.obeyed {
		paused := progress.Paused != nil && progress.Paused.Order == knowledge.OrderWakeAll
		if !paused && f.looks < obeyLooks {
			return false
		}
		f.obeyed, f.pending = true, progress.Asleep
	}
	unsent := map[string]bool{}
	for _, host := range progress.Asleep {
		unsent[host] = true
	}
	for _, action := range progress.Waiting {
		if action.Reason == executor.WakeSent {
			delete(unsent, action.Subject)
		}
	}
	var pending []string
	for _, host := range f.pending {
		reason, failed := progress.SetAside[host]
		if drained := progress.Drained[host]; drained != "" {
			f.failed = append(f.failed, Wake{host, leftAlone + drained})
		} else if failed {
			f.failed = append(f.failed, Wake{host, reason})
		} else if unsent[host] {
			pending = append(pending, host)
		}
	}
	f.pending = pending
	if progress.Paused == nil {
		f.giveUp("the loop was resumed before it had woken")
	}
	return len(f.pending) == 0
}

func (f *follower) giveUp(reason string) {
	for _, host := range f.pending {
		f.failed = append(f.failed, Wake{host, reason})
	}
	f.pending = nil
}
