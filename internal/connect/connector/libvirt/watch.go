package libvirt

import (
	"context"
	"time"
)

// briefWait is how long a survey waits for a host that was silent before. The attempt to reach it goes
// on, and a later survey finds the outcome. So sleeping hosts do not slow every survey.
const briefWait = 500 * time.Millisecond

// watch keeps one host's connection from one survey to the next.
type watch struct {
	host *Host
	// last is the view of the last survey, or nil.
	last *view
	// since is when the host began to answer.
	since   time.Time
	daemon  daemon
	opening *opening
	// verdicts holds why the host cannot run each platform, or "".
	verdicts   map[platform]string
	verdictsAt time.Time
}

// opening is an attempt to connect. Its daemon and err may be read once done is closed.
type opening struct {
	cancel context.CancelFunc
	done   chan struct{}
	daemon daemon
	err    error
}

// look returns a new view. A connection that has closed since the last is replaced, as after a daemon's restart.
func (w *watch) look(ctx context.Context, c *Connector) *view {
	if w.daemon != nil && w.daemon.ended() != nil {
		w.disconnect()
	}
	earlier := w.last
	if w.daemon == nil {
		if err := w.connect(ctx, c); err != nil {
			w.last = silentView(w.host, err)
			return w.last
		}
		earlier = nil
	}
	defer endWith(ctx, w.daemon)()
	w.last = look(w.host, w.daemon, earlier, c.window())
	if w.last.silent != nil {
		w.disconnect()
	}
	return w.last
}

func (w *watch) connect(ctx context.Context, c *Connector) error {
	if w.opening == nil {
		w.opening = startOpening(ctx, c, w.host)
	}
	var impatient <-chan time.Time
	if w.last != nil && w.last.silent != nil {
		impatient = time.After(briefWait)
	}
	select {
	case <-impatient:
		return w.last.silent
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-w.opening.done:
	}
	attempt := w.opening
	w.opening = nil
	w.daemon = attempt.daemon
	w.since = time.Now()
	return attempt.err
}

func startOpening(ctx context.Context, c *Connector, host *Host) *opening {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	attempt := &opening{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(attempt.done)
		defer cancel()
		attempt.daemon, attempt.err = c.open(ctx, host, timeouts{open: c.patience, call: c.patience})
	}()
	return attempt
}

// disconnect closes the connection, or the attempt at one, and waits for that.
func (w *watch) disconnect() {
	if w.opening != nil {
		w.opening.cancel()
		<-w.opening.done
		w.daemon = w.opening.daemon
		w.opening = nil
	}
	if w.daemon != nil {
		w.daemon.end(errDone)
	}
	w.daemon = nil
	w.verdicts = nil
}

// verdictLife is how long a verdict is kept. QEMU may be upgraded while its daemon runs.
const verdictLife = 30 * time.Minute

// judge asks a host that has answered about the platforms on which it has no verdict yet.
func (w *watch) judge(ctx context.Context, platforms map[platform]bool) error {
	if w.verdicts == nil || time.Since(w.verdictsAt) > verdictLife {
		w.verdicts = map[platform]string{}
		w.verdictsAt = time.Now()
	}
	defer endWith(ctx, w.daemon)()
	for p := range platforms {
		if _, judged := w.verdicts[p]; judged {
			continue
		}
		verdict, err := whyUnfit(w.daemon, p)
		if err != nil {
			return explain(w.daemon, err)
		}
		w.verdicts[p] = verdict
	}
	return nil
}
