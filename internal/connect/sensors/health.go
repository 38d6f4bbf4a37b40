package sensors

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
)

// warnEvery is the least time between two warnings of one kind about one sensor.
const warnEvery = time.Minute

type metrics struct {
	stored, skipped, failures *prometheus.CounterVec
	up                        *prometheus.GaugeVec
}

func newMetrics() *metrics {
	labels := []string{"sensor"}
	counter := func(name, help string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		stored:   counter("mapek_sensor_events_total", "Events that a sensor has stored."),
		skipped:  counter("mapek_sensor_skipped_total", "Events, lines and messages that were unusable or lost."),
		failures: counter("mapek_sensor_failures_total", "Polls and connections that failed."),
		up:       prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "mapek_sensor_up", Help: "1 if a sensor works, 0 if it fails."}, labels),
	}
}

// Metrics returns the sensors' counters, for a Prometheus registry.
func (s *Sensors) Metrics() []prometheus.Collector {
	return []prometheus.Collector{s.metrics.stored, s.metrics.skipped, s.metrics.failures, s.metrics.up}
}

// health counts and logs how one sensor fares. Only that sensor's goroutine uses it.
type health struct {
	sensor                    string
	stored, skipped, failures prometheus.Counter
	up                        *prometheus.GaugeVec
	// Each kind of warning has a limit of its own, so that one cannot hide the other.
	logger, failureLog, skipLog zerolog.Logger
	down                        bool
}

func (m *metrics) health(sensor string, logger zerolog.Logger) *health {
	logger = logger.With().Str("sensor", sensor).Logger()
	return &health{
		sensor: sensor, up: m.up, logger: logger, failureLog: sparing(logger), skipLog: sparing(logger),
		stored: m.stored.WithLabelValues(sensor), skipped: m.skipped.WithLabelValues(sensor), failures: m.failures.WithLabelValues(sensor),
	}
}

func sparing(logger zerolog.Logger) zerolog.Logger {
	return logger.Sample(&zerolog.BurstSampler{Burst: 1, Period: warnEvery})
}

func (h *health) working() {
	if h.down {
		h.logger.Info().Msg("the sensor works again")
		h.down, h.failureLog = false, sparing(h.logger)
	}
	h.up.WithLabelValues(h.sensor).Set(1)
}

func (h *health) failing(err error) {
	h.down = true
	h.failureLog.Warn().Err(err).Msg("the sensor failed, and will be tried again")
	h.up.WithLabelValues(h.sensor).Set(0)
	h.failures.Inc()
}

func (h *health) skip(count int, why error) {
	h.skipLog.Warn().Err(why).Msg("skipping some of the sensor's input")
	h.skipped.Add(float64(count))
}

// retire takes the gauge away, for a sensor that is neither up nor down, such as a standby's.
func (h *health) retire() { h.up.DeleteLabelValues(h.sensor) }
