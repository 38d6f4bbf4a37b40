// Package web is the sidecar's HTTP interface, which docs/sidecar.md describes.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/mapek-project/mapek/loop"
)

const (
	// startWait is how long a request waits for a loop that is still reading its log.
	startWait = 5 * time.Second
	// turnWait is how long a request waits for others to make room.
	turnWait = time.Second
	// stopGrace is how long the requests in progress may delay a stop.
	stopGrace = 3 * time.Second
)

var errStarting = errors.New("the loop is still reading its log")

// Server answers for one loop. It can serve before the loop has started, so that a long start is
// not taken for a dead process.
type Server struct {
	token   string
	logger  zerolog.Logger
	metrics *metrics
	// bodies counts the bytes of events in memory, and pages the reads of the log in progress.
	bodies, pages *semaphore.Weighted

	// live is set before started is closed.
	live    *loop.Live
	started chan struct{}
}

// New returns a server that asks for the token on everything under /v1.
func New(token string, logger zerolog.Logger) *Server {
	return &Server{
		token: token, logger: logger, metrics: newMetrics(), started: make(chan struct{}),
		bodies: semaphore.NewWeighted(maxBodies * maxBody), pages: semaphore.NewWeighted(maxPages),
	}
}

// Attach hands over the loop once it has started. Call it once.
func (s *Server) Attach(live *loop.Live) {
	s.live = live
	s.metrics.registry.MustRegister(dropsOf(live))
	close(s.started)
}

// Serve answers requests until the context ends, and then lets those in progress finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(s.logger.With().Str("level", "warn").Str("from", "http").Logger(), "", 0),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err := <-served:
		return errors.Join(fmt.Errorf("serve HTTP: %w", err), server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // a client that is cut off was promised nothing
	}
	<-served
	return nil
}

func (s *Server) routes() http.Handler {
	v1 := http.NewServeMux()
	v1.Handle("POST /v1/events", s.withLoop(s.postEvents))
	v1.Handle("GET /v1/decisions", s.withLoop(s.getDecisions))

	root := http.NewServeMux()
	root.Handle("/v1/", s.metrics.countRequests(s.authorize(v1)))
	root.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	root.HandleFunc("GET /readyz", s.getReady)
	root.Handle("GET /metrics", s.metrics.page())
	return root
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
	default:
		fmt.Fprintln(w, "ok")
	}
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
	if resource.Acquire(patience, share) != nil {
		refuse(w, http.StatusTooManyRequests, errors.New("too many requests are in progress"))
		return false
	}
	return true
}

func refuse(w http.ResponseWriter, status int, why error) {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	answer(w, status, map[string]string{"error": why.Error()})
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
