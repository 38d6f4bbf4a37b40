package rescue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/internal/dispatch"
	"github.com/mapek-project/mapek/internal/statefile"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

const (
	// unknownBoot is the wait after a batch whose hardware was never described.
	unknownBoot = 30 * time.Second
	// callWait bounds the wait for one host's effector, so that a dead one cannot hold up the rest.
	callWait = time.Minute
)

// Waker switches on the listed hosts without the loop.
type Waker struct {
	DataDir string
	// Config is the file that has the effector for power_on. It is read only if some host is listed.
	Config string
	// Gap is the wait between batches. If it is nil, that is the longest boot of the earlier batch.
	Gap *time.Duration
	// Progress is told of each batch as it is sent.
	Progress func(hosts []string)
	Logger   zerolog.Logger
}

// WakeAll leaves the order for the loop, which from then on switches nothing off and pauses as soon
// as it can. Then it tries every listed host, whatever becomes of the others. The list stays as it
// is, since only a sensor can say that a host is on.
func (w Waker) WakeAll(ctx context.Context, order knowledge.Command) (*Report, error) {
	report := &Report{Wakes: []Wake{}}
	if err := statefile.Write(orderFile(w.DataDir), order); err != nil {
		report.NotPaused = err.Error() // a full disk must not keep the hosts asleep
	}
	hosts, err := readList(w.DataDir)
	if err != nil || len(hosts) == 0 {
		return report, err
	}
	dispatcher, safety, err := w.effector()
	if err != nil {
		return nil, fmt.Errorf("no host was woken, of %d asleep: %w", len(hosts), err)
	}
	var gap time.Duration
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(hosts)), batchSize(safety, len(hosts))) {
		select {
		case <-time.After(gap):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		w.Progress(batch)
		results := make([]Wake, len(batch))
		var calls sync.WaitGroup
		gap = 0
		for i, host := range batch {
			calls.Go(func() { results[i] = wake(ctx, dispatcher, host, hosts[host], safety) })
			gap = max(gap, cmp.Or(hosts[host].Boot.Duration(), unknownBoot))
		}
		calls.Wait()
		if report.Wakes = append(report.Wakes, results...); w.Gap != nil {
			gap = *w.Gap
		}
	}
	return report, ctx.Err()
}

func (w Waker) effector() (_ loop.Dispatcher, safety knowledge.Safety, _ error) {
	if w.Config == "" {
		return nil, safety, errors.New("the loop last ran with no config: give --config, with an effector for power_on")
	}
	settings, err := config.Load(w.Config)
	if err != nil {
		return nil, safety, err
	}
	view := knowledge.NewView()
	rights := &knowledge.Effectors{}
	for _, effector := range settings.Effectors {
		rights.List = append(rights.List, effector.Effector)
	}
	view.Apply(knowledge.Record{Body: rights})
	switch chosen, listed := view.EffectorFor(knowledge.DoPowerOn); {
	case !listed:
		return nil, safety, fmt.Errorf("no effector of %s lists power_on: give another --config", w.Config)
	case !chosen.Mode.Acts():
		return nil, safety, fmt.Errorf("the mode of %s is observe, in which nothing is changed: give a --config with mode: act", w.Config)
	default:
		i := slices.IndexFunc(settings.Effectors, func(e config.Effector) bool { return e.Name == chosen.Name })
		dispatcher, err := dispatch.New(settings.Effectors[i], w.Logger)
		return dispatcher, settings.Safety, err
	}
}

// batchSize is the strictest wake_at_once, since the list does not say which group a host is in.
func batchSize(safety knowledge.Safety, size int) int {
	for _, budget := range safety.Budgets {
		if budget.WakeAtOnce > 0 {
			size = min(size, budget.WakeAtOnce)
		}
	}
	return size
}

func wake(ctx context.Context, dispatcher loop.Dispatcher, host string, entry sleeper, safety knowledge.Safety) Wake {
	const rule = string(knowledge.OrderWakeAll)
	action := &knowledge.Action{Attempt: 1, Header: knowledge.Header{
		Name: knowledge.DoPowerOn, Subject: host, State: knowledge.Started,
		ID: knowledge.DeriveID(knowledge.KindAction, "", rule, host, time.Now(), 0),
	}}
	if entry.Sequence > 0 {
		action.Sequence = entry.Sequence + 1
	}
	patience := cmp.Or(safety.Timeouts[knowledge.DoPowerOn].Duration(), callWait+entry.Boot.Duration())
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch err := dispatcher.Dispatch(ctx, action); {
	case err == nil:
		return Wake{Host: host}
	case errors.Is(err, context.DeadlineExceeded):
		return Wake{host, fmt.Sprintf("no answer within %v", patience)}
	default:
		return Wake{host, err.Error()}
	}
}
