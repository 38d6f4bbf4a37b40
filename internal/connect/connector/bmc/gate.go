package bmc

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// loginPause follows a refused password. It is longer than the quarter of an hour over which
	// pam_faillock counts failures towards a lock-out.
	loginPause = 30 * time.Minute
	// doubtPause follows the first refusal of a password that has worked, which a restarting BMC may give.
	doubtPause = time.Minute
)

// gate lets one call at a time through to a BMC, and keeps a wrong password from locking its account.
type gate struct {
	turn chan struct{}
	// password was tried last. It worked, or else it met refusal and is not tried before until.
	password string
	worked   bool
	refusal  error
	until    time.Time
}

func newGate() *gate { return &gate{turn: make(chan struct{}, 1)} }

// isIdle reports whether no call is passing, and no refused password is being held back.
func (g *gate) isIdle() bool {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
		return !time.Now().Before(g.until)
	default:
		return false
	}
}

func (g *gate) pass(ctx context.Context, password string, call func() error) error {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if password != g.password {
		g.password, g.worked, g.until = password, false, time.Time{}
	}
	if time.Now().Before(g.until) {
		return g.refusal
	}
	err := call()
	if !errors.Is(err, ErrLogin) {
		g.worked = g.worked || err == nil
		return err
	}
	pause := loginPause
	if g.worked {
		pause = doubtPause
	}
	g.worked = false
	g.until = time.Now().Add(pause)
	g.refusal = fmt.Errorf("%w; to avoid a lock-out, it gets no other try for %v", err, pause)
	return err
}
