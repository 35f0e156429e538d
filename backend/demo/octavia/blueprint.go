package octavia

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

// Blueprint describes a load balancer and a little of its history.
type Blueprint struct {
	ProjectID, Name, Description string
	Amphora                      bool
	VIPs                         []neutron.FixedIP // the main one first
	Services                     []ServicePlan
}

// ServicePlan is a listener and its pool, which share a name.
type ServicePlan struct {
	Name, Protocol string
	Port           int
	Monitored      bool
	Members        []MemberPlan
	Disabled       bool // the listener is, once all is built
}

// MemberPlan is a member.
type MemberPlan struct {
	Name, SubnetID    string
	Backend           netip.AddrPort
	Disabled, Removed bool // once all is built
}

// builder sends requests as a patient client would: one at a time, and none after the first failure.
type builder struct {
	*Service
	err                                  error
	monitors, memberEdits, listenerEdits []func() (change, error)
}

// do returns the id of the object that the request was about.
func (b *builder) do(request func() (change, error)) string {
	if b.err != nil {
		return ""
	}
	b.mu.Lock()
	var accepted change
	accepted, b.err = request()
	if b.err == nil {
		b.dispatch(accepted, rest.Fault{})
	}
	b.mu.Unlock()
	if b.err != nil {
		return ""
	}
	b.driver.Drain()
	return accepted.target.id
}

// Build makes a load balancer through the same code as the API does. It runs the provider's queue
// itself, so it must not be called once the provider is running.
func (s *Service) Build(plan Blueprint) error {
	b := &builder{Service: s}
	asked := newBalancer{
		settings: settings{Name: &plan.Name, Description: &plan.Description}, ProjectID: plan.ProjectID,
		SubnetID: plan.VIPs[0].SubnetID, Address: plan.VIPs[0].Address, AdditionalVIPs: plan.VIPs[1:],
	}
	if plan.Amphora {
		asked.Provider = amphoraProvider
	}
	id := b.do(func() (change, error) { return s.createBalancer(asked) })
	for _, service := range plan.Services {
		b.addService(id, service)
	}
	// Zed's provider cannot make a listener beside a monitor, and the others cannot finish a member's edit beside a disabled listener.
	for _, edit := range slices.Concat(b.monitors, b.memberEdits, b.listenerEdits) {
		b.do(edit)
	}
	if b.err != nil {
		return fmt.Errorf("build load balancer %s: %w", plan.Name, b.err)
	}
	return nil
}

func (b *builder) addService(balancerID string, plan ServicePlan) {
	named, disabled := settings{Name: &plan.Name}, settings{Enabled: new(false)}
	listenerID := b.do(func() (change, error) {
		return b.createListener(newListener{
			listenerSettings: listenerSettings{settings: named}, BalancerID: balancerID, Protocol: plan.Protocol, Port: plan.Port,
		})
	})
	poolID := b.do(func() (change, error) {
		return b.createPool(newPool{
			poolSettings: poolSettings{settings: named, Algorithm: new(sourceIPPort)}, ListenerID: listenerID, Protocol: plan.Protocol,
		})
	})
	for _, m := range plan.Members {
		id := b.do(func() (change, error) {
			return b.createMember(b.pools.Get(poolID), newMember{
				memberSettings: memberSettings{settings: settings{Name: &m.Name}},
				Address:        m.Backend.Addr().String(), Port: int(m.Backend.Port()), SubnetID: m.SubnetID,
			})
		})
		if m.Disabled {
			b.memberEdits = append(b.memberEdits, func() (change, error) {
				return b.updateMember(b.members.Get(id), memberSettings{settings: disabled})
			})
		}
		if m.Removed {
			b.memberEdits = append(b.memberEdits, func() (change, error) { return b.deleteMember(b.members.Get(id)) })
		}
	}
	if plan.Monitored {
		b.monitors = append(b.monitors, func() (change, error) {
			return b.createMonitor(newMonitor{
				monitorSettings: monitorSettings{settings: named, Delay: new(2), Timeout: new(1), Retries: new(2)},
				PoolID:          poolID, Kind: cmp.Or(map[string]string{"UDP": udpConnect}[plan.Protocol], plan.Protocol),
			})
		})
	}
	if plan.Disabled {
		b.listenerEdits = append(b.listenerEdits, func() (change, error) {
			return b.updateListener(b.listeners.Get(listenerID), listenerSettings{settings: disabled})
		})
	}
}

// Balancer looks up a load balancer by name or id.
func (s *Service) Balancer(name string) (provider.Balancer, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.balancers.Where(func(b *balancer) bool { return b.name == name || b.id == name }); found != nil {
		return found[0].forProvider(), true
	}
	return provider.Balancer{}, false
}

// BackendSubnets returns the subnets on which a backend of a load balancer's port may be, the likeliest first.
func (s *Service) BackendSubnets(balancerID string, port uint16, backend netip.AddrPort) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.balancers.Get(balancerID)
	if b == nil {
		return nil
	}
	var subnets []string
	for _, l := range b.listeners {
		if l.port == port && l.pool != nil {
			if m := memberAt(l.pool.members, backend); m != nil {
				subnets = append(subnets, m.forProvider().SubnetID)
			}
		}
	}
	return append(subnets, b.vips[0].SubnetID)
}
