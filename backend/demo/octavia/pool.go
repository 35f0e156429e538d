package octavia

import (
	"cmp"
	"slices"

	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

const sourceIPPort = "SOURCE_IP_PORT"

type pool struct {
	object
	balancer            *balancer
	protocol, algorithm string
	persistence         *provider.Persistence
	members             []*member
	monitor             *monitor // may be nil
}

func (p *pool) forProvider() provider.Pool { return provider.Pool{ID: p.id, BalancerID: p.balancer.id} }

func (p *pool) listeners() []*listener {
	return slices.DeleteFunc(slices.Clone(p.balancer.listeners), func(l *listener) bool { return l.pool != p })
}

// mutable guards the pool's members and monitor. The pool can still be pending when its load balancer is not.
func (p *pool) mutable() error {
	if p.provisioning != provider.Active {
		return immutable("Pool", p.id)
	}
	return p.balancer.mutable()
}

// changed marks the pool and all above it pending, and the target, which is the pool or a part of it, with status.
func (p *pool) changed(target *object, status provider.Provisioning, view func() rest.Object, jobs ...provider.Job) change {
	p.balancer.provisioning, p.provisioning = provider.PendingUpdate, provider.PendingUpdate
	for _, l := range p.listeners() {
		l.provisioning = provider.PendingUpdate
	}
	target.provisioning = status
	return change{balancer: p.balancer, target: target, jobs: jobs, reply: view()}
}

type poolSettings struct {
	settings
	Algorithm   *string                             `json:"lb_algorithm"`
	Persistence rest.Nullable[provider.Persistence] `json:"session_persistence"`
}

type newPool struct {
	poolSettings
	BalancerID string `json:"loadbalancer_id"`
	ListenerID string `json:"listener_id"`
	ProjectID  string `json:"project_id"` // ignored: a pool belongs to its load balancer's project
	Protocol   string `json:"protocol"`
}

func (s *Service) checkPool(b *balancer, given poolSettings) error {
	if !b.usesOVN() {
		return nil
	}
	if a := given.Algorithm; a != nil && *a != sourceIPPort && (*a != "SOURCE_IP" || s.release != provider.Master) {
		return unsupported("OVN provider does not support %s algorithm", *a)
	}
	if persistence := given.Persistence.Value; persistence != nil && persistence.Type != "SOURCE_IP" {
		return unsupported("OVN provider does not support %s session persistence. Only SOURCE_IP type is supported.", persistence.Type)
	}
	return nil
}

// poolParents returns the load balancer of a new pool, and its listener if it names one.
func (s *Service) poolParents(asked newPool) (*balancer, *listener, error) {
	if asked.ListenerID == "" {
		if b := s.balancers.Get(asked.BalancerID); b != nil {
			return b, nil, nil
		}
		return nil, nil, notFound("Load Balancer", asked.BalancerID)
	}
	l := s.listeners.Get(asked.ListenerID)
	if l == nil {
		return nil, nil, notFound("Listener", asked.ListenerID)
	}
	if l.pool != nil {
		return nil, nil, conflict("This listener already has a default pool")
	}
	return l.balancer, l, checkSameProtocol(asked.Protocol, l.protocol)
}

func (s *Service) createPool(asked newPool) (change, error) {
	if asked.Algorithm == nil {
		return change{}, invalidField("lb_algorithm", "None", "Mandatory field missing.")
	}
	b, l, err := s.poolParents(asked)
	if err != nil {
		return change{}, err
	}
	if err := cmp.Or(b.mutable(), b.checkProtocol(asked.Protocol), s.checkPool(b, asked.poolSettings)); err != nil {
		return change{}, err
	}
	p := &pool{
		object: newObject(b.projectID, asked.settings), balancer: b,
		protocol: asked.Protocol, algorithm: *asked.Algorithm, persistence: asked.Persistence.Value,
	}
	if l != nil {
		l.pool = p
	}
	b.pools = append(b.pools, p)
	s.pools.Add(p.id, p)
	s.register(&p.object, func() { s.unlinkPool(p) })
	return p.changed(&p.object, provider.PendingCreate, p.view, s.driver.CreatePool(provider.NewPool{
		ID: p.id, Protocol: p.protocol, Balancer: b.forProvider(), ListenerID: asked.ListenerID,
		Enabled: p.enabled, Persistence: p.persistence,
	})), nil
}

func (s *Service) unlinkPool(p *pool) {
	for _, m := range p.members {
		m.unlink()
	}
	if p.monitor != nil {
		p.monitor.unlink()
	}
	for _, l := range p.listeners() {
		l.pool = nil
	}
	p.balancer.pools = rest.Without(p.balancer.pools, p)
	s.pools.Remove(p.id)
}

func (s *Service) updatePool(p *pool, given poolSettings) (change, error) {
	if err := cmp.Or(p.balancer.mutable(), s.checkPool(p.balancer, given)); err != nil {
		return change{}, err
	}
	p.apply(given.settings)
	rest.Assign(&p.algorithm, given.Algorithm)
	if given.Persistence.Given {
		p.persistence = given.Persistence.Value
	}
	return p.changed(&p.object, provider.PendingUpdate, p.view, s.driver.UpdatePool(p.forProvider(), provider.PoolChange{
		Enabled: given.Enabled, PersistenceGiven: given.Persistence.Given, Persistence: given.Persistence.Value,
	})), nil
}

func (s *Service) deletePool(p *pool) (change, error) {
	if err := p.balancer.mutable(); err != nil {
		return change{}, err
	}
	var jobs []provider.Job
	if p.monitor != nil && s.release != provider.Zed { // Zed leaves the health check in OVN
		jobs = append(jobs, s.driver.DeleteMonitor(p.monitor.forProvider()))
	}
	for _, m := range p.members {
		jobs = append(jobs, s.driver.DeleteMember(p.forProvider(), m.forProvider()))
	}
	return p.changed(&p.object, provider.PendingDelete, p.view, append(jobs, s.driver.DeletePool(p.forProvider()))...), nil
}
