package octavia

import (
	"cmp"
	"math"
	"slices"

	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

type listener struct {
	object
	balancer *balancer
	protocol string
	port     uint16
	pool     *pool // may be nil
}

func (l *listener) forProvider() provider.Listener {
	return provider.Listener{ID: l.id, Balancer: l.balancer.forProvider(), Protocol: l.protocol, Port: l.port}
}

func (l *listener) changed(status provider.Provisioning, job provider.Job) change {
	l.balancer.provisioning, l.provisioning = provider.PendingUpdate, status
	return change{balancer: l.balancer, target: &l.object, jobs: []provider.Job{job}, reply: l.view()}
}

type listenerSettings struct {
	settings
	PoolID       rest.Nullable[string] `json:"default_pool_id"`
	AllowedCIDRs []string              `json:"allowed_cidrs"`
}

type newListener struct {
	listenerSettings
	BalancerID string `json:"loadbalancer_id"`
	ProjectID  string `json:"project_id"` // ignored: a listener belongs to its load balancer's project
	Protocol   string `json:"protocol"`
	Port       int    `json:"protocol_port"`
}

func (b *balancer) checkProtocol(protocol string) error {
	if b.usesOVN() && !slices.Contains([]string{"TCP", "UDP", "SCTP"}, protocol) {
		return unsupported("OVN provider does not support %s protocol", protocol)
	}
	return nil
}

func checkSameProtocol(pool, listener string) error {
	if pool != listener {
		return invalid("The pool protocol '%s' is invalid while the listener protocol is '%s'.", pool, listener)
	}
	return nil
}

// checkListener returns the default pool that the request names, if any.
func (s *Service) checkListener(b *balancer, protocol string, given listenerSettings) (*pool, error) {
	if b.usesOVN() && len(given.AllowedCIDRs) > 0 {
		return nil, unsupported("OVN provider does not support allowed_cidrs option")
	}
	if given.PoolID.Value == nil {
		return nil, b.mutable()
	}
	p := s.pools.Get(*given.PoolID.Value)
	if p == nil || p.balancer != b {
		return nil, notFound("Pool", *given.PoolID.Value)
	}
	return p, cmp.Or(checkSameProtocol(p.protocol, protocol), b.mutable())
}

func (s *Service) createListener(asked newListener) (change, error) {
	b := s.balancers.Get(asked.BalancerID)
	if b == nil {
		return change{}, notFound("Load Balancer", asked.BalancerID)
	}
	p, err := s.checkListener(b, asked.Protocol, asked.listenerSettings)
	if err := cmp.Or(checkRange("protocol_port", asked.Port, 1, math.MaxUint16), err, b.checkProtocol(asked.Protocol)); err != nil {
		return change{}, err
	}
	l := &listener{object: newObject(b.projectID, asked.settings), balancer: b, protocol: asked.Protocol, pool: p}
	l.port = uint16(asked.Port) //nolint:gosec // its range has been checked
	if slices.ContainsFunc(b.listeners, func(other *listener) bool { return other.protocol == l.protocol && other.port == l.port }) {
		return change{}, conflict(
			"Another Listener on this Load Balancer is already using protocol %s and protocol_port %d", l.protocol, l.port)
	}
	b.listeners = append(b.listeners, l)
	s.listeners.Add(l.id, l)
	s.register(&l.object, func() {
		b.listeners = rest.Without(b.listeners, l)
		s.listeners.Remove(l.id)
	})
	return l.changed(provider.PendingCreate, s.driver.CreateListener(l.forProvider(), l.poolID(), l.enabled)), nil
}

func (l *listener) poolID() string {
	if l.pool == nil {
		return ""
	}
	return l.pool.id
}

func (s *Service) updateListener(l *listener, given listenerSettings) (change, error) {
	p, err := s.checkListener(l.balancer, l.protocol, given)
	if err != nil {
		return change{}, err
	}
	l.apply(given.settings)
	var poolID *string
	if given.PoolID.Given {
		l.pool = p
		poolID = new(l.poolID())
	}
	return l.changed(provider.PendingUpdate, s.driver.UpdateListener(l.forProvider(), poolID, given.Enabled)), nil
}

func (s *Service) deleteListener(l *listener) (change, error) {
	if err := l.balancer.mutable(); err != nil {
		return change{}, err
	}
	return l.changed(provider.PendingDelete, s.driver.DeleteListener(l.forProvider())), nil
}
