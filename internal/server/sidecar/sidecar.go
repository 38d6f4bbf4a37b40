// Package sidecar puts `mapek run` together: a live loop, its effectors and its HTTP interface.
package sidecar

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/inventory"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// Sidecar is what one run is made of.
type Sidecar struct {
	Rules *rules.Set
	// RulesPath is where they are read again. It is empty for the built-in ones.
	RulesPath string
	// NATS and Only place this process among others. They are zero for a loop in one process.
	NATS loop.NATS
	Only []string
	// Config may be nil. Every action is then observed, and none can be sent.
	Config  *config.Config
	DataDir string
	Address string
	// NATSAddress, if set, is where the embedded NATS server listens. It has the same TLS and tokens.
	NATSAddress string
	TLS         TLS
	// ConfigPath is where wake-all finds the effectors when the loop is down.
	ConfigPath string
	// Getenv reads the tokens that are given in the environment, and systemd's socket.
	Getenv func(string) string
	Logger zerolog.Logger

	// reloaded replaces Rules once the files have changed.
	reloaded atomic.Pointer[rules.Set]
}

// Run serves until the context ends, which is no error, or until something fails.
func (s *Sidecar) Run(ctx context.Context) error {
	operator, err := s.openOperatorSide(ctx)
	if err != nil {
		return err
	}
	parts, running := errgroup.WithContext(ctx)
	// The loop outlives the server, so that a request in progress is still stored and answered.
	looping, stopLoop := context.WithCancel(context.WithoutCancel(ctx))
	parts.Go(func() error {
		defer stopLoop()
		return operator.server.Serve(running, operator.listener)
	})
	parts.Go(func() error { return s.runLoop(looping, operator) })
	if err := parts.Wait(); err != nil {
		return err
	}
	s.Logger.Info().Msg("stopped")
	return nil
}

func (s *Sidecar) runLoop(ctx context.Context, operator *operatorSide) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	onRecord := func(record knowledge.Record) error {
		operator.console.Hear(record)
		if decision, ok := record.Decision(); ok {
			operator.server.Count(decision)
			s.logDecision(decision)
		}
		return nil
	}
	cluster, err := s.openInventory()
	if err != nil {
		return err
	}
	cluster.SetSleepList(operator.sleepList)
	mode, effectors := s.effectors(cluster)
	started := newAwaitedLoop()
	collectors, err := s.collectors(operator.server, cluster.Join(started.inspect))
	if err != nil {
		return err
	}
	listener, err := s.natsListener(operator.tokens)
	if err != nil {
		return err
	}
	live, err := loop.Start(ctx, loop.LiveOptions{
		Options:      loop.Options{Rules: s.Rules, Safety: s.safety(), Logger: s.Logger, OnRecord: onRecord},
		NATS:         s.NATS,
		NATSListener: listener,
		OnNATSEvents: operator.server.CountEvents,
		Only:         s.Only,
		Retention:    cmp.Or(s.Config, new(config.Config)).Retention,
		DataDir:      s.DataDir,
		Effectors:    effectors,
		Collectors:   collectors,
	})
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	s.logNATSAddress(live)
	earlier := troublesIn(live.Counts())
	operator.open(ctx, live)
	started.set(live)
	s.Logger.Info().Str("mode", string(mode)).Str("data", s.DataDir).Msg("ready")
	s.notifyReady(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { operator.attend(ctx, live) })
	watching.Go(func() { s.watchRules(ctx, live, hangups) })
	s.warnOfTrouble(live, earlier)
	watching.Wait()
	return live.Close()
}

// openInventory opens the config's connectors and effectors. A process without the executor never has the
// lease, so it need not have their secrets.
func (s *Sidecar) openInventory() (*inventory.Inventory, error) {
	if s.Config == nil || !s.mayLead() {
		return inventory.New(new(config.Config), s.Logger)
	}
	return inventory.New(s.Config, s.Logger)
}

func (s *Sidecar) mayLead() bool { return len(s.Only) == 0 || slices.Contains(s.Only, "executor") }

func (s *Sidecar) effectors(cluster *inventory.Inventory) (knowledge.Mode, []loop.Effector) {
	if s.Config == nil {
		// Whoever tries rules out wants to see whole plans, not each refused at its first step.
		observer := knowledge.Effector{Name: "observer", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeObserve}
		return observer.Mode, []loop.Effector{{Effector: observer}}
	}
	return s.Config.Mode, cluster.Effectors()
}

// logDecision shows actions, which touch the world, at a higher level than what led to them.
func (s *Sidecar) logDecision(decision knowledge.Decision) {
	level := zerolog.InfoLevel
	switch {
	case decision.Kind != knowledge.KindAction:
		level = zerolog.DebugLevel
	case decision.State == knowledge.Failed, decision.State == knowledge.Refused:
		level = zerolog.WarnLevel
	}
	line := s.Logger.WithLevel(level).Str("name", decision.Name).Str("subject", decision.Subject).
		Str("state", string(decision.State)).Str("id", string(decision.ID))
	if decision.Reason != "" {
		line = line.Str("reason", decision.Reason)
	}
	line.Msg(string(decision.Kind))
}

func (s *Sidecar) safety() knowledge.Safety {
	if s.Config == nil {
		return config.DefaultSafety()
	}
	return s.Config.Safety
}
