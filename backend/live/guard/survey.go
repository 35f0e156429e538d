package guard

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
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
)

// Describe implements prometheus.Collector.
func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- sessionsMetric
	descriptions <- findingsMetric
	descriptions <- balancersMetric
	descriptions <- routersMetric
	descriptions <- notRunMetric
}

// Collect implements prometheus.Collector. What is unknown has no series, because zero would read as good.
func (m *metrics) Collect(series chan<- prometheus.Metric) {
	s := m.latest().State
	if s == nil {
		return
	}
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
	for _, rule := range check.Rules() {
		if !notRun[rule.Code] {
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
