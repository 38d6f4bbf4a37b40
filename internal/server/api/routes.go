package api

import (
	_ "embed" // for the description
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/goccy/go-yaml"
	"github.com/klauspost/compress/gzhttp"

	"github.com/mapek-project/mapek/internal/server/api/token"
	"github.com/mapek-project/mapek/internal/server/page"
)

//go:embed openapi.yaml
var description []byte

// route is a pattern as in [http.ServeMux]. One that needs no right is open to all.
type route struct {
	pattern string
	needs   token.Right
	handle  http.HandlerFunc
}

func (s *Server) routes() []route {
	return []route{
		{"POST /v1/events", token.Send, s.postEvents},
		{"POST /v1/alertmanager", token.Send, s.postAlerts},
		{"GET /v1/events", token.Read, s.getEvents},
		{"GET /v1/decisions", token.Read, s.getDecisions},
		{"GET /v1/status", token.Read, s.getStatus},
		{"GET /v1/savings", token.Read, s.getSavings},
		{"GET /v1/cluster", token.Read, s.getCluster},
		{"GET /v1/explain/decision", token.Read, s.explainDecision},
		{"GET /v1/explain/subject", token.Read, s.explainSubject},
		{"GET /v1/recording", token.Read, s.getRecording},
		{"GET /v1/backup", token.Operate, s.getBackup},
		{"POST /v1/commands", token.Operate, s.postCommand},
		{"GET /v1/orders", token.Read, s.getOrders},
		{"GET /v1/page", token.Read, gzhttp.GzipHandler(http.HandlerFunc(s.getPageContent))},
		{"GET /v1/openapi.json", token.Read, getDescription},
		{"GET /{$}", 0, page.ServeFile},
		{"GET /page/{file}", 0, page.ServeFile},
		{"GET /healthz", 0, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }},
		{"GET /readyz", 0, s.getReady},
		{"GET /metrics", 0, s.metrics.page.ServeHTTP},
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		if route.needs == 0 {
			mux.Handle(route.pattern, route.handle)
		} else {
			guarded := s.authorize(route.needs, s.withLoop(route.handle))
			mux.Handle(route.pattern, promhttp.InstrumentHandlerCounter(s.metrics.requests, guarded))
		}
	}
	unrouted := s.authorize(token.Send|token.Read|token.Operate, mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Under /v1, it takes a token even to be told that a path or a method is wrong.
		if _, pattern := mux.Handler(r); pattern == "" && strings.HasPrefix(r.URL.Path+"/", "/v1/") {
			unrouted.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *Server) authorize(needs token.Right, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rights := s.rightsOf(r)
		switch {
		case rights == 0:
			w.Header().Set("WWW-Authenticate", `Bearer realm="mapek"`)
			refuse(w, http.StatusUnauthorized, errors.New(
				"send the header Authorization: Bearer TOKEN, with MAPEK_TOKEN or a token from the data folder"))
		case rights&needs == 0:
			refuse(w, http.StatusForbidden, fmt.Errorf(
				"this token has no right to %s: use MAPEK_TOKEN or the data folder's token.%[1]s", needs))
		default:
			w.Header().Set("Cache-Control", "no-store")
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) rightsOf(r *http.Request) token.Right {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return 0
	}
	return s.tokens.Rights(strings.TrimSpace(given))
}

func getDescription(w http.ResponseWriter, _ *http.Request) {
	text, err := yaml.YAMLToJSON(description)
	if err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(text) // it fails only if the client has gone
}
