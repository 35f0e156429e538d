package guard

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// judgePace bounds the work that a busy cloud causes.
const judgePace = 500 * time.Millisecond

var (
	sessionsMetric = prometheus.NewDesc("ovnsight_bfd_sessions",
		"BFD sessions by state. A session that nothing vouches for is stale, not up.", []string{"state"}, nil)
	findingsMetric = prometheus.NewDesc("ovnsight_findings",
		"Findings by code and severity. A rule that did not run has no series.", []string{"code", "severity"}, nil)
	balancersMetric = prometheus.NewDesc("ovnsight_load_balancers",
		"Load balancers by health, as list shows it.", []string{"health"}, nil)
	routersMetric = prometheus.NewDesc("ovnsight_routers",
		"Routers by health, as list shows it.", []string{"health"}, nil)
	notRunMetric = prometheus.NewDesc("ovnsight_rule_not_run",
		"1 for each rule that lacks a source.", []string{"code"}, nil)
	behindMetric = prometheus.NewDesc("ovnsight_model_behind_seconds",
		"For how long a change has waited to be judged; 0 while the model keeps up. Repairs do not wait for it.", nil, nil)
)

// logLag logs when the model falls far behind, and when it has caught up, until ctx ends.
func (g *guard) logLag(ctx context.Context) {
	var since time.Time
	var failure string
	for {
		status := g.cloud.Latest()
		if status.Failure != nil && status.Failure.Error() != failure {
			failure = status.Failure.Error()
			g.Log.Error("cannot judge the cloud; repairs go on", "error", text.Clean(failure))
		}
		switch {
		case since.IsZero() && status.Lag() >= watch.LongLag:
			since = status.Behind
			g.Log.Warn("the model is behind, so health and findings are left out of the metrics; repairs go on",
				"behind_s", int(status.Lag().Seconds()))
		case !since.IsZero() && status.Behind.IsZero():
			g.Log.Info("the model has caught up", "after_s", int(time.Since(since).Seconds()))
			since, failure = time.Time{}, ""
		}
		if !await(ctx, status.Replaced, time.Time{}) {
			return
		}
	}
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- sessionsMetric
	descriptions <- findingsMetric
	descriptions <- balancersMetric
	descriptions <- routersMetric
	descriptions <- notRunMetric
	descriptions <- behindMetric
	for _, description := range ovnMetrics {
		descriptions <- description
	}
}

// Collect implements prometheus.Collector. What is unknown has no series, because zero would read as good.
func (m *metrics) Collect(series chan<- prometheus.Metric) {
	status := m.latest()
	series <- prometheus.MustNewConstMetric(behindMetric, prometheus.GaugeValue, status.Lag().Seconds())
	s := status.State
	if s == nil || status.Lag() >= watch.LongLag {
		return
	}
	ovnSeries(series).collect(s.Snapshot)
	gauge := func(description *prometheus.Desc, value int, labels ...string) {
		series <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	if s.Sources.NB.Loaded.Has(row.PartBFD) {
		var states [cloud.SessionUp + 1]int
		for session := range s.Sessions() {
			states[session.State]++
		}
		for state, count := range states {
			gauge(sessionsMetric, count, cloud.SessionState(state).String())
		}
	}
	if s.Sources.NB.Loaded.Has(row.PartsNorth) {
		var balancers, routers [cloud.Idle + 1]int
		for _, lb := range s.Balancers {
			balancers[lb.Health]++
		}
		for _, router := range s.Routers {
			routers[router.Health]++
		}
		for health := range cloud.Idle + 1 {
			gauge(balancersMetric, balancers[health], health.String())
			gauge(routersMetric, routers[health], health.String())
		}
	}
	notRun := map[check.Code]bool{}
	for _, rule := range s.Report.NotRun {
		notRun[rule.Code] = true
	}
	for code := range notRun {
		gauge(notRunMetric, 1, string(code))
	}
	type kind struct {
		code     check.Code
		severity check.Severity
	}
	findings := map[kind]int{}
	answering, _ := s.HostsAsked()
	for _, rule := range check.Rules() {
		if !notRun[rule.Code] && (!rule.NeedsHosts() || answering > 0) {
			findings[kind{rule.Code, rule.Severity}] = 0
		}
	}
	for _, finding := range s.Report.Findings {
		findings[kind{finding.Code, finding.Severity}]++
	}
	for k, count := range findings {
		gauge(findingsMetric, count, string(k.code), k.severity.String())
	}
}
