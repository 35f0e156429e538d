package octavia

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

type member struct {
	object
	pool     *pool
	backend  netip.AddrPort
	subnetID string // as given, so it may be empty
	weight   int
	backup   bool
}

// forProvider fills in the VIP's subnet for a member that names none.
func (m *member) forProvider() provider.Member {
	return provider.Member{ID: m.id, Backend: m.backend, SubnetID: cmp.Or(m.subnetID, m.pool.balancer.vips[0].SubnetID)}
}

type memberSettings struct {
	settings
	Weight         *int    `json:"weight"`
	Backup         *bool   `json:"backup"`
	MonitorAddress *string `json:"monitor_address"`
	MonitorPort    *int    `json:"monitor_port"`
}

type newMember struct {
	memberSettings
	Address   string `json:"address"`
	Port      int    `json:"protocol_port"`
	SubnetID  string `json:"subnet_id"`
	ProjectID string `json:"project_id"` // ignored: a member belongs to its load balancer's project
}

func (m *member) applyOwn(given memberSettings) {
	m.apply(given.settings)
	rest.Assign(&m.weight, given.Weight)
	rest.Assign(&m.backup, given.Backup)
}

func (given memberSettings) check(b *balancer) error {
	if b.usesOVN() && (given.MonitorAddress != nil || given.MonitorPort != nil) {
		return unsupported("OVN Load Balancer does not support different member monitor address or port.")
	}
	return nil
}

// draftMember validates a request, and returns a member that is not yet part of the pool.
func (s *Service) draftMember(p *pool, asked newMember) (*member, error) {
	address, err := netip.ParseAddr(asked.Address)
	if err != nil {
		return nil, invalidField("address", asked.Address, "Value should be IPv4 or IPv6 format")
	}
	b := p.balancer
	subnet, err := s.subnet(cmp.Or(asked.SubnetID, b.vips[0].SubnetID))
	if err := cmp.Or(checkRange("protocol_port", asked.Port, 1, math.MaxUint16), err, p.mutable(), asked.check(b)); err != nil {
		return nil, err
	}
	if b.usesOVN() && !slices.ContainsFunc(b.vips, func(vip neutron.Port) bool { return vip.Address.Is6() == address.Is6() }) {
		return nil, unsupported("OVN provider does not support mixing IPv4/IPv6 configuration within the same Load Balancer.")
	}
	if b.usesOVN() && asked.SubnetID == "" && !subnet.CIDR.Contains(address) {
		return nil, unsupported("Subnet is required, or Loadbalancer associated with Pool must have a subnet, " +
			"for Member creation with OVN Provider Driver if it is not the same as LB VIP subnet")
	}
	m := &member{object: newObject(b.projectID, settings{}), pool: p, subnetID: asked.SubnetID, weight: 1}
	m.backend = netip.AddrPortFrom(address, uint16(asked.Port)) //nolint:gosec // its range has been checked
	m.applyOwn(asked.memberSettings)
	if p.monitor == nil {
		m.operating = provider.NoMonitor
	}
	return m, nil
}

func memberAt(members []*member, backend netip.AddrPort) *member {
	if at := slices.IndexFunc(members, func(m *member) bool { return m.backend == backend }); at >= 0 {
		return members[at]
	}
	return nil
}

func duplicate(m *member) error {
	return conflict("Another member on this pool is already using ip %s on protocol_port %d", m.backend.Addr(), m.backend.Port())
}

func (s *Service) addMember(m *member) provider.Job {
	m.pool.members = append(m.pool.members, m)
	s.members.Add(m.id, m)
	s.register(&m.object, func() {
		m.pool.members = rest.Without(m.pool.members, m)
		s.members.Remove(m.id)
	})
	return s.driver.CreateMember(m.pool.forProvider(), m.forProvider(), m.enabled)
}

func (s *Service) createMember(p *pool, asked newMember) (change, error) {
	m, err := s.draftMember(p, asked)
	if err != nil {
		return change{}, err
	}
	if memberAt(p.members, m.backend) != nil {
		return change{}, duplicate(m)
	}
	return p.changed(&m.object, provider.PendingCreate, m.view, s.addMember(m)), nil
}

func (s *Service) updateMember(m *member, given memberSettings) (change, error) {
	if err := cmp.Or(m.pool.mutable(), given.check(m.pool.balancer)); err != nil {
		return change{}, err
	}
	m.applyOwn(given)
	job := s.driver.UpdateMember(m.pool.forProvider(), m.forProvider(), given.Enabled)
	return m.pool.changed(&m.object, provider.PendingUpdate, m.view, job), nil
}

func (s *Service) deleteMember(m *member) (change, error) {
	if err := m.pool.mutable(); err != nil {
		return change{}, err
	}
	job := s.driver.DeleteMember(m.pool.forProvider(), m.forProvider())
	return m.pool.changed(&m.object, provider.PendingDelete, m.view, job), nil
}

// replaceMembers is the batch update. The provider gets one job a member: additions, updates, then
// removals. Each job reports the load balancer ACTIVE.
func (s *Service) replaceMembers(p *pool, list []newMember) (change, error) {
	if err := p.mutable(); err != nil {
		return change{}, err
	}
	var drafts []*member
	for _, asked := range list {
		m, err := s.draftMember(p, asked)
		if err != nil {
			return change{}, err
		}
		if memberAt(drafts, m.backend) != nil {
			return change{}, duplicate(m)
		}
		drafts = append(drafts, m)
	}
	old := p.members
	if len(old)+len(drafts) == 0 {
		return change{balancer: p.balancer, target: &p.object}, nil
	}
	var additions, updates, removals []provider.Job
	for i, draft := range drafts {
		if m := memberAt(old, draft.backend); m == nil {
			additions = append(additions, s.addMember(draft))
		} else {
			m.applyOwn(list[i].memberSettings)
			m.provisioning, m.enabled = provider.PendingUpdate, draft.enabled
			updates = append(updates, s.driver.UpdateMember(p.forProvider(), m.forProvider(), new(m.enabled)))
		}
	}
	for _, m := range old {
		if memberAt(drafts, m.backend) == nil {
			m.provisioning = provider.PendingDelete
			removals = append(removals, s.driver.DeleteMember(p.forProvider(), m.forProvider()))
		}
	}
	return p.changed(&p.object, provider.PendingUpdate, p.view, slices.Concat(additions, updates, removals)...), nil
}
