package guard

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/text"
)

const metricsPath = "/metrics"

// The values of the database label.
const (
	northbound = "nb"
	southbound = "sb"
)

// metrics is what Prometheus sees. The names and labels are promises.
type metrics struct {
	registry      *prometheus.Registry
	actions       *prometheus.CounterVec
	leftWrong     *prometheus.GaugeVec
	up, roundTrip *prometheus.GaugeVec
	disconnects   *prometheus.CounterVec
	latest        func() watch.Status
}

var leftWrongReasons = []action{failed, backedOff, cannotRestore, wouldRestore}

func newMetrics(dryRun bool, latest func() watch.Status) *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), latest: latest}
	add, database := promauto.With(m.registry), []string{"database"}
	m.actions = add.NewCounterVec(prometheus.CounterOpts{
		Name: "ovnsight_guard_repairs_total", Help: "Mappings that the guard acted on, by action.",
	}, []string{"action"})
	m.leftWrong = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "ovnsight_guard_lost_mappings", Help: "Required mappings that the guard is leaving missing or wrong, by reason.",
	}, []string{"reason"})
	m.up = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "ovnsight_database_up", Help: "1 while the database is connected and its rows are loaded and current.",
	}, database)
	m.roundTrip = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "ovnsight_database_round_trip_seconds", Help: "The round-trip time to the database, while it is up.",
	}, database)
	m.disconnects = add.NewCounterVec(prometheus.CounterOpts{
		Name: "ovnsight_database_disconnects_total", Help: "Times that the database stopped being up.",
	}, database)
	mode := add.NewGauge(prometheus.GaugeOpts{Name: "ovnsight_guard_dry_run", Help: "1 if the guard only reports."})
	mode.Set(oneIf(dryRun))
	// A counter that starts at zero shows its first increase.
	for _, a := range append([]action{restored, takenBack}, leftWrongReasons...) {
		m.actions.WithLabelValues(string(a))
	}
	m.registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) countDropped(queue *logQueue) {
	promauto.With(m.registry).NewCounterFunc(prometheus.CounterOpts{
		Name: "ovnsight_guard_dropped_log_lines_total", Help: "Log lines that the output did not take.",
	}, func() float64 { return float64(queue.dropped.Load()) })
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (m *metrics) count(a action) { m.actions.WithLabelValues(string(a)).Inc() }

func (m *metrics) setLeftWrong(counts map[action]int) {
	for _, reason := range leftWrongReasons {
		m.leftWrong.WithLabelValues(string(reason)).Set(float64(counts[reason]))
	}
}

func (m *metrics) setLink(database string, up, wasUp bool, roundTrip time.Duration) {
	m.up.WithLabelValues(database).Set(oneIf(up))
	m.disconnects.WithLabelValues(database).Add(oneIf(wasUp && !up))
	if up {
		m.roundTrip.WithLabelValues(database).Set(roundTrip.Seconds())
	} else {
		m.roundTrip.DeleteLabelValues(database)
	}
}

// serve answers scrapes until ctx ends. Its failure does not stop the repairs.
func (m *metrics) serve(ctx context.Context, listener net.Listener, log *slog.Logger) {
	const patience = 30 * time.Second
	routes := http.NewServeMux()
	routes.Handle("GET "+metricsPath, promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	server := &http.Server{
		Handler: routes, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		log.Error("no longer serving metrics", "error", text.Clean(err.Error()))
	}
}
