package octavia

import (
	"cmp"
	"math"

	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

const (
	udpConnect = "UDP-CONNECT"
	maxRetries = 10
)

type monitor struct {
	object
	timers
	pool *pool
	kind string
}

type timers struct{ delay, timeout, retries, retriesDown int }

func (m *monitor) forProvider() provider.Monitor {
	return provider.Monitor{
		ID: m.id, Pool: m.pool.forProvider(), Enabled: m.enabled,
		Delay: m.delay, Timeout: m.timeout, Retries: m.retries, RetriesDown: m.retriesDown,
	}
}

type monitorSettings struct {
	settings
	Delay       *int `json:"delay"`
	Timeout     *int `json:"timeout"`
	Retries     *int `json:"max_retries"`
	RetriesDown *int `json:"max_retries_down"`
}

type newMonitor struct {
	monitorSettings
	PoolID    string `json:"pool_id"`
	ProjectID string `json:"project_id"` // ignored: a monitor belongs to its load balancer's project
	Kind      string `json:"type"`
}

func (t timers) with(given monitorSettings) (timers, error) {
	rest.Assign(&t.delay, given.Delay)
	rest.Assign(&t.timeout, given.Timeout)
	rest.Assign(&t.retries, given.Retries)
	rest.Assign(&t.retriesDown, given.RetriesDown)
	return t, cmp.Or(
		checkRange("delay", t.delay, 0, math.MaxInt32), checkRange("timeout", t.timeout, 0, math.MaxInt32),
		checkRange("max_retries", t.retries, 1, maxRetries), checkRange("max_retries_down", t.retriesDown, 1, maxRetries))
}

func (p *pool) checkMonitorKind(kind string) error {
	if kind == udpConnect && p.protocol != "UDP" && p.protocol != "SCTP" {
		return invalid("The UDP-CONNECT type is only supported for pools of type UDP/SCTP.")
	}
	if p.balancer.usesOVN() && kind != "TCP" && kind != udpConnect {
		return unsupported("OVN provider does not support %s health monitor type. Supported types: UDP-CONNECT, TCP", kind)
	}
	return nil
}

func (s *Service) createMonitor(asked newMonitor) (change, error) {
	p := s.pools.Get(asked.PoolID)
	if p == nil {
		return change{}, notFound("Pool", asked.PoolID)
	}
	t, err := timers{retriesDown: 3}.with(asked.monitorSettings)
	if err := cmp.Or(err, p.checkMonitorKind(asked.Kind), p.mutable()); err != nil {
		return change{}, err
	}
	if p.monitor != nil {
		return change{}, conflict("This pool already has a health monitor")
	}
	m := &monitor{object: newObject(p.projectID, asked.settings), timers: t, pool: p, kind: asked.Kind}
	p.monitor = m
	s.monitors.Add(m.id, m)
	s.register(&m.object, func() {
		p.monitor = nil
		s.monitors.Remove(m.id)
	})
	return p.changed(&m.object, provider.PendingCreate, m.view, s.driver.CreateMonitor(m.forProvider())), nil
}

func (s *Service) updateMonitor(m *monitor, given monitorSettings) (change, error) {
	t, err := m.with(given)
	if err := cmp.Or(err, m.pool.mutable()); err != nil {
		return change{}, err
	}
	m.timers = t
	m.apply(given.settings)
	return m.pool.changed(&m.object, provider.PendingUpdate, m.view, s.driver.UpdateMonitor(m.forProvider())), nil
}

func (s *Service) deleteMonitor(m *monitor) (change, error) {
	if err := m.pool.mutable(); err != nil {
		return change{}, err
	}
	return m.pool.changed(&m.object, provider.PendingDelete, m.view, s.driver.DeleteMonitor(m.forProvider())), nil
}
