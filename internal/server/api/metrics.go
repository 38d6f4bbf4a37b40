package api

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mapek-project/mapek/knowledge"
)

// maxScrapes bounds what callers with no token can ask of the loop.
const maxScrapes = 4

// metrics needs no token to be read, so no label holds a subject or any other user's text.
type metrics struct {
	registry            *prometheus.Registry
	events              prometheus.Counter
	decisions, requests *prometheus.CounterVec
	page                http.Handler
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	register := promauto.With(registry)
	m := &metrics{
		registry: registry,
		page:     promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}),
		events: register.NewCounter(prometheus.CounterOpts{
			Name: "mapek_events_accepted_total", Help: "Events stored in the log.",
		}),
		decisions: register.NewCounterVec(prometheus.CounterOpts{
			Name: "mapek_decisions_total", Help: "Changes of state of symptoms, requests, plans and actions.",
		}, []string{"kind", "state"}),
		requests: register.NewCounterVec(prometheus.CounterOpts{
			Name: "mapek_http_requests_total", Help: "Answers to requests under /v1.",
		}, []string{"method", "code"}),
	}
	// The zeros are there so that an alert on an increase sees the first failure.
	for _, state := range []knowledge.State{knowledge.Failed, knowledge.Refused} {
		m.decisions.WithLabelValues(string(knowledge.KindAction), string(state))
	}
	for _, code := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		m.requests.WithLabelValues("post", strconv.Itoa(code))
	}
	return m
}

// Count adds a decision to the metrics.
func (s *Server) Count(decision knowledge.Decision) {
	s.metrics.decisions.WithLabelValues(string(decision.Kind), string(decision.State)).Inc()
}

// CountEvents adds events that have been stored to the metrics.
func (s *Server) CountEvents(stored int) { s.metrics.events.Add(float64(stored)) }

// Show adds others' metrics to the page.
func (s *Server) Show(metrics ...prometheus.Collector) { s.metrics.registry.MustRegister(metrics...) }
