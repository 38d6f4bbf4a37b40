package sidecar

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/httpserve"
	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/server/api"
	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/api/token"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/server/wakeall"
	"github.com/mapek-project/mapek/loop"
)

const (
	// roundInterval is how often the savings, the list of sleeping hosts and a left order are seen to.
	roundInterval = 2 * time.Second
	// keepInterval is how much of the savings a crash can lose.
	keepInterval = time.Minute
	// obeyWait bounds one attempt to log a left order.
	obeyWait = 10 * time.Second
)

// TLS names the PEM files with which the sidecar serves. It is zero for plain HTTP.
type TLS = httpserve.TLS

// operatorSide is what a sidecar offers its operators: the API, the console and wake-all's list.
type operatorSide struct {
	*Sidecar
	tokens    token.Set
	server    *api.Server
	listener  net.Listener
	console   *console.Console
	sleepList *wakeall.SleepList
}

func (s *Sidecar) openOperatorSide(ctx context.Context) (o *operatorSide, err error) {
	if err := statefile.CheckOwner(s.DataDir); err != nil { // the tokens are written before the log is opened
		return nil, err
	}
	tokens, err := despiteDamage(s.Logger, func() (token.Set, error) { return token.Load(s.DataDir, s.Getenv) })
	if err != nil {
		return nil, err
	}
	o = &operatorSide{Sidecar: s, tokens: tokens}
	o.console, err = despiteDamage(s.Logger, func() (*console.Console, error) { return console.New(s.DataDir, time.Now) })
	if err != nil {
		return nil, err
	}
	if s.Config != nil {
		o.console.ConfigureSavings(s.Config.Savings)
	}
	o.sleepList, err = despiteDamage(s.Logger, func() (*wakeall.SleepList, error) {
		return wakeall.OpenSleepList(s.DataDir)
	})
	if err != nil {
		return nil, err
	}
	o.server = api.New(tokens, o.console, s.Logger)
	o.listener, err = httpserve.Listen(ctx, s.Address, s.TLS, s.Logger)
	return o, err
}

// despiteDamage sets aside each damaged file that keeps load from succeeding. It is for files that
// start afresh, or that the loop makes again from its log.
func despiteDamage[T any](logger zerolog.Logger, load func() (T, error)) (T, error) {
	for {
		loaded, err := load()
		damage, damaged := errors.AsType[*statefile.DamageError](err)
		if !damaged {
			return loaded, err
		}
		kept, err := damage.SetAside()
		if err != nil {
			return loaded, errors.Join(damage, err)
		}
		logger.Warn().Err(damage).Str("kept", kept).Msg("a damaged file was set aside, and is made anew")
	}
}

// open lets operators at a loop that has started, and so holds the data folder. A wake-all that
// was ordered while it was down is obeyed first.
func (o *operatorSide) open(ctx context.Context, live *loop.Live) {
	o.console.Attach(live)
	o.sleepList.Attach(live)
	o.warn(errors.Join(o.round(ctx), o.address().Leave(o.DataDir)))
	o.server.Attach(live)
	o.Logger.Info().Str("url", o.address().URL+"/").Msg("serving the operator's page")
}

// attend does the rounds until the loop stops.
func (o *operatorSide) attend(ctx context.Context, live *loop.Live) {
	var estimating sync.WaitGroup
	defer estimating.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	estimating.Go(func() { o.console.Estimate(ctx) })
	rounds, keeps := time.NewTicker(roundInterval), time.NewTicker(keepInterval)
	defer rounds.Stop()
	defer keeps.Stop()
	for failing := false; ; {
		select {
		case <-rounds.C:
			err := o.round(ctx)
			if !failing {
				o.warn(err)
			}
			failing = err != nil
		case <-keeps.C:
			o.warn(o.console.KeepSavings())
		case <-live.Done():
			stopped := client.Address{Config: o.address().Config}
			o.warn(errors.Join(o.console.KeepSavings(), o.sleepList.Update(), stopped.Leave(o.DataDir)))
			return
		}
	}
}

func (o *operatorSide) round(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, obeyWait)
	defer cancel()
	obeyed, err := o.sleepList.Obey(ctx)
	if obeyed {
		o.Logger.Warn().Msg("paused, since wake-all was ordered while the loop did not answer")
	}
	o.console.CountSavings()
	return errors.Join(err, o.sleepList.Update())
}

func (o *operatorSide) warn(err error) {
	if err != nil {
		o.Logger.Warn().Err(err).Msg("the operator's files in the data folder are not up to date")
	}
}

func (o *operatorSide) address() client.Address {
	scheme := "https://"
	if o.TLS == (TLS{}) {
		scheme = "http://"
	}
	return client.Address{
		URL:         scheme + api.Address(o.listener),
		Certificate: absolute(o.TLS.Certificate),
		Config:      absolute(o.ConfigPath),
	}
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return whole
	}
	return path
}
