// Package api is the sidecar's HTTP interface, which docs/reference/http.md describes.
package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/mapek-project/mapek/internal/base/httpserve"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/server/api/token"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/loop"
)

const (
	// startWait is how long a request waits for a loop that is still reading its log.
	startWait = 5 * time.Second
	// turnWait is how long a request waits for others to make room.
	turnWait = time.Second
	// electionTime outlasts two elections in a NATS cluster, so that those leave a process ready.
	electionTime = 20 * time.Second
	// maxExplanations and maxRecordings bound the requests that go over all of the log, and
	// wholeReadWait each one's time.
	maxExplanations = 2
	maxRecordings   = 4
	wholeReadWait   = time.Hour
)

var errStarting = errors.New("the loop is still reading its log")

// Server answers for one loop. It can serve before the loop has started, so that a long start is
// not taken for a dead process.
type Server struct {
	// Simulated has the page say that the cluster and its meters are not real. Set it before serving.
	Simulated bool

	tokens  token.Set
	console *console.Console
	logger  zerolog.Logger
	metrics *metrics
	// bodies counts the bytes of events in memory, and the others the reads of the log in progress.
	bodies, pages, explanations *semaphore.Weighted
	recordings                  *recordings
	// outageGrace is for how long the process stays ready while NATS does not answer.
	outageGrace time.Duration

	// live is set before started is closed.
	live    *loop.Live
	started chan struct{}
}

// New returns a server that knows these tokens.
func New(tokens token.Set, console *console.Console, logger zerolog.Logger) *Server {
	return &Server{
		tokens: tokens, console: console, logger: logger, metrics: newMetrics(), started: make(chan struct{}),
		bodies: semaphore.NewWeighted(maxBodies * maxBody), pages: semaphore.NewWeighted(maxPages),
		explanations: semaphore.NewWeighted(maxExplanations), recordings: newRecordings(),
		outageGrace: electionTime,
	}
}

// Attach hands over the loop once it has started, and the console has it. Call it once.
func (s *Server) Attach(live *loop.Live) {
	s.live = live
	s.metrics.registry.MustRegister(health{s.console})
	close(s.started)
}

// Serve answers requests until the context ends, and then lets those in progress finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	return httpserve.HTTP(ctx, listener, s.handler(), s.logger)
}

func (s *Server) getReady(w http.ResponseWriter, _ *http.Request) {
	select {
	case <-s.started:
	default:
		refuse(w, http.StatusServiceUnavailable, errStarting)
		return
	}
	select {
	case <-s.live.Done():
		refuse(w, http.StatusServiceUnavailable, loop.ErrStopped)
		return
	default:
	}
	if s.live.Unreachable() > s.outageGrace {
		refuse(w, http.StatusServiceUnavailable, loop.ErrUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// withLoop holds a request back until the loop has started.
func (s *Server) withLoop(handle http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-s.started:
			handle(w, r)
		case <-time.After(startWait):
			refuse(w, http.StatusServiceUnavailable, errStarting)
		}
	})
}

// takeTurn takes a share of a limited resource, which the caller must release, or answers 429.
func takeTurn(w http.ResponseWriter, r *http.Request, resource *semaphore.Weighted, share int64) bool {
	patience, cancel := context.WithTimeout(r.Context(), turnWait)
	defer cancel()
	err := resource.Acquire(patience, share)
	if err != nil {
		refuse(w, http.StatusTooManyRequests, errors.New("too many requests are in progress"))
		return false
	}
	return true
}

// statusOf returns the status for an error of a known sort, and otherwise the one given.
func statusOf(err error, otherwise int) int {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge, errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, events.ErrMediaType), errors.Is(err, errEncoding):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, loop.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, console.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, console.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, loop.ErrBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, loop.ErrStopped), errors.Is(err, loop.ErrFull), errors.Is(err, loop.ErrUnavailable):
		return http.StatusServiceUnavailable
	default:
		return otherwise
	}
}

func refuse(w http.ResponseWriter, status int, why error) {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	httpserve.JSON(w, status, map[string]string{"error": why.Error()})
}

// Address returns where this machine reaches a listener.
func Address(listener net.Listener) string {
	at := *listener.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	return at.String()
}
